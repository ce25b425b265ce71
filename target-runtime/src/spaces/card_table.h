/* The card table: one byte for every 512 bytes of the old generation, set by the write barrier. */
#ifndef TENURE_CARD_TABLE_H
#define TENURE_CARD_TABLE_H

#include "target-runtime/src/system.h"

TENURE_INLINE uint8_t *card_byte(const void *address)
{
    return (uint8_t *)(tenure_inline_state.biased_cards +
                       ((uintptr_t)address >> TENURE_CARD_SHIFT));
}

#endif
