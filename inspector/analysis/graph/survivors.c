#include "inspector/analysis/graph/survivors.h"

#include "support/parallel.h"

struct marking {
    const uint32_t *types;
    const bool *is_removed; // may be NULL
    uint64_t *marks;
    node_t *stack;
    size_t depth;
};

static inline void mark(struct marking *marking, node_t node)
{
    if (node_survives(marking->marks, node) ||
        (marking->is_removed && marking->is_removed[marking->types[node]]))
        return;
    marking->marks[node / 64] |= UINT64_C(1) << (node % 64);
    marking->stack[marking->depth++] = node;
}

static uint64_t *mark_from_roots(const struct graph *graph, size_t root_count,
                                 const bool *is_removed, struct error *error)
{
    const struct digraph *digraph = &graph->digraph;
    struct marking marking = {graph->types, is_removed,
                              .stack = pages_new(digraph->node_count, sizeof(node_t), error)};
    if (!marking.stack)
        return NULL;
    marking.marks = memory_new(digraph->node_count / 64 + 1, sizeof *marking.marks);
    for (size_t i = 0; i < root_count; i++)
        mark(&marking, digraph->roots.items[i]);
    progress_begin("tracing from the roots", digraph->node_count);
    bool goes_on = true;
    for (size_t steps = 1; goes_on && marking.depth; steps++) {
        node_t node = marking.stack[--marking.depth];
        for (edge_t edge = digraph->first_edge[node], end = digraph->first_edge[node + 1];
             edge < end; edge++)
            mark(&marking, digraph->targets[edge]);
        goes_on = steps % PROGRESS_STEP || progress_advance(PROGRESS_STEP, error);
    }
    progress_end();
    pages_free(marking.stack, digraph->node_count, sizeof(node_t));
    if (goes_on)
        return marking.marks;
    free(marking.marks);
    return NULL;
}

uint64_t *survivors_without_stacks(const struct graph *graph, struct error *error)
{
    return mark_from_roots(graph, graph->digraph.named_roots, NULL, error);
}

uint64_t *survivors_without_types(const struct graph *graph, const bool *is_removed,
                                  struct error *error)
{
    return mark_from_roots(graph, graph->digraph.roots.count, is_removed, error);
}
