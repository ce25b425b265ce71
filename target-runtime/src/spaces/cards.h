/* Finding the dirty cards, and the objects that lie on a card. */
#ifndef TENURE_CARDS_H
#define TENURE_CARDS_H

#include "target-runtime/src/spaces/card_table.h"
#include "target-runtime/src/spaces/large.h"
#include "target-runtime/src/spaces/major.h"

struct card {
    char *start;
    char *large_object; /* NULL if the card is in a block */
};

/* Some of the 32 cards of one block, or of an aligned stretch of that size among large objects. */
struct card_set {
    char *start;
    uint32_t members; /* a bit for each */
};

_Static_assert(TENURE_CARDS_PER_BLOCK == 32, "a set of cards is one 32-bit word");

TENURE_INLINE char *take_first_card(struct card_set *set)
{
    char *start = set->start + (size_t)__builtin_ctz(set->members) * TENURE_CARD_SIZE;
    set->members &= set->members - 1;
    return start;
}

/* For pauses. Cards come in runs, so the `previous` one's large object is tried first. */
TENURE_INLINE struct card card_at(char *start, struct card previous)
{
    char *large = previous.large_object;
    if (!is_large(start))
        large = NULL;
    else if (!large || (size_t)(start - large) >= size_of(large))
        large = tenure_large_find((uintptr_t)start);
    return (struct card){start, large};
}

TENURE_INLINE void prefetch_card(struct card card)
{
    if (!card.large_object)
        __builtin_prefetch(block_of(card.start));
    for (size_t offset = 0; offset < TENURE_CARD_SIZE; offset += CACHE_LINE_SIZE)
        __builtin_prefetch(card.start + offset);
}

TENURE_INLINE bool old_is_marked(const void *object)
{
    return is_large(object) ? large_is_marked(object) : block_is_marked(object);
}

/* Deals with those of an object's slots that are in [low, high). */
typedef void part_visitor(void *context, char *object, const char *low, const char *high);

TENURE_INLINE void each_marked_on_card(struct card card, part_visitor *visit, void *context)
{
    const char *end = card.start + TENURE_CARD_SIZE;
    if (card.large_object) {
        if (large_is_marked(card.large_object))
            visit(context, card.large_object, card.start, end);
        return;
    }
    const struct tenure_block *block = block_of(card.start);
    char *straddling = block_slot(block, slot_index(block, card.start));
    if (straddling < card.start && block_is_marked(straddling))
        visit(context, straddling, card.start, end);
    uint64_t marks = __atomic_load_n(mark_word(card.start), __ATOMIC_ACQUIRE);
    if (card.start == (char *)block)
        marks &= ~(uint64_t)MARKS_FLAGS;
    for (; marks; marks &= marks - 1)
        visit(context, card.start + (size_t)__builtin_ctzl(marks) * 8, card.start, end);
}

/* For pauses: cleans the dirty cards, and visits them in ascending sets. `visit` may be NULL. */
void tenure_cards_consume(void (*visit)(struct card_set set));

#endif
