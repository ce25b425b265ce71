#include "target-runtime/src/spaces/cards.h"

#include <string.h>

enum {
    WORDS_PER_SET = TENURE_CARDS_PER_BLOCK / sizeof(tenure_word)
};

static bool are_clean(const tenure_word *cards)
{
    uint64_t dirt = 0;
    for (size_t i = 0; i < WORDS_PER_SET; i++)
        dirt |= cards[i];
    return !dirt;
}

/* A card is 0 or 1, and this multiplication gathers the low bits of eight bytes in the top one. */
static uint32_t dirty_members(const tenure_word *cards)
{
    uint32_t members = 0;
    for (size_t i = 0; i < WORDS_PER_SET; i++)
        members |= (uint32_t)(cards[i] * UINT64_C(0x0102040810204080) >> 56) << 8 * i;
    return members;
}

/* Writes only to dirty sets, so the system need not back the rest of the table. */
static void consume_extent(struct tenure_extent extent, void (*visit)(struct card_set set))
{
    const tenure_word *end = (tenure_word *)card_byte((char *)extent.end);
    char *start = (char *)extent.start;
    for (tenure_word *cards = (tenure_word *)card_byte(start); cards < end;
         cards += WORDS_PER_SET, start += TENURE_BLOCK_SIZE) {
        if (LIKELY(are_clean(cards)))
            continue;
        struct card_set set = {start, dirty_members(cards)};
        memset(cards, 0, TENURE_CARDS_PER_BLOCK);
        if (visit)
            visit(set);
    }
}

void tenure_cards_consume(void (*visit)(struct card_set set))
{
    consume_extent(tenure_heap.major.extent, visit);
    consume_extent(tenure_heap.large.extent, visit);
}
