/*
 * Picks out the slots of a run that a collector has to look at. In a table, numbers, old objects
 * and young ones follow each other at random, so this takes no branch on what a slot holds.
 */
#ifndef TENURE_FILTER_H
#define TENURE_FILTER_H

#include "target-runtime/src/collect/slots.h"
#include "target-runtime/src/spaces/marks.h"

enum {
    GROUP_SIZE = 32
};

/* Some of the first GROUP_SIZE slots of a run. */
struct slot_group {
    char *first;
    uint32_t members; /* a bit for each */
    uint32_t stride : 31;
    bool all_dead : 1; /* for weak.c: no member has a live key, as far as is known */
};

typedef TENURE_TABLE(struct slot_group) group_list;

enum {
    WEAK_TYPES = TENURE_EPHEMERON - TENURE_WEAK_REFERENCE + 1
};

TENURE_INLINE char *take_first_slot(struct slot_group *group)
{
    char *slot = group->first + (size_t)__builtin_ctz(group->members) * group->stride;
    group->members &= group->members - 1;
    return slot;
}

TENURE_INLINE void skip_group(struct slot_run *run)
{
    run->first += GROUP_SIZE * run->stride;
}

/* Such a run is quicker to scan as it comes. */
TENURE_INLINE bool is_short(struct slot_run run)
{
    return run.end <= run.first + 4 * run.stride;
}

enum slot_filter {
    FILTER_YOUNG,
    FILTER_UNMARKED,           /* the young too */
    FILTER_UNMARKED_OR_MOVING, /* and those in blocks that are being evacuated */
};

/* Whatever a value's tag, and not NULL if the reference is compressed. */
TENURE_INLINE uintptr_t load_address(const void *slot, tenure_type type, bool compressed,
                                     uint64_t address_mask)
{
    bool is_reference = type == TENURE_REFERENCE || type == TENURE_WEAK_REFERENCE;
    if (is_reference && compressed)
        return tenure_inline_state.reference_base +
               ((uintptr_t)__atomic_load_n((const tenure_half_word *)slot, __ATOMIC_RELAXED)
                << TENURE_REFERENCE_SHIFT);
    uint64_t word = __atomic_load_n((const tenure_word *)slot, __ATOMIC_RELAXED);
    return is_reference ? word : word & address_mask;
}

/*
 * May also pick slots that turn out not to matter: a number that looks like an address, or a large
 * object that is marked. For ephemerons it looks at the keys.
 */
TENURE_INLINE struct slot_group filter_group(struct slot_run run, tenure_type type, bool compressed,
                                             enum slot_filter filter)
{
    uint64_t address_mask = tenure_inline_state.address_mask;
    uintptr_t heap_start = tenure_inline_state.heap_start;
    uintptr_t old_start = tenure_inline_state.old_start;
    size_t span = filter == FILTER_YOUNG ? old_start - heap_start : tenure_inline_state.heap_size;
    size_t covered = marks_cover();
    const uint64_t *marks = tenure_heap.major.marks;
    const char *end =
        (char *)min_size((uintptr_t)run.end, (uintptr_t)run.first + GROUP_SIZE * run.stride);
    uint32_t members = 0;
    uint32_t bit = 1;
    for (const char *slot = run.first; slot < end; slot += run.stride, bit <<= 1) {
        uintptr_t address = load_address(slot, type, compressed, address_mask);
        uint32_t picked = address - heap_start < span;
        if (filter != FILTER_YOUNG) {
            /* Any other address reads the first word in vain. A condition would become a branch. */
            size_t offset = address - old_start;
            size_t inside = -(size_t)(offset < covered);
            offset &= inside;
            uint64_t done =
                __atomic_load_n(&marks[offset / BYTES_PER_MARK_WORD], __ATOMIC_RELAXED) >>
                offset / 8 % 64;
            if (filter == FILTER_UNMARKED_OR_MOVING)
                done &= ~__atomic_load_n(&marks[offset / TENURE_BLOCK_SIZE * TENURE_MARK_WORDS],
                                         __ATOMIC_RELAXED) /
                        MARKS_EVACUATING;
            picked &= ~(uint32_t)(done & inside);
        }
        members |= bit & -picked;
    }
    return (struct slot_group){
        .first = run.first, .members = members, .stride = (uint32_t)run.stride};
}

/* `compressed` and `type` should be constants. */
TENURE_INLINE struct slot_group filter_unmarked(struct slot_run run, tenure_type type,
                                                bool compressed, bool evacuating)
{
    return UNLIKELY(evacuating) ? filter_group(run, type, compressed, FILTER_UNMARKED_OR_MOVING)
                                : filter_group(run, type, compressed, FILTER_UNMARKED);
}

/* For the weak kinds. An ephemeron is picked for either half. */
struct slot_group tenure_filter_weak(struct slot_run run, tenure_type type,
                                     enum slot_filter filter);

#endif
