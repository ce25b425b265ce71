#include "inspector/analysis/graph/survivors.h"

#include "support/parallel.h"

struct marking {
    const struct graph *graph;
    const bool *is_removed; // may be NULL
    uint64_t *marks;
    node_t *stack;
    size_t depth;
    // The ephemerons that wait for a node form a list. Each link is 1 + an index.
    uint64_t *awaited;
    struct map first_waiting;
    uint32_t *next_waiting;
};

static inline void set_bit(uint64_t *bits, node_t node)
{
    bits[node / 64] |= UINT64_C(1) << (node % 64);
}

static inline void mark(struct marking *marking, node_t node)
{
    if (node_survives(marking->marks, node) ||
        (marking->is_removed && marking->is_removed[graph_type_index(marking->graph, node)]))
        return;
    set_bit(marking->marks, node);
    marking->stack[marking->depth++] = node;
}

// Each entry waits for its table and then for its key, so it is looked at three times at most.
static void advance(struct marking *marking, size_t index)
{
    const struct ephemeron *entry = &marking->graph->ephemerons.items[index];
    node_t awaited = node_survives(marking->marks, entry->table) ? entry->key : entry->table;
    if (node_survives(marking->marks, awaited)) {
        mark(marking, entry->value);
        return;
    }
    uint64_t *first = map_at(&marking->first_waiting, awaited);
    marking->next_waiting[index] = (uint32_t)*first;
    *first = index + 1;
    set_bit(marking->awaited, awaited);
}

static void follow(struct marking *marking, node_t node)
{
    const struct graph *graph = marking->graph;
    edge_t first = digraph_first_edge(&graph->digraph, node),
           end = digraph_first_edge(&graph->digraph, node + 1);
    // A key's edges to its values come last, and count only if their tables survive too.
    while (graph->ephemerons.count && end > first && graph_slot(graph, end - 1) == SLOT_EPHEMERON)
        end--;
    for (edge_t edge = first; edge < end; edge++)
        mark(marking, graph->digraph.targets[edge]);
    if (!(marking->awaited[node / 64] >> (node % 64) & 1))
        return;
    for (uint64_t next = *map_at(&marking->first_waiting, node); next;) {
        size_t index = next - 1;
        next = marking->next_waiting[index];
        advance(marking, index);
    }
}

static uint64_t *mark_from_roots(const struct graph *graph, size_t root_count,
                                 const bool *is_removed, struct error *error)
{
    const struct digraph *digraph = &graph->digraph;
    struct marking marking = {graph, is_removed,
                              .stack = pages_new(digraph->node_count, sizeof(node_t), error)};
    if (!marking.stack)
        return NULL;
    marking.marks = memory_new(digraph->node_count / 64 + 1, sizeof *marking.marks);
    marking.awaited = memory_new(digraph->node_count / 64 + 1, sizeof *marking.awaited);
    marking.next_waiting = memory_new(graph->ephemerons.count, sizeof *marking.next_waiting);
    for (size_t i = 0; i < root_count; i++)
        mark(&marking, digraph->roots.items[i]);
    for (size_t i = 0; i < graph->ephemerons.count; i++)
        advance(&marking, i);
    progress_begin("tracing from the roots", digraph->node_count);
    bool goes_on = true;
    for (size_t steps = 1; goes_on && marking.depth; steps++) {
        follow(&marking, marking.stack[--marking.depth]);
        goes_on = steps % PROGRESS_STEP || progress_advance(PROGRESS_STEP, error);
    }
    progress_end();
    pages_free(marking.stack, digraph->node_count, sizeof(node_t));
    free(marking.awaited);
    free(marking.next_waiting);
    map_free(&marking.first_waiting);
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
