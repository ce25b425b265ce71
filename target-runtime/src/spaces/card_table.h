/* The card table: one byte for every 512 bytes of the old generation, set by the write barrier. */
#ifndef TENURE_CARD_TABLE_H
#define TENURE_CARD_TABLE_H

#include "target-runtime/src/system.h"

TENURE_INLINE uint8_t *card_byte(const void *address)
{
    return (uint8_t *)(tenure_inline_state.biased_cards +
                       ((uintptr_t)address >> TENURE_CARD_SHIFT));
}

TENURE_INLINE char *card_start(const void *address)
{
    return (char *)((uintptr_t)address & ~(uintptr_t)(TENURE_CARD_SIZE - 1));
}

/* Any thread may do this at any time, as the barrier does. */
TENURE_INLINE void dirty_card(const void *address)
{
    __atomic_store_n(card_byte(address), 1, __ATOMIC_RELAXED);
}

static inline void dirty_cards(const char *start, const char *end)
{
    for (start = card_start(start); start < end; start += TENURE_CARD_SIZE)
        dirty_card(start);
}

#endif
