#include "inspector/analysis/growth.h"

static uint32_t root_of(const void *context, node_t node)
{
    const uint32_t *numbers = context;
    return numbers[node] ? numbers[node] - 1 : NO_GROUP;
}

static void spread_root_numbers(const struct graph *graph, const struct forest *forest,
                                struct name_set *names, uint32_t *numbers)
{
    const struct digraph *shape = &graph->shape;
    for (node_t i = 0; i < forest->reached; i++) {
        node_t node = forest->order[i];
        if (!numbers[node])
            numbers[node] = 1 + name_set_add(names, graph_holder(graph, node, NULL)->name);
        for (edge_t edge = shape->first_edge[node]; edge < shape->first_edge[node + 1]; edge++)
            if (forest_edge(forest, shape->targets[edge]) == edge)
                numbers[shape->targets[edge]] = numbers[node];
    }
}

static bool tally_by_root(struct inspection *inspection, class_tally_list *roots,
                          struct error *error)
{
    const struct forest *forest = inspection_forest(inspection, error);
    uint32_t *numbers = forest ? pages_new(forest->node_count, sizeof *numbers, error) : NULL;
    if (!numbers)
        return false;
    struct name_set names = {0};
    spread_root_numbers(inspection->graph, forest, &names, numbers);
    tally_list tallies;
    bool succeeded = graph_tally(inspection->graph, root_of, numbers, names.count, &tallies, error);
    for (size_t i = 0; i < tallies.count; i++)
        vector_push(roots, (struct class_tally){names.names[i], tallies.items[i]});
    vector_free(&tallies);
    name_set_free(&names);
    pages_free(numbers, forest->node_count, sizeof *numbers);
    return succeeded;
}

static int compare_growth(const void *a, const void *b)
{
    int64_t left = growth_in_bytes(a), right = growth_in_bytes(b);
    if (left != right)
        return left > right ? -1 : 1;
    return strcmp(((const struct growth *)a)->name, ((const struct growth *)b)->name);
}

// Frees both lists.
static growth_list subtract(class_tally_list *before, class_tally_list *after)
{
    growth_list all = {0}, changed = {0};
    struct name_set names = {0};
    VECTOR_EACH(entry, before) {
        name_set_add(&names, entry->name);
        vector_push(&all, (struct growth){.name = entry->name, .before = entry->tally});
    }
    VECTOR_EACH(entry, after) {
        size_t index = name_set_add(&names, entry->name);
        if (index >= all.count)
            vector_push(&all, (struct growth){.name = entry->name, .after = entry->tally});
        else
            all.items[index].after = entry->tally;
    }
    VECTOR_EACH(growth, &all)
        if (growth_in_count(growth) || growth_in_bytes(growth))
            vector_push(&changed, *growth);
    vector_sort(&changed, compare_growth);
    name_set_free(&names);
    vector_free(&all);
    vector_free(before);
    vector_free(after);
    return changed;
}

bool growth_by_class(struct inspection *before, struct inspection *after, bool only_live,
                     growth_list *growth, struct error *error)
{
    class_tally_list earlier = {0}, later = {0};
    bool succeeded = inspection_classes(before, only_live, &earlier, error) &&
                     inspection_classes(after, only_live, &later, error);
    *growth = subtract(&earlier, &later);
    return succeeded;
}

bool growth_by_root(struct inspection *before, struct inspection *after, growth_list *growth,
                    struct error *error)
{
    class_tally_list earlier = {0}, later = {0};
    bool succeeded = tally_by_root(before, &earlier, error) && tally_by_root(after, &later, error);
    *growth = subtract(&earlier, &later);
    return succeeded;
}
