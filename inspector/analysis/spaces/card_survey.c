#include "inspector/analysis/spaces/card_survey.h"

#include "support/group.h"

#include <assert.h>

static void keep_details(struct card_survey *survey, const struct card *card,
                         const struct card_contents *contents)
{
    VECTOR_EACH(slot, &contents->young) {
        struct surveyed_slot kept = {survey->cards.count, *slot};
        kept.young.owner += survey->objects.count;
        vector_push(&survey->slots, kept);
    }
    vector_push(&survey->cards,
                (struct surveyed_card){*card, survey->objects.count, contents->objects.count,
                                       survey->slots.count - contents->young.count,
                                       contents->young.count});
    vector_append(&survey->objects, &contents->objects);
}

// A card may be marked in both tables, and its references then count once.
static void add_targets(struct card_survey *survey, struct map *numbers, const struct card *card,
                        const struct card_contents *contents)
{
    VECTOR_EACH(slot, &contents->young) {
        struct young_target *target = vector_group(&survey->targets, numbers, slot->target);
        *target = (struct young_target){slot->target, slot->type, target->references + 1,
                                        target->cards + (target->last_card != card->address),
                                        card->address};
    }
    survey->references += contents->young.count;
}

COMPARATOR(compare_targets, struct young_target, DESCENDING(references) || ASCENDING(address))

struct card_survey card_survey_take(struct heap_bytes *heap_bytes, uint64_t most)
{
    const struct heap *heap = heap_bytes->heap;
    assert(heap->parts & PART_CARDS);
    struct card_survey survey = {0};
    struct walk *walk = walk_create(heap_bytes);
    struct card_contents contents = {0};
    struct map numbers = {0};
    for (size_t i = 0; i < heap->cards.count; i++) {
        const struct card *card = &heap->cards.items[i];
        card_read(walk, card, &contents);
        if ((contents.young.count ? i - survey.idle : survey.idle) < most)
            keep_details(&survey, card, &contents);
        if (!i || card[-1].address != card->address)
            add_targets(&survey, &numbers, card, &contents);
        survey.idle += !contents.young.count;
        survey.mod_union += card->table == CARD_MOD_UNION;
    }
    map_free(&numbers);
    card_contents_free(&contents);
    walk_destroy(walk);
    vector_sort(&survey.targets, compare_targets);
    return survey;
}

void card_survey_free(struct card_survey *survey)
{
    vector_free(&survey->targets);
    vector_free(&survey->cards);
    vector_free(&survey->objects);
    vector_free(&survey->slots);
}
