// The marked cards: in sum, by the young object that they lead to, and one by one.
#ifndef INSPECTOR_ANALYSIS_SPACES_CARD_SURVEY_H
#define INSPECTOR_ANALYSIS_SPACES_CARD_SURVEY_H

#include "inspector/analysis/spaces/cards.h"

struct young_target {
    address_t address;
    const struct heap_type *type; // NULL if there is no object there
    uint64_t references, cards;
    address_t last_card; // that was counted
};

struct surveyed_card {
    struct card card;
    size_t first_object, object_count; // in the survey's `objects`
    size_t first_slot, slot_count;     // in its `slots`
};

struct surveyed_slot {
    size_t card;             // in the survey's `cards`
    struct young_slot young; // its owner is in the survey's `objects`
};

struct card_survey {
    uint64_t mod_union, references;
    uint64_t idle;                       // cards with no reference into the nursery
    VECTOR(struct young_target) targets; // most references first

    // The details of the first cards, by address.
    VECTOR(struct surveyed_card) cards;
    object_list objects;
    VECTOR(struct surveyed_slot) slots;
};

// Keeps details until it has `most` idle cards and `most` others. Needs PART_CARDS.
struct card_survey card_survey_take(struct heap_bytes *heap_bytes, uint64_t most);
void card_survey_free(struct card_survey *survey);

#endif
