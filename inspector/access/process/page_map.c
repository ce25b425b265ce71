#include "inspector/access/process/page_map.h"

#include "support/sort.h"
#include "symbols/file.h"

#include <stdio.h>

size_t page_map_read(struct process *process, struct range range, uint64_t entries[PAGES_PER_QUERY])
{
    uint64_t page_size = process->target.arch.page_size, first = range.start / page_size;
    size_t count = min_u64((range.end - 1) / page_size - first + 1, PAGES_PER_QUERY);
    size_t size =
        file_read(process->page_map_fd, first * sizeof *entries, entries, count * sizeof *entries);
    return size / sizeof *entries;
}

// The page map shows a page that is shared with a forked child just as it shows one that was only
// ever read, which is the kernel's page of zeros and costs nothing.
struct present_bytes {
    uint64_t certain, shared_or_zero;
    uint64_t of_files; // part of `certain`; to the page map, all shared memory is a file
};

static struct present_bytes count_present(struct process *process, struct range range)
{
    struct present_bytes present = {0};
    uint64_t entries[PAGES_PER_QUERY], page_size = process->target.arch.page_size;
    for (size_t count; range_size(range) && (count = page_map_read(process, range, entries));) {
        for (size_t page = 0; page < count; page++) {
            address_t end = min_u64(align_down(range.start, page_size) + page_size, range.end);
            uint64_t size = entries[page] & PAGE_IS_PRESENT ? end - range.start : 0;
            if (entries[page] & (PAGE_IS_FILE | PAGE_IS_EXCLUSIVE))
                present.certain += size;
            else
                present.shared_or_zero += size;
            present.of_files += entries[page] & PAGE_IS_FILE ? size : 0;
            range.start = end;
        }
    }
    return present;
}

// The loader writes a file's relocated constants once and then makes them read-only, just before
// its data. Such a page stays shared for as long as a forked relative lives, and only then.
static bool may_have_forked_relative(struct process *process)
{
    const target_mapping_list *mappings = process_mappings(&process->target);
    bool has_evidence = false;
    for (size_t i = 1; i < mappings->count; i++) {
        const struct target_mapping *constants = &mappings->items[i - 1],
                                    *data = &mappings->items[i];
        if (!constants->path || constants->is_writable || !data->path || !data->is_writable ||
            constants->range.end != data->range.start)
            continue;
        uint64_t entries[PAGES_PER_QUERY];
        struct range last_page = {constants->range.end - 1, constants->range.end};
        if (!page_map_read(process, last_page, entries) ||
            (entries[0] & (PAGE_IS_PRESENT | PAGE_IS_FILE)) != PAGE_IS_PRESENT)
            continue;
        if (!(entries[0] & PAGE_IS_EXCLUSIVE))
            return true;
        has_evidence = true;
    }
    return !has_evidence;
}

// smaps says how much of each mapping is shared, and leaves the page of zeros out. Reading it
// makes the kernel visit every page of the process, so it is avoided where nothing can be shared.
static void read_sharing(struct process *process)
{
    process->sharing.count = 0;
    process->has_sharing = true;
    if (!may_have_forked_relative(process))
        return;
    struct proc_lines lines = procfs_lines(process->live_tid, "smaps");
    while (procfs_next_line(&lines)) {
        char *rest, *line = lines.line;
        address_t start = strtoull(line, &rest, 16);
        if (*rest == '-')
            vector_push(&process->sharing,
                        (struct sharing){.range = {start, strtoull(rest + 1, NULL, 16)}});
        else if (process->sharing.count && strncmp(line, "Shared_", strlen("Shared_")) == 0)
            process->sharing.items[process->sharing.count - 1].shared_bytes +=
                strtoull(line + strcspn(line, " "), NULL, 10) * 1024;
    }
}

// How many of the `doubtful` bytes at `address` are shared rather than zero. It is exact unless
// their mapping has pages of both sorts, which are then taken to be evenly mixed.
static uint64_t shared_part(struct process *process, address_t address, uint64_t doubtful)
{
    if (!process->has_sharing)
        read_sharing(process);
    size_t count = vector_count_starting_by(&process->sharing, address);
    struct sharing *sharing = count ? &process->sharing.items[count - 1] : NULL;
    if (!sharing || !sharing->shared_bytes || !range_contains(sharing->range, address))
        return 0;
    if (!sharing->doubtful_bytes)
        sharing->doubtful_bytes =
            max_u64(count_present(process, sharing->range).shared_or_zero, sharing->shared_bytes);
    return (uint64_t)((unsigned __int128)doubtful * sharing->shared_bytes /
                      sharing->doubtful_bytes);
}

uint64_t process_resident_bytes(struct target *target, struct range range)
{
    struct process *process = process_of(target);
    const target_mapping_list *mappings = process_mappings(target);
    size_t first = vector_count_starting_by(mappings, range.start);
    uint64_t total = 0;
    for (size_t i = first ? first - 1 : 0;
         i < mappings->count && mappings->items[i].range.start < range.end; i++) {
        struct range mapped = range_overlap(range, mappings->items[i].range);
        struct present_bytes present = count_present(process, mapped);
        total += present.certain;
        if (present.shared_or_zero)
            total += shared_part(process, mapped.start, present.shared_or_zero);
    }
    process_confirm_read(process);
    return total;
}

uint64_t process_total_resident_bytes(struct target *target)
{
    struct process *process = process_of(target);
    struct task_status status;
    bool is_known = procfs_status(process->live_tid, &status);
    return process_confirm_read(process) && is_known ? status.resident_bytes : 0;
}

uint64_t process_file_resident_bytes(struct target *target)
{
    struct process *process = process_of(target);
    struct task_status status;
    if (!procfs_status(process->live_tid, &status))
        return 0;
    uint64_t nameless = 0;
    VECTOR_EACH(mapping, process_mappings(target))
        if ((mapping->is_shared || mapping->path) && !mapping_is_of_file(mapping) &&
            nameless < status.shared_memory_bytes)
            nameless += count_present(process, mapping->range).of_files;
    return status.file_bytes + excess(status.shared_memory_bytes, nameless);
}
