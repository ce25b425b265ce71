/*
 * The address space of the old generation. One region hands out blocks from the bottom of the
 * reservation, another hands out pages from the top. Callers hold the heap lock.
 */
#ifndef TENURE_REGION_H
#define TENURE_REGION_H

#include "target-runtime/src/system.h"

enum {
    REGION_CURSORS = 32
};

typedef TENURE_TABLE(uint64_t) region_bitmap;

struct region {
    struct tenure_extent *extent;
    size_t unit_size;
    size_t batch; /* units taken from the system at a time */
    bool downward;
    size_t refused_size; /* the latest growth that the system refused, or 0 */
    uint64_t refused_in; /* and the number of the collection at the time */
    region_bitmap used;
    region_bitmap committed;
    size_t cursors[REGION_CURSORS]; /* where to search for a run, by the log of its length */
    size_t lanes_end; /* no lane reaches this unit; its owner zeroes it when they are done with */
};

/*
 * Reserves the heap and its cards, and sets the bounds of all three spaces. If the address space
 * allows, the nursery can be extended by `nursery_room`, up to where the blocks start.
 */
bool tenure_reserve_heap(size_t nursery_size, size_t nursery_room);
/* False if the system refuses. */
bool tenure_extend_nursery(uintptr_t end);
void tenure_heap_use_huge_pages(void);
void tenure_release_heap(void);

/* NULL if the heap's limit or the system forbids it. */
void *tenure_region_take(struct region *region, size_t units, bool zeroed);

/* Free units in a row that other lanes keep out of. Starts as zeros. */
struct lane {
    size_t next;
    size_t end;
};

/* One unit, not zeroed. A lane that has run out is replaced by one of up to `length` units. */
void *tenure_region_take_in_lane(struct region *region, struct lane *lane, size_t length);

void tenure_region_free(struct region *region, void *memory, size_t units);
bool tenure_region_in_use(const struct region *region, uintptr_t address);

/* If under `spare` free bytes are committed, commits and returns up to `step` more of a batch. */
struct tenure_range tenure_region_commit_ahead(struct region *region, size_t spare, size_t step);

/* Gives free units back to the system, keeping `spare` bytes of them. Ends a round of frees. */
void tenure_region_trim(struct region *region, size_t spare);

#endif
