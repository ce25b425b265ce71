/* Finding the dirty strips of cards, and the objects that lie on them. */
#ifndef TENURE_CARDS_H
#define TENURE_CARDS_H

#include "target-runtime/src/spaces/card_table.h"
#include "target-runtime/src/spaces/large.h"
#include "target-runtime/src/spaces/major.h"

/* Some of the strips of 4 aligned KiB, which are all in one block or all in one large object. */
struct strip_set {
    char *start;
    uint32_t members; /* a bit for each, counted from `start` */
};

_Static_assert(SET_SIZE == MIN_PAGE_SIZE, "large objects start at multiples of this");

TENURE_INLINE size_t strip_count(struct strip_set set)
{
    return (size_t)__builtin_popcount(set.members);
}

TENURE_INLINE char *first_strip(struct strip_set set)
{
    return set.start + (size_t)__builtin_ctz(set.members) * TENURE_STRIP_SIZE;
}

TENURE_INLINE char *take_first_strip(struct strip_set *set)
{
    char *strip = first_strip(*set);
    set->members &= set->members - 1;
    return strip;
}

/* All from `start` that begin before `end`, as far as a set goes. */
TENURE_INLINE struct strip_set strips_between(char *start, const char *end)
{
    size_t size = round_up(min_size((size_t)(end - start), SET_SIZE), TENURE_STRIP_SIZE);
    return (struct strip_set){start, UINT32_MAX >> (STRIPS_PER_SET - size / TENURE_STRIP_SIZE)};
}

/*
 * For pauses. Returns the large object that the set is in, or NULL if it is in a block, and drops
 * any members that lie on neither. Sets come in order, so the `previous` result is tried first.
 */
TENURE_INLINE char *find_large_owner(struct strip_set *set, char *previous)
{
    if (!is_large(set->start))
        return NULL;
    char *owner = previous && (size_t)(set->start - previous) < size_of(previous)
                      ? previous
                      : tenure_large_find((uintptr_t)set->start);
    set->members &= owner ? strips_between(set->start, owner + size_of(owner)).members : 0;
    return owner;
}

/* Into the second-level cache, which can wait for more lines at once than the first. */
TENURE_INLINE void prefetch_strips(struct strip_set set)
{
    enum {
        SECOND_LEVEL = 2
    };
    while (set.members) {
        const char *strip = take_first_strip(&set);
        for (size_t offset = 0; offset < TENURE_STRIP_SIZE; offset += CACHE_LINE_SIZE)
            __builtin_prefetch(strip + offset, 0, SECOND_LEVEL);
    }
}

TENURE_INLINE bool old_is_marked(const void *object)
{
    return is_large(object) ? large_is_marked(object) : block_is_marked(object);
}

/* Deals with those of an object's slots that are in [low, high). */
typedef void part_visitor(void *context, char *object, const char *low, const char *high);

TENURE_INLINE void each_marked_on_strip(char *strip, part_visitor *visit, void *context)
{
    const char *end = strip + TENURE_STRIP_SIZE;
    const struct tenure_block *block = block_of(strip);
    char *straddling = block_slot(block, slot_index(block, strip));
    if (straddling < strip && block_is_marked(straddling))
        visit(context, straddling, strip, end);
    if (strip == (char *)block) /* Its marks are the block's flags. */
        return;
    uint64_t word = __atomic_load_n(mark_word(strip), __ATOMIC_ACQUIRE);
    uint32_t marks = (uint16_t)(word >> (uintptr_t)strip / 8 % 64);
    for (; marks; marks &= marks - 1)
        visit(context, strip + (size_t)__builtin_ctz(marks) * 8, strip, end);
}

_Static_assert(TENURE_STRIP_SIZE == 16 * 8 && TENURE_FIRST_SLOT_OFFSET >= TENURE_STRIP_SIZE,
               "a strip has 16 marks, and a block's first has no objects");

TENURE_INLINE void each_marked_on_strips(struct strip_set set, char *large_owner,
                                         part_visitor *visit, void *context)
{
    if (!large_owner) {
        while (set.members)
            each_marked_on_strip(take_first_strip(&set), visit, context);
        return;
    }
    while (set.members && large_is_marked(large_owner)) {
        const char *low = take_first_strip(&set);
        const char *high = low + TENURE_STRIP_SIZE;
        for (; set.members && first_strip(set) == high; high += TENURE_STRIP_SIZE)
            take_first_strip(&set);
        visit(context, large_owner, low, high);
    }
}

/* The same stretch twice: the strips that may refer to young objects, and to unmarked old ones. */
typedef void strip_visitor(struct strip_set young, struct strip_set unmarked);

/*
 * For pauses: cleans all cards, and passes the dirty strips to `visit`, which may be NULL.
 * `was_marking` may be false if marking has not been open since the last call.
 */
void tenure_cards_consume(bool was_marking, strip_visitor *visit);
void tenure_cards_clean(struct tenure_block *block);

#endif
