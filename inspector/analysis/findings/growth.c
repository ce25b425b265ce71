#include "inspector/analysis/findings/growth.h"

static uint32_t root_of(const void *context, node_t node)
{
    const uint32_t *numbers = context;
    return numbers[node] ? numbers[node] - 1 : NO_GROUP;
}

// Gives `number` to all that `root` reaches and that has none yet. `stack` has room for every node.
static void claim(const struct digraph *digraph, node_t root, uint32_t number, uint32_t *numbers,
                  node_t *stack)
{
    size_t depth = 0;
    numbers[stack[depth++] = root] = number;
    while (depth) {
        node_t node = stack[--depth];
        for (edge_t edge = digraph->first_edge[node]; edge < digraph->first_edge[node + 1]; edge++)
            if (!numbers[digraph->targets[edge]])
                numbers[stack[depth++] = digraph->targets[edge]] = number;
    }
}

static bool tally_claims(const struct graph *graph, uint32_t *numbers, node_t *stack,
                         class_tally_list *roots, struct error *error)
{
    struct name_set names = {0};
    for (size_t i = 0; i < graph->digraph.roots.count; i++) {
        node_t root = graph->digraph.roots.items[i];
        if (!numbers[root])
            claim(&graph->digraph, root, 1 + name_set_add(&names, graph_root_name(graph, i)),
                  numbers, stack);
    }
    tally_list tallies;
    bool succeeded = graph_tally(graph, root_of, numbers, names.count, &tallies, error);
    for (size_t i = 0; succeeded && i < names.count; i++)
        vector_push(roots, (struct class_tally){names.names[i], tallies.items[i]});
    vector_free(&tallies);
    name_set_free(&names);
    return succeeded;
}

static bool tally_by_root(struct inspection *inspection, class_tally_list *roots,
                          struct error *error)
{
    const struct graph *graph = inspection_graph(inspection, error);
    if (!graph)
        return false;
    size_t count = graph->digraph.node_count;
    uint32_t *numbers = pages_new(count, sizeof *numbers, error);
    node_t *stack = pages_new(count, sizeof *stack, error);
    bool succeeded = numbers && stack && tally_claims(graph, numbers, stack, roots, error);
    pages_free(numbers, count, sizeof *numbers);
    pages_free(stack, count, sizeof *stack);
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
