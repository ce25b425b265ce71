// An array of numbers that takes little memory where neighbours are close in value, as types,
// offsets and running totals are. Each group of them is stored as a base, and the differences
// from that in as few bytes as they need: none if all are equal. It is written once.
#ifndef INSPECTOR_ANALYSIS_GRAPH_PACKED_H
#define INSPECTOR_ANALYSIS_GRAPH_PACKED_H

#include "support/address.h"
#include "support/error.h"

enum {
    PACKED_GROUP = 64,
    PATTERN_BITS = 6,
};

struct packed_group {
    const uint8_t *differences;
    int64_t width : 8, base : 56;
};

// Its numbers are below 2^54. Zero-initialise.
struct packed {
    struct packed_group *groups;
    struct packed_chunk *chunks;
};

static inline uint64_t packed_in_group(struct packed_group group, size_t place)
{
    static const uint64_t MASKS[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff};
    return group.base + (load_u64(group.differences + place * group.width) & MASKS[group.width]);
}

static inline uint64_t packed_at(const struct packed *array, size_t index)
{
    return packed_in_group(array->groups[index / PACKED_GROUP], index % PACKED_GROUP);
}

// For an array that mostly has long runs of one number.
static inline uint64_t packed_in_runs_at(const struct packed *array, size_t index)
{
    const struct packed_group *group = &array->groups[index / PACKED_GROUP];
    return group->width ? packed_in_group(*group, index % PACKED_GROUP) : (uint64_t)group->base;
}

// The numbers at `count` indices. Its cache misses overlap, as those of a longer loop would not.
void packed_gather(const struct packed *array, const uint32_t *indices, size_t count,
                   uint64_t *values);
// Starts to bring those numbers into the cache. Unlike a loop that uses them, it has no branch that
// waits for a miss, so many are under way at once.
void packed_prefetch(const struct packed *array, const uint32_t *indices, size_t count);
// Whether that is likely to pay: false if the indices are few, or make a few runs.
bool packed_are_scattered(const uint32_t *indices, size_t count);
void packed_unpack(struct packed_group group, uint64_t values[PACKED_GROUP]);

// In the first `count` numbers, which ascend from 0, the index of the last that is at most `value`.
size_t packed_last_at_most(const struct packed *array, size_t count, uint64_t value);
// Adds to every number of the groups that `indices` touch.
void packed_raise(struct packed *array, struct range indices, uint64_t amount);
void packed_free(struct packed *array);

// What one worker writes through. Any order will do, but a run of indices is far quicker.
struct packer {
    _Alignas(128) size_t start, end; // the indices that wait in `values`, all of one group
    uint64_t values[PACKED_GROUP];
    struct packing *packing;
    uint8_t *room, *room_end;
    struct pattern {
        uint32_t key, values[PACKED_GROUP];
        struct packed_group group; // set once the key has come twice
    } patterns[1 << PATTERN_BITS]; // recent groups
};

// One packer for each worker, for indices below `count`. Never NULL.
struct packer *packers_create(struct packed *array, size_t count);
// Frees the packers, and makes the numbers that were written readable. False, with the array freed,
// if there was no memory for it.
bool packers_finish(struct packer *packers, struct error *error);

// Stores what waits, and goes on from `index`.
void packer_move(struct packer *packer, size_t index);

// Where the numbers from `index` to the end of its group go.
static inline uint64_t *packer_begin_part(struct packer *packer, size_t index)
{
    if (__builtin_expect(index != packer->end, 0))
        packer_move(packer, index);
    return packer->values + index % PACKED_GROUP;
}

static inline void packer_end_part(struct packer *packer, size_t end)
{
    packer->end = end;
    if (__builtin_expect(end % PACKED_GROUP == 0, 0))
        packer_move(packer, end);
}

static inline void packer_put(struct packer *packer, size_t index, uint64_t value)
{
    *packer_begin_part(packer, index) = value;
    packer_end_part(packer, index + 1);
}

void packer_put_many(struct packer *packer, size_t index, const uint32_t *values, size_t count);
// Puts a whole group at once.
void packer_put_group(struct packer *packer, size_t first, const uint64_t values[PACKED_GROUP]);
void packer_fill(struct packer *packer, struct range indices, uint64_t value);
// Puts `period` values over and over, each time greater by `step`.
void packer_repeat(struct packer *packer, struct range indices, const uint32_t *values,
                   size_t period, uint32_t step);

#endif
