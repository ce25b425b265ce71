#include "target-runtime/cards.h"

#include <string.h>

enum {
    WORDS_PER_GROUP = 8,
    CARDS_PER_GROUP = WORDS_PER_GROUP * sizeof(tenure_word)
};

static bool group_is_clean(const uint8_t *cards)
{
    uint64_t dirt = 0;
    for (size_t i = 0; i < WORDS_PER_GROUP; i++)
        dirt |= ((const tenure_word *)cards)[i];
    return !dirt;
}

static void consume_group(char *start, bool large, void (*visit)(struct card card))
{
    uint8_t *cards = card_byte(start);
    for (size_t i = 0; i < CARDS_PER_GROUP; i++) {
        if (!cards[i])
            continue;
        cards[i] = 0;
        struct card card = {.start = start + i * TENURE_CARD_SIZE};
        if (large && !(card.large_object = tenure_large_find((uintptr_t)card.start)))
            continue;
        visit(card);
    }
}

static void consume_extent(struct tenure_extent extent, bool large, void (*visit)(struct card card))
{
    for (char *start = (char *)extent.start; start < (char *)extent.end;
         start += CARDS_PER_GROUP * TENURE_CARD_SIZE)
        if (!group_is_clean(card_byte(start)))
            consume_group(start, large, visit);
}

void tenure_cards_consume(void (*visit)(struct card card))
{
    consume_extent(tenure_heap.major.extent, false, visit);
    consume_extent(tenure_heap.large.extent, true, visit);
}

static void ignore(struct card card)
{
    (void)card;
}

/* Not memset, which would make the system back every page of the table. */
void tenure_cards_clear(void)
{
    tenure_cards_consume(ignore);
}

void tenure_copy_references(void *to, const void *from, size_t count)
{
    size_t size = tenure_reference_size();
    bool backward = (uintptr_t)to > (uintptr_t)from;
    /* Slot by slot, because the marker must never see half a reference. */
    for (size_t i = 0; i < count; i++) {
        size_t offset = (backward ? count - 1 - i : i) * size;
        tenure_store((char *)to + offset, tenure_load((const char *)from + offset));
    }
}
