// What lies under the marked cards.
#ifndef INSPECTOR_ANALYSIS_SPACES_CARDS_H
#define INSPECTOR_ANALYSIS_SPACES_CARDS_H

#include "inspector/analysis/walk/walk.h"

// A slot on the card that points into the nursery.
struct young_slot {
    size_t owner; // in `objects`
    uint64_t offset;
    address_t target;
    const struct heap_type *type; // of the target; NULL if there is no object there
};

// Zero-initialise, and reuse from card to card.
struct card_contents {
    object_list objects;             // that overlap the card
    VECTOR(struct young_slot) young; // by owner, then by offset
};

void card_read(struct walk *walk, const struct card *card, struct card_contents *contents);
void card_contents_free(struct card_contents *contents);

// Reads the bytes that card_read will need, while the target waits.
void cards_prepare(struct heap_bytes *heap_bytes);

static inline uint64_t card_size(const struct heap *heap)
{
    return UINT64_C(1) << heap->card_format.shift;
}

#endif
