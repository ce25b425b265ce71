// Which pages of a live process are in memory.
#ifndef INSPECTOR_ACCESS_PROCESS_PAGE_MAP_H
#define INSPECTOR_ACCESS_PROCESS_PAGE_MAP_H

#include "inspector/access/process/process.h"

enum {
    PAGES_PER_QUERY = 2048
};

#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)
#define PAGE_IS_FILE (UINT64_C(1) << 61)
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)

// Fills in the entries of the first pages that `range` touches, and returns their number.
size_t page_map_read(struct process *process, struct range range,
                     uint64_t entries[PAGES_PER_QUERY]);

#endif
