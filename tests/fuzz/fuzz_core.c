// The input is a core, plain or compressed.
#include "inspector/access/reader.h"
#include "support/allowance.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_around(struct reader *reader, address_t address)
{
    uint8_t bytes[256] = {0};
    size_t count = target_read(reader->target, address, bytes, sizeof bytes);
    const uint8_t *view = target_view(reader->target, address, sizeof bytes);
    REQUIRE(!view || (count == sizeof bytes && memcmp(view, bytes, count) == 0));
    target_release_view(reader->target, view, sizeof bytes);
    REQUIRE(target_read_touched(reader->target, address, bytes, sizeof bytes) >= count);
    reader_word(reader, address);
}

static void explore(struct target *target)
{
    static struct reader reader; // kept, because ASan is slow to hand out its cache
    if (!reader.cache)
        reader_init(&reader, target);
    reader.target = target;
    address_t end = 0;
    VECTOR_EACH(mapping, target_mappings(target)) {
        REQUIRE(mapping->range.start >= end && range_size(mapping->range));
        end = mapping->range.end;
        read_around(&reader, mapping->range.start);
        read_around(&reader, end - 100);
    }
    reader_forget(&reader);
    target_total_resident_bytes(target);
    size_t size;
    target_note(target, "PINSPECT", 1, &size);
    struct symbols *symbols = symbols_create(&(struct symbols_options){0});
    target_report_modules(target, symbols, NULL);
    symbols_destroy(symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    memory_set_allowance(256 << 20); // as a control group would, in place of libFuzzer's limit
    int fd = memfd_create("core", 0);
    REQUIRE(write(fd, data, size) == (ssize_t)size);
    struct error error = {0};
    struct target *target =
        open_core_descriptor(fd, &(struct target_options){.sysroot = "."}, &error);
    REQUIRE(target || (error.cause[0] && error.kind != ERROR_UNREADABLE));
    if (target)
        explore(target);
    target_close(target);
    close(fd);
    return 0;
}
