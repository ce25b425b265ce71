#include "inspector/analysis/graph/retained_set.h"

#include "inspector/analysis/graph/survivors.h"

// `subtrees` are ascending and apart.
static void sum_up(const struct retention *retention, const preorder_list *subtrees,
                   struct retained_set *set)
{
    VECTOR_EACH(top, subtrees)
        tally_add(&set->freed, (struct tally){retention_end(retention, *top) - *top,
                                              retained_bytes(retention, *top)});
    set->classes = retention_by_class_under(retention, subtrees, true);
}

struct retained_set retained_set_of_node(const struct retention *retention, node_t node)
{
    struct retained_set set = {0};
    for (preorder_t position = 1; position < retention->count && !set.count; position++) {
        if (retention_node(retention, position) == node) {
            vector_push(&set.tops, position);
            set.count = 1;
        }
    }
    sum_up(retention, &set.tops, &set);
    return set;
}

// If the objects are all of one class, its row need be no lower bound.
static void correct_own_row(const struct retention *retention, struct retained_set *set)
{
    VECTOR_EACH(class, &set->classes)
        if (class->tally.count == set->count &&
            strcmp(class->name, retention_type(retention, set->tops.items[0])->name) == 0)
            class->tally.bytes = set->freed.bytes;
    vector_sort(&set->classes, compare_class_tallies);
}

bool retained_set_of_types(const struct retention *retention, const bool *matches,
                           struct retained_set *set, struct error *error)
{
    *set = (struct retained_set){0};
    uint64_t *survivors = survivors_without_types(retention->graph, matches, error);
    if (!survivors)
        return false;
    // With an object goes all that lies under it, so what is freed is whole subtrees.
    preorder_list subtrees = {0};
    struct type_window types = {0};
    for (preorder_t position = 1, freed_until = 0, covered_until = 0; position < retention->count;
         position++) {
        node_t node = retention_node(retention, position);
        bool is_match = matches[type_index_at(retention, &types, position)];
        if (position >= freed_until && !node_is_among(survivors, node)) {
            vector_push(&subtrees, position);
            freed_until = retention_end(retention, position);
            if (!is_match)
                vector_push(&set->joint, position);
        }
        set->count += is_match;
        if (is_match && position >= covered_until) {
            vector_push(&set->tops, position);
            covered_until = retention_end(retention, position);
        }
    }
    sum_up(retention, &subtrees, set);
    correct_own_row(retention, set);
    vector_free(&subtrees);
    free(survivors);
    return true;
}

void retained_set_free(struct retained_set *set)
{
    vector_free(&set->tops);
    vector_free(&set->joint);
    vector_free(&set->classes);
}

preorder_list retained_set_ranking(const struct retention *retention,
                                   const struct retained_set *set, bool with_descendants)
{
    preorder_list positions = {0};
    VECTOR_EACH(top, &set->tops)
        for (preorder_t position = *top;
             position < (with_descendants ? retention_end(retention, *top) : *top + 1); position++)
            vector_push(&positions, position);
    retention_sort(retention, &positions);
    return positions;
}
