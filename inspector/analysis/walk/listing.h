// The largest instances of some classes, from one pass that needs no copy of the heap.
#ifndef INSPECTOR_ANALYSIS_WALK_LISTING_H
#define INSPECTOR_ANALYSIS_WALK_LISTING_H

#include "inspector/analysis/walk/census.h"
#include "inspector/analysis/walk/class_pattern.h"
#include "inspector/analysis/walk/walk.h"

// Evenly spaced objects of one type and size. Most of a big class lies in long runs.
struct object_run {
    address_t address;
    uint64_t size;
    struct heap_type *type;
    uint32_t count, stride;
};

typedef VECTOR(struct object_run) object_run_list;

// Zero-initialise, fill in the question, and release with listing_free.
struct listing {
    struct class_pattern pattern;
    uint64_t most; // how many objects are wanted; memory grows with this, not with the heap
    uint64_t least_size;
    // If set, only the objects that it accepts count. It is called on every core.
    bool (*accepts)(const void *context, address_t address);
    const void *context;

    struct tally total;   // of all that match, listed or not
    object_run_list runs; // in no order; they hold the largest `most` objects, and maybe others
};

// Names the types as it meets them.
bool listing_take(struct listing *listing, struct heap_bytes *heap_bytes, struct error *error);
// The largest `most` objects, then by address, without their bytes. Reads nothing of the target.
object_list listing_objects(struct listing *listing, const struct heap *heap);
// The first `count` of those, found without sorting the rest.
object_list listing_first_objects(const struct listing *listing, const struct heap *heap,
                                  uint64_t count);
// Of the runs; that is of all that match if `most` had no limit.
tally_list listing_tally_types(const struct listing *listing);
void listing_free(struct listing *listing);

#endif
