// Reading the memory of a live process.
#include "inspector/access/process/process.h"
#include "support/sort.h"
#include "symbols/file.h"

#include <errno.h>
#include <sys/uio.h>

enum {
    PAGES_PER_QUERY = 2048
};

#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)
#define PAGE_IS_FILE (UINT64_C(1) << 61)
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)

size_t process_read(struct target *target, address_t address, void *buffer, size_t size)
{
    struct process *process = process_of(target);
    size_t done = 0;
    while (done < size) {
        struct iovec local = {(char *)buffer + done, size - done};
        struct iovec remote = {(void *)(uintptr_t)(address + done), size - done};
        ssize_t count = process_vm_readv(process->live_tid, &local, 1, &remote, 1, 0);
        // The call may be filtered out, or that one thread may have exited.
        if (count < 0 && errno != EFAULT)
            return done +
                   file_read(process->memory_fd, address + done, local.iov_base, size - done);
        if (count <= 0)
            break;
        done += (size_t)count;
    }
    return done;
}

size_t process_gather(struct target *target, const address_t *addresses, size_t count, size_t size,
                      void *buffer)
{
    struct iovec local = {buffer, count * size}, remote[MAX_GATHERED];
    for (size_t i = 0; i < count; i++)
        remote[i] = (struct iovec){(void *)(uintptr_t)addresses[i], size};
    ssize_t read = process_vm_readv(process_of(target)->live_tid, &local, 1, remote, count, 0);
    return read > 0 ? (size_t)read / size : 0;
}

// Fills in the entries of the first pages that `range` touches, and returns their number.
static size_t query_pages(struct process *process, struct range range,
                          uint64_t entries[PAGES_PER_QUERY])
{
    uint64_t page_size = process->target.arch.page_size, first = range.start / page_size;
    size_t count = min_u64((range.end - 1) / page_size - first + 1, PAGES_PER_QUERY);
    return file_read(process->page_map_fd, first * sizeof *entries, entries,
                     count * sizeof *entries) /
           sizeof *entries;
}

// The page map shows an untouched page, a hole and a file's page that is not loaded all alike.
static size_t read_absent(struct target *target, struct range range, uint8_t *buffer)
{
    const target_mapping_list *mappings = process_mappings(target);
    address_t at = range.start;
    for (const struct target_mapping *mapping; at < range.end; at = mapping->range.end) {
        mapping = mapping_at(mappings, at);
        if (!mapping || mapping->path)
            return at - range.start +
                   process_read(target, at, buffer + (at - range.start), range.end - at);
    }
    return range_size(range);
}

static bool was_touched(uint64_t entry)
{
    return entry & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED);
}

size_t process_read_touched(struct target *target, address_t address, void *buffer, size_t size)
{
    uint64_t entries[PAGES_PER_QUERY], page_size = target->arch.page_size;
    address_t at = address, end = address + size;
    while (at < end) {
        size_t count = query_pages(process_of(target), (struct range){at, end}, entries);
        if (!count)
            return at - address +
                   process_read(target, at, (uint8_t *)buffer + (at - address), end - at);
        address_t base = align_down(at, page_size);
        for (size_t page = 0; page < count;) {
            bool is_touched = was_touched(entries[page]);
            while (page < count && was_touched(entries[page]) == is_touched)
                page++;
            struct range run = {at, min_u64(base + page * page_size, end)};
            uint8_t *into = (uint8_t *)buffer + (at - address);
            at += is_touched ? process_read(target, at, into, range_size(run))
                             : read_absent(target, run, into);
            if (at < run.end)
                return at - address;
        }
    }
    return size;
}

// A page that was only ever read is the kernel's shared page of zeros, and costs nothing. Without
// privileges it looks like a page that is shared with a forked child, so both are left out.
static bool is_resident(uint64_t entry)
{
    return entry & PAGE_IS_PRESENT && entry & (PAGE_IS_FILE | PAGE_IS_EXCLUSIVE);
}

static uint64_t resident_in_mapping(struct process *process, struct range range)
{
    uint64_t entries[PAGES_PER_QUERY], total = 0, page_size = process->target.arch.page_size;
    for (size_t count; range_size(range) && (count = query_pages(process, range, entries));) {
        for (size_t page = 0; page < count; page++) {
            address_t end = min_u64(align_down(range.start, page_size) + page_size, range.end);
            total += is_resident(entries[page]) ? end - range.start : 0;
            range.start = end;
        }
    }
    return total;
}

uint64_t process_resident_bytes(struct target *target, struct range range)
{
    const target_mapping_list *mappings = process_mappings(target);
    size_t first = vector_count_starting_by(mappings, range.start);
    uint64_t total = 0;
    for (size_t i = first ? first - 1 : 0;
         i < mappings->count && mappings->items[i].range.start < range.end; i++)
        total +=
            resident_in_mapping(process_of(target), range_overlap(range, mappings->items[i].range));
    return total;
}

uint64_t process_total_resident_bytes(struct target *target)
{
    struct task_status status;
    return procfs_status(process_of(target)->live_tid, &status) ? status.resident_bytes : 0;
}
