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

TENURE_INLINE bool old_is_marked(const void *object)
{
    return is_large(object) ? large_is_marked(object) : block_is_marked(object);
}

TENURE_INLINE void each_card_slot(struct card card, bool marked_only, slot_visitor *visit,
                                  void *context, special_scanner *scan_special)
{
    const char *end = card.start + TENURE_CARD_SIZE;
    if (card.large_object) {
        if (!marked_only || large_is_marked(card.large_object))
            each_slot_within(card.large_object, card.start, end, visit, context, scan_special);
        return;
    }
    const struct tenure_block *block = block_of(card.start);
    for (size_t i = slot_index(block, card.start); i < block->slot_count; i++) {
        char *object = block_slot(block, i);
        if (object >= end)
            break;
        if (marked_only ? block_is_marked(object) : slot_is_object(object))
            each_slot_within(object, card.start, end, visit, context, scan_special);
    }
}

/* Cleans each dirty card and then visits it. For pauses. */
void tenure_cards_consume(void (*visit)(struct card card));
void tenure_cards_clear(void);

#endif
