// Reading the target's memory from a core.
#include "inspector/access/core/core.h"
#include "support/sort.h"
#include "symbols/file.h"

#include <errno.h>
#include <unistd.h>

enum {
    // A fault may map a whole folio of the page cache, so a view costs more than its own pages.
    FAULT_AROUND_SIZE = 2 << 20,
    SCAN_STEP = 4 << 20,
};

const struct core_segment *core_segment_at(const struct core *core, address_t address)
{
    size_t count = vector_count_starting_by(&core->layout.segments, address);
    const struct core_segment *segment = count ? &core->layout.segments.items[count - 1] : NULL;
    return segment && range_contains(segment->range, address) ? segment : NULL;
}

struct bytes core_bytes_at(const struct core *core, address_t address)
{
    const struct core_segment *segment = core_segment_at(core, address);
    if (!segment)
        return bytes_slice(core->file, 0, 0);
    return bytes_slice(bytes_slice(core->file, segment->offset, segment->present),
                       address - segment->range.start, UINT64_MAX);
}

static uint64_t offset_in_file(const struct core *core, const uint8_t *bytes)
{
    return (uint64_t)(bytes - core->file.data);
}

static size_t read_piece(struct core *core, address_t address, void *buffer, size_t size,
                         bool skips_untouched)
{
    // Not through the mapping, whose pages would count against our memory.
    struct bytes dumped = core_bytes_at(core, address);
    if (dumped.size) {
        uint64_t offset = offset_in_file(core, dumped.data);
        return file_read(core->fd, offset, buffer,
                         core_sound_length(core, offset, min_u64(size, dumped.size)));
    }
    const struct core_segment *segment = core_segment_at(core, address);
    if (!segment) {
        size_t next = vector_count_starting_by(&core->layout.segments, address);
        if (next < core->layout.segments.count)
            size = min_u64(size, core->layout.segments.items[next].range.start - address);
        return core_read_from_file(core, address, buffer, size);
    }
    // A file would show the initial value of what was cut off or may have been written.
    if (address - segment->range.start < segment->dumped)
        return 0;
    size = min_u64(size, segment->range.end - address);
    if (!segment->is_writable)
        return core_read_from_file(core, address, buffer, size);
    // The kernel leaves out an anonymous mapping that was never written to.
    return skips_untouched && !mapping_at(&core->layout.files, address) ? size : 0;
}

static size_t read_pieces(struct core *core, address_t address, uint8_t *buffer, size_t size,
                          bool skips_untouched)
{
    size_t done = 0;
    for (size_t count = 1; count && done < size; done += count)
        count = read_piece(core, address + done, buffer + done, size - done, skips_untouched);
    return done;
}

size_t core_read(struct target *target, address_t address, void *buffer, size_t size)
{
    return read_pieces(core_of(target), address, buffer, size, false);
}

size_t core_read_touched(struct target *target, address_t address, void *buffer, size_t size)
{
    return read_pieces(core_of(target), address, buffer, size, true);
}

const uint8_t *core_view(struct target *target, address_t address, size_t size)
{
    struct core *core = core_of(target);
    struct bytes dumped = core_bytes_at(core, address);
    if (!dumped.size || size > dumped.size)
        return NULL;
    return core_may_view(core, offset_in_file(core, dumped.data), size) ? dumped.data : NULL;
}

void core_release_view(struct target *target, const uint8_t *view, size_t size)
{
    struct bytes file = core_of(target)->file;
    uintptr_t first = (uintptr_t)file.data;
    struct range pages =
        range_overlap((struct range){(uintptr_t)view & ~(uintptr_t)(FAULT_AROUND_SIZE - 1),
                                     align_up((uintptr_t)view + size, FAULT_AROUND_SIZE)},
                      (struct range){first, align_up(first + file.size, getpagesize())});
    file_drop_pages((const void *)pages.start, range_size(pages));
}

static uint64_t count_nonzero_pages(struct bytes bytes, address_t address)
{
    static const uint8_t zeros[PAGE_BYTES];
    uint64_t total = 0;
    for (size_t at = 0, size; at < bytes.size; at += size) {
        size = min_u64(PAGE_BYTES - (address + at) % PAGE_BYTES, bytes.size - at);
        total += memcmp(bytes.data + at, zeros, size) ? size : 0;
    }
    return total;
}

uint64_t core_hole_at(const struct core *core, uint64_t offset)
{
    off_t data = lseek(core->fd, (off_t)offset, SEEK_DATA);
    if (data < 0)
        return errno == ENXIO ? core->file.size : 0;
    return align_down((uint64_t)data - offset, PAGE_BYTES);
}

static uint64_t resident_in_segment(struct core *core, struct range range)
{
    struct bytes rest = bytes_slice(core_bytes_at(core, range.start), 0, range_size(range));
    uint64_t total = 0;
    while (rest.size) {
        uint64_t size =
            rest.size > SCAN_STEP ? core_hole_at(core, offset_in_file(core, rest.data)) : 0;
        if (!size) {
            struct bytes step = bytes_slice(rest, 0, SCAN_STEP - range.start % PAGE_BYTES);
            total += count_nonzero_pages(step, range.start);
            core_release_view(&core->target, step.data, step.size);
            size = step.size;
        }
        rest = bytes_slice(rest, size, UINT64_MAX);
        range.start += size;
    }
    return total;
}

uint64_t core_resident_bytes(struct target *target, struct range range)
{
    struct core *core = core_of(target);
    size_t first = vector_count_starting_by(&core->layout.segments, range.start);
    uint64_t total = 0;
    for (size_t i = first ? first - 1 : 0; i < core->layout.segments.count; i++) {
        struct range segment = core->layout.segments.items[i].range;
        if (segment.start >= range.end)
            break;
        total += resident_in_segment(core, range_overlap(range, segment));
    }
    return total;
}

uint64_t core_total_resident_bytes(struct target *target)
{
    return core_resident_bytes(target, (struct range){0, UINT64_MAX});
}

// The dumped pages of `range` that are not as the file has them, so that the process wrote to them.
static uint64_t count_changed_pages(struct core *core, struct range range)
{
    uint8_t dumped[PAGE_BYTES], original[PAGE_BYTES];
    uint64_t total = 0;
    for (address_t at = range.start; at < range.end; at += PAGE_BYTES) {
        if (core_bytes_at(core, at).size < PAGE_BYTES ||
            core_read(&core->target, at, dumped, PAGE_BYTES) != PAGE_BYTES)
            break;
        size_t size = core_read_from_file(core, at, original, PAGE_BYTES);
        if (!size)
            break;
        if (memcmp(dumped, original, size) != 0)
            total += count_nonzero_pages((struct bytes){dumped, PAGE_BYTES}, at);
    }
    return total;
}

// A mapping is dumped whole if one page of it was written to, or if its file was deleted.
uint64_t core_file_resident_bytes(struct target *target)
{
    struct core *core = core_of(target);
    uint64_t total = 0;
    VECTOR_EACH(mapping, &core->layout.files) {
        uint64_t dumped =
            mapping_is_of_file(mapping) ? core_resident_bytes(target, mapping->range) : 0;
        if (dumped && mapping->is_writable)
            dumped -= min_u64(dumped, count_changed_pages(core, mapping->range));
        total += dumped;
    }
    return total;
}
