// The input is a list of changes to words of the real core $FUZZ_CORE, which is then asked
// $FUZZ_QUESTION, one of those in analyse.h. Only pages that the question reads are changed.
#include "inspector/access/core/core.h"
#include "inspector/decoder/detect/detect.h"
#include "support/parallel.h"
#include "support/sort.h"
#include "tests/fuzz/analyse.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/user.h>
#include <unistd.h>

enum {
    MAX_CHANGES = 64
};

struct change {
    uint16_t page, word, kind, operand;
};

static struct decoder *decoder;
static const struct question *question;
static uint8_t *file;
// The offsets in `file` of the pages that a sound run reads, and that are not all zero.
static address_list pages;

static void note_pages(struct target *target, address_t address, size_t size)
{
    static const uint8_t zeros[PAGE_SIZE];
    for (address_t page = address & PAGE_MASK; page < address + size; page += PAGE_SIZE) {
        const uint8_t *bytes = core_view(target, page, PAGE_SIZE);
        if (bytes && memcmp(bytes, zeros, PAGE_SIZE) != 0)
            vector_push(&pages, (uint64_t)(bytes - core_of(target)->file.data));
    }
}

// The core is in memory already, and a system call would cost more than the copy.
static size_t quick_read(struct target *target, address_t address, void *buffer, size_t size)
{
    const uint8_t *bytes = core_view(target, address, size);
    if (!bytes)
        return core_read(target, address, buffer, size);
    memcpy(buffer, bytes, size);
    return size;
}

static size_t noting_read(struct target *target, address_t address, void *buffer, size_t size)
{
    note_pages(target, address, size);
    return core_read(target, address, buffer, size);
}

static const uint8_t *noting_view(struct target *target, address_t address, size_t size)
{
    note_pages(target, address, size);
    return core_view(target, address, size);
}

static void find_pages_that_matter(struct target *target)
{
    static struct target_operations operations;
    operations = *target->operations;
    operations.read = noting_read;
    operations.view = noting_view;
    operations.release_view = NULL;
    target->operations = &operations;
    REQUIRE(ask(decoder, question));
    operations.read = quick_read;
    operations.view = core_view;
    addresses_sort_unique(&pages);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    const char *path = getenv("FUZZ_CORE"), *name = getenv("FUZZ_QUESTION");
    for (size_t i = 0; name && i < COUNT_OF(QUESTIONS); i++)
        if (strcmp(QUESTIONS[i].name, name) == 0)
            question = &QUESTIONS[i];
    REQUIRE(path && question);
    int original = open(path, O_RDONLY), copy = memfd_create("core", 0);
    while (sendfile(copy, original, NULL, 1 << 30) > 0)
        continue;
    file =
        mmap(NULL, (size_t)lseek(copy, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0);
    struct error error;
    struct target *target = open_core_descriptor(copy, &(struct target_options){0}, &error);
    REQUIRE(target && file != MAP_FAILED);
    decoder = decoder_open(target, &(struct symbols_options){0}, &error);
    REQUIRE(decoder);
    parallel_set_workers(1);
    find_pages_that_matter(target);
    return 0;
}

// The word of that number in the page, or the next that is in use.
static uint8_t *word_at(uint16_t page, uint16_t word)
{
    uint8_t *start = file + pages.items[page % pages.count];
    size_t offset = word * sizeof(uint64_t) % PAGE_SIZE;
    while (!load_u64(start + offset) && offset + sizeof(uint64_t) < PAGE_SIZE)
        offset += sizeof(uint64_t);
    return start + offset;
}

static uint64_t changed(uint64_t word, struct change change)
{
    switch (change.kind % 6) {
    case 0:
        return word ^ UINT64_C(1) << change.operand % 64;
    case 1:
        return word + (uint64_t)(int16_t)change.operand;
    case 2:
        return (uint64_t)(int8_t)change.operand;
    case 3:
        return word | (uint64_t)INT32_MAX << change.operand % 2 * 32;
    case 4: // a neighbour's value makes cycles
        return load_u64(word_at(change.page, change.operand));
    default:
        return load_u64(word_at(change.operand, change.kind / 6));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *places[MAX_CHANGES];
    uint64_t originals[MAX_CHANGES];
    size_t count = min_u64(size / sizeof(struct change), MAX_CHANGES);
    for (size_t i = 0; i < count; i++) {
        struct change change;
        memcpy(&change, data + i * sizeof change, sizeof change);
        places[i] = word_at(change.page, change.word);
        originals[i] = load_u64(places[i]);
        uint64_t word = changed(originals[i], change);
        memcpy(places[i], &word, sizeof word);
    }
    ask(decoder, question);
    while (count--)
        memcpy(places[count], &originals[count], sizeof originals[count]);
    return 0;
}
