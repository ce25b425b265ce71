// Learning from the running target what a walk would otherwise have to read in the pause: the
// layouts of types, and what each large object is. The decoder says whether it still holds then.
#ifndef INSPECTOR_ANALYSIS_WALK_PREFETCH_OBJECTS_H
#define INSPECTOR_ANALYSIS_WALK_PREFETCH_OBJECTS_H

#include "inspector/model/heap.h"

struct prefetched_object {
    address_t address;
    uint64_t size;
    address_t type_key;
};

typedef VECTOR(struct prefetched_object) prefetched_list; // ascending

// Reads the header of every large object of `heap`. Those that cannot be relied on are left out.
prefetched_list prefetch_large_objects(struct heap *heap);

// Learns most of the types of `heap` from a sample of it, which grows wherever new types are dense.
void prefetch_types(struct heap *heap);

#endif
