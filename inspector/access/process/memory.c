// Reading the memory of a live process.
#include "inspector/access/process/page_map.h"
#include "symbols/file.h"

#include <errno.h>
#include <sys/uio.h>

// A process that is running may exec, or exit and have its ID reused, and a read by ID then gives
// another program's bytes.
static size_t count_if_still_there(struct process *process, size_t count, size_t wanted)
{
    bool is_certain = process->is_paused && count == wanted;
    return is_certain || process_confirm_read(process) ? count : 0;
}

static size_t read_by_id(struct process *process, address_t address, void *buffer, size_t size)
{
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

size_t process_read(struct target *target, address_t address, void *buffer, size_t size)
{
    struct process *process = process_of(target);
    return count_if_still_there(process, read_by_id(process, address, buffer, size), size);
}

size_t process_gather(struct target *target, const address_t *addresses, size_t count, size_t size,
                      void *buffer)
{
    struct process *process = process_of(target);
    struct iovec local = {buffer, count * size}, remote[MAX_GATHERED];
    if (!count)
        return 0;
    for (size_t i = 0; i < count; i++)
        remote[i] = (struct iovec){(void *)(uintptr_t)addresses[i], size};
    ssize_t read = process_vm_readv(process->live_tid, &local, 1, remote, count, 0);
    return count_if_still_there(process, read > 0 ? (size_t)read / size : 0, count);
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
        size_t count = page_map_read(process_of(target), (struct range){at, end}, entries);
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
