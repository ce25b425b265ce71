#include "inspector/analysis/findings/measures.h"

#include "inspector/analysis/roots/pins.h"
#include "inspector/analysis/spaces/cards.h"
#include "support/text.h"

static bool measure_classes(struct inspection *inspection, const struct budget *budget,
                            int64_t *value, struct error *error)
{
    class_tally_list classes;
    if (!inspection_classes(inspection, budget->measure == MEASURE_LIVE, &classes, error))
        return false;
    VECTOR_EACH(class, &classes)
        if (text_matches(budget->pattern, class->name))
            *value += budget->measure == MEASURE_BYTES ? class->tally.bytes : class->tally.count;
    vector_free(&classes);
    return true;
}

static int64_t count_pinned(struct heap_bytes *heap_bytes, const char *pattern)
{
    struct pins pins = pins_find_matching(heap_bytes, pattern);
    int64_t count = pins.pins.count;
    pins_free(&pins);
    return count;
}

static int64_t count_cards(struct heap_bytes *heap_bytes, const char *pattern)
{
    int64_t count = 0;
    struct walk *walk = walk_create(heap_bytes);
    struct card_contents contents = {0};
    VECTOR_EACH(card, &heap_bytes->heap->cards) {
        bool is_match = strcmp(pattern, "*") == 0;
        if (!is_match)
            card_read(walk, card, &contents);
        VECTOR_EACH(object, &contents.objects)
            is_match = is_match || text_matches(pattern, object->type->name);
        count += is_match && card->table == CARD_TABLE;
    }
    card_contents_free(&contents);
    walk_destroy(walk);
    return count;
}

bool measure_take(struct inspection *inspection, const struct budget *budget, int64_t *value,
                  struct error *error)
{
    *value = 0;
    switch (budget->measure) {
    case MEASURE_RETAINED:
        if (!inspection_retention(inspection, error))
            return false;
        *value = retention_of_pattern(inspection->retention, budget->pattern);
        return true;
    case MEASURE_PINNED:
        *value = count_pinned(inspection->heap_bytes, budget->pattern);
        return true;
    case MEASURE_CARDS:
        *value = count_cards(inspection->heap_bytes, budget->pattern);
        return true;
    default:
        return measure_classes(inspection, budget, value, error);
    }
}
