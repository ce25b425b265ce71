#include "inspector/analysis/graph/survivors.h"

#include "support/parallel.h"

struct marking {
    const struct graph *graph;
    const uint64_t *removed; // a bit for each node; may be NULL
    bool ends_with_tables, has_value_edges;
    uint64_t *marks;
    node_t *queue;
    size_t queued;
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
    if (node_is_among(marking->marks, node) ||
        (marking->removed && node_is_among(marking->removed, node)))
        return;
    set_bit(marking->marks, node);
    marking->queue[marking->queued++] = node;
}

// Each entry waits for its table and then for its key, so it is looked at three times at most.
static void advance(struct marking *marking, size_t index)
{
    const struct ephemeron *entry = &marking->graph->ephemerons.items[index];
    node_t awaited = node_is_among(marking->marks, entry->table) ? entry->key : entry->table;
    if (node_is_among(marking->marks, awaited)) {
        mark(marking, entry->value);
        return;
    }
    uint64_t *first = map_at(&marking->first_waiting, awaited);
    marking->next_waiting[index] = (uint32_t)*first;
    *first = index + 1;
    set_bit(marking->awaited, awaited);
}

static inline void follow(struct marking *marking, struct edges edges)
{
    const struct graph *graph = marking->graph;
    // A key's edges to its values come last, and count only if their tables survive too.
    while (marking->has_value_edges && edges.end > edges.first &&
           graph_slot(graph, edges.end - 1) == SLOT_EPHEMERON)
        edges.end--;
    for (edge_t edge = edges.first; edge < edges.end; edge++)
        mark(marking, graph->digraph.targets[edge]);
}

static void wake_waiting(struct marking *marking, node_t node)
{
    for (uint64_t next = *map_at(&marking->first_waiting, node); next;) {
        size_t index = next - 1;
        next = marking->next_waiting[index];
        advance(marking, index);
    }
}

// Breadth first, since weak tables are seldom far from a root.
static bool spread(struct marking *marking, struct error *error)
{
    const struct graph *graph = marking->graph;
    const ephemeron_list *entries = &graph->ephemerons;
    size_t settled = 0; // entries whose tables are marked
    for (size_t next = 0, reported = 0; next < marking->queued;) {
        struct batched_node batch[NODE_BATCH];
        size_t count = min_u64(marking->queued - next, NODE_BATCH);
        for (size_t i = 0,
                    listed = digraph_batch(&graph->digraph, marking->queue + next, count, batch);
             i < listed; i++)
            follow(marking, batch[i].edges);
        for (size_t end = next + count; next < end; next++)
            if (entries->count && node_is_among(marking->awaited, marking->queue[next]))
                wake_waiting(marking, marking->queue[next]);
        while (marking->ends_with_tables &&
               node_is_among(marking->marks, entries->items[settled].table))
            if (++settled == entries->count)
                return true;
        if (next - reported >= PROGRESS_STEP) {
            if (!progress_advance(next - reported, error))
                return false;
            reported = next;
        }
    }
    return true;
}

static uint64_t *mark_from_roots(struct marking marking, size_t root_count, struct error *error)
{
    const struct graph *graph = marking.graph;
    const struct digraph *digraph = &graph->digraph;
    marking.queue = pages_new(digraph->node_count, sizeof(node_t), error);
    if (!marking.queue)
        return NULL;
    marking.has_value_edges = graph->ephemerons.count && !marking.ends_with_tables;
    marking.marks = memory_new(digraph->node_count / 64 + 1, sizeof *marking.marks);
    marking.awaited = memory_new(digraph->node_count / 64 + 1, sizeof *marking.awaited);
    marking.next_waiting = memory_new(graph->ephemerons.count, sizeof *marking.next_waiting);
    for (size_t i = 0; i < root_count; i++)
        mark(&marking, digraph->roots.items[i]);
    for (size_t i = 0; i < graph->ephemerons.count; i++)
        advance(&marking, i);
    progress_begin("tracing from the roots", digraph->node_count);
    bool succeeded = spread(&marking, error);
    progress_end();
    free(marking.queue);
    free(marking.awaited);
    free(marking.next_waiting);
    map_free(&marking.first_waiting);
    if (succeeded)
        return marking.marks;
    free(marking.marks);
    return NULL;
}

uint64_t *survivors_without_stacks(const struct graph *graph, struct error *error)
{
    return mark_from_roots((struct marking){.graph = graph}, graph->digraph.named_roots, error);
}

uint64_t *survivors_without_types(const struct graph *graph, const bool *is_removed,
                                  struct error *error)
{
    uint64_t *removed = is_removed ? graph_nodes_of_types(graph, is_removed) : NULL;
    uint64_t *marks = mark_from_roots((struct marking){graph, .removed = removed},
                                      graph->digraph.roots.count, error);
    free(removed);
    return marks;
}

uint64_t *survivors_among_tables(const struct graph *graph, struct error *error)
{
    return mark_from_roots((struct marking){graph, .ends_with_tables = true},
                           graph->digraph.roots.count, error);
}
