#include "inspector/analysis/spaces/history.h"

#include "support/map.h"
#include "support/sort.h"

COMPARATOR(compare_sums, struct promotion_sum,
           DESCENDING(bytes) || BY_TEXT(class_name) || ASCENDING(age) || ASCENDING(is_tenured))

void history_sort_promotions(const struct records *records)
{
    vector_sort(&records->promotion_sums, compare_sums);
}

struct object_history history_of_object(const struct records *records, uint64_t id)
{
    struct object_history history = {0};
    struct map seen = {0};
    VECTOR_EACH(event, &records->trace_events) {
        if (event->id == id)
            vector_push(&history.events, *event);
        if (map_add(&seen, event->id))
            vector_push(&history.traced_ids, event->id);
    }
    map_free(&seen);
    return history;
}

void object_history_free(struct object_history *history)
{
    vector_free(&history->events);
    vector_free(&history->traced_ids);
}
