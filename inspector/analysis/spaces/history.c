#include "inspector/analysis/spaces/history.h"

#include "support/map.h"
#include "support/sort.h"

static int compare_sums(const void *a, const void *b)
{
    const struct promotion_sum *left = a, *right = b;
    int order = compare_u64(right->bytes, left->bytes);
    if (!order)
        order = strcmp(left->class_name, right->class_name);
    return order
               ? order
               : compare_u64(2 * left->age + left->is_tenured, 2 * right->age + right->is_tenured);
}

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
