#include "inspector/analysis/graph/retained_set.h"

static void sum_up(const struct retention *retention, struct retained_set *set)
{
    VECTOR_EACH(top, &set->tops)
        tally_add(&set->freed,
                  (struct tally){retention->ends[*top] - *top, retained_bytes(retention, *top)});
    set->classes = retention_by_class_under(retention, &set->tops);
}

struct retained_set retained_set_of_node(const struct retention *retention, node_t node)
{
    struct retained_set set = {0};
    for (place_t place = 1; place < retention->count && !set.count; place++) {
        if (retention->nodes[place] == node) {
            vector_push(&set.tops, place);
            set.count = 1;
        }
    }
    sum_up(retention, &set);
    return set;
}

struct retained_set retained_set_of_types(const struct retention *retention, const bool *matches)
{
    struct retained_set set = {0};
    for (place_t place = 1, covered_until = 0; place < retention->count; place++) {
        if (!matches[retention->graph->types[retention->nodes[place]]])
            continue;
        set.count++;
        if (place >= covered_until) {
            vector_push(&set.tops, place);
            covered_until = retention->ends[place];
        }
    }
    sum_up(retention, &set);
    return set;
}

void retained_set_free(struct retained_set *set)
{
    vector_free(&set->tops);
    vector_free(&set->classes);
}

place_list retained_set_ranking(const struct retention *retention, const struct retained_set *set,
                                bool with_descendants)
{
    place_list places = {0};
    VECTOR_EACH(top, &set->tops)
        for (place_t place = *top; place < (with_descendants ? retention->ends[*top] : *top + 1);
             place++)
            vector_push(&places, place);
    retention_sort(retention, &places);
    return places;
}
