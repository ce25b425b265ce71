/*
 * The card tables, which say where the old generation has been written to. The write barrier
 * dirties a strip of 128 bytes, so that a scattered store costs a pause little, and also the
 * strip's card of 512 bytes, so that finding the strips does too.
 */
#ifndef TENURE_CARD_TABLE_H
#define TENURE_CARD_TABLE_H

#include "target-runtime/src/system.h"

enum {
    STRIPS_PER_CARD = TENURE_CARD_SIZE / TENURE_STRIP_SIZE,
    ALL_STRIPS_OF_CARD = (1 << STRIPS_PER_CARD) - 1,
    STRIPS_PER_SET = 32,
    SET_SIZE = STRIPS_PER_SET * TENURE_STRIP_SIZE
};

/* Of the reservation, since an item of work has 30 bits to number a set of strips. */
#define MAX_SPAN (SET_SIZE * GIB)

TENURE_INLINE uintptr_t old_offset(const void *address)
{
    return (uintptr_t)address - tenure_inline_state.old_start;
}

TENURE_INLINE uint8_t *card_byte(const void *address)
{
    return &tenure_inline_state.cards[old_offset(address) >> TENURE_CARD_SHIFT];
}

TENURE_INLINE uint8_t *young_strip_byte(const void *address)
{
    return &tenure_inline_state.young_strips[old_offset(address) >> TENURE_STRIP_SHIFT];
}

TENURE_INLINE uint8_t *unmarked_strip_byte(const void *address)
{
    return &tenure_inline_state.unmarked_strips[old_offset(address) >> TENURE_STRIP_SHIFT];
}

TENURE_INLINE char *card_start(const void *address)
{
    return (char *)((uintptr_t)address & ~(uintptr_t)(TENURE_CARD_SIZE - 1));
}

/* Whether the next collection will scan the slot. */
static inline bool slot_is_dirty(const void *slot)
{
    return *card_byte(slot) && *young_strip_byte(slot);
}

/* Any thread may use these three at any time, as the barrier does. */

/* For the next collection, and not for the marker. */
TENURE_INLINE void dirty_strip(const void *address)
{
    tenure_dirty_strip(tenure_inline_state.young_strips, old_offset(address));
}

_Static_assert(STRIPS_PER_CARD == sizeof(tenure_half_word), "a card's strips are half a word");

/* All its strips, for the next collection and for the marker if it is at work. */
TENURE_INLINE void dirty_card(const void *address)
{
    const char *start = card_start(address);
    __atomic_store_n((tenure_half_word *)young_strip_byte(start), 0x01010101, __ATOMIC_RELAXED);
    if (tenure_inline_state.remember_up_to == UINTPTR_MAX)
        __atomic_store_n((tenure_half_word *)unmarked_strip_byte(start), 0x01010101,
                         __ATOMIC_RELAXED);
    __atomic_store_n(card_byte(start), 1, __ATOMIC_RELAXED);
}

static inline void dirty_cards(const char *start, const char *end)
{
    for (start = card_start(start); start < end; start += TENURE_CARD_SIZE)
        dirty_card(start);
}

#endif
