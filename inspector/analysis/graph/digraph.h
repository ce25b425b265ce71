// A directed graph with roots: all that the algorithms on it need to know of the heap.
#ifndef INSPECTOR_ANALYSIS_GRAPH_DIGRAPH_H
#define INSPECTOR_ANALYSIS_GRAPH_DIGRAPH_H

#include "inspector/analysis/graph/packed.h"
#include "support/sort.h"

typedef uint32_t node_t;
typedef uint32_t edge_t;
#define NO_NODE UINT32_MAX
#define NO_EDGE UINT32_MAX

// A long loop looks up to see whether it was cancelled once in this many steps.
enum {
    PROGRESS_STEP = 1 << 16
};

// Work on all the nodes, edges or positions is handed to the cores in pieces of that many.
static inline size_t piece_count(size_t count)
{
    return (count + PROGRESS_STEP - 1) / PROGRESS_STEP;
}

static inline struct range piece_range(size_t piece, size_t count)
{
    return (struct range){piece * PROGRESS_STEP, min_u64((piece + 1) * PROGRESS_STEP, count)};
}

// `bits` has one for each node.
static inline bool node_is_among(const uint64_t *bits, node_t node)
{
    return bits[node / 64] >> (node % 64) & 1;
}

// Neighbours in a list mostly change one word and would wait for each other, so it is gone through
// in this many places at once.
enum {
    STRANDS = 4
};

static inline void nodes_add(uint64_t *bits, const node_t *nodes, size_t count)
{
    size_t apart = count / STRANDS;
    for (size_t i = 0; i < apart; i++)
#pragma GCC unroll 4
        for (size_t strand = 0; strand < STRANDS; strand++)
            bits[nodes[i + strand * apart] / 64] |= UINT64_C(1) << (nodes[i + strand * apart] % 64);
    for (size_t i = STRANDS * apart; i < count; i++)
        bits[nodes[i] / 64] |= UINT64_C(1) << (nodes[i] % 64);
}

struct digraph {
    node_t node_count;
    struct packed first_edge; // by node, and one more, which ends the last
    node_t *targets;          // by edge
    struct packed *sources;   // by edge; empty until digraph_list_sources
    VECTOR(node_t) roots;     // may repeat
    size_t named_roots;       // how many come before the stack slots and registers
    bool is_scattered;        // a search is likely to spend its time waiting for memory
};

// Whether prefetching for these nodes is likely to pay.
static inline bool nodes_are_scattered(const struct digraph *graph, const node_t *nodes,
                                       size_t count)
{
    return graph->is_scattered && packed_are_scattered(nodes, count);
}

// A node's edges end where those of the next begin. `node` may be the count of nodes.
static inline edge_t digraph_first_edge(const struct digraph *graph, node_t node)
{
    return packed_at(&graph->first_edge, node);
}

struct edges {
    edge_t first, end;
};

// Both ends at once, for the hottest loops.
static inline struct edges digraph_edges(const struct digraph *graph, node_t node)
{
    struct packed_group group = graph->first_edge.groups[node / PACKED_GROUP];
    size_t place = node % PACKED_GROUP;
    if (__builtin_expect(place == PACKED_GROUP - 1, 0))
        return (struct edges){packed_in_group(group, place), digraph_first_edge(graph, node + 1)};
    if (!group.width)
        return (struct edges){group.base, group.base};
    return (struct edges){packed_in_group(group, place), packed_in_group(group, place + 1)};
}

enum {
    NODE_BATCH = 512
};

struct batched_node {
    uint32_t place; // among the nodes that were given
    struct edges edges;
};

// Lists those of at most NODE_BATCH nodes that have edges, and returns their number. In a scattered
// heap each is a few cache misses, which overlap here.
static inline size_t digraph_batch(const struct digraph *graph, const node_t *nodes, size_t count,
                                   struct batched_node batch[NODE_BATCH])
{
    if (nodes_are_scattered(graph, nodes, count))
        packed_prefetch(&graph->first_edge, nodes, count);
    size_t listed = 0;
    for (size_t place = 0; place < count; place++) {
        struct edges edges = digraph_edges(graph, nodes[place]);
        __builtin_prefetch(&graph->targets[edges.first]);
        batch[listed] = (struct batched_node){place, edges};
        listed += edges.first < edges.end;
    }
    return listed;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a name that is declared cannot be parenthesised
#define EDGE_EACH(edge, graph, node)                                                               \
    for (edge_t edge = digraph_first_edge(graph, node),                                            \
                edge##_end = digraph_first_edge(graph, (node) + 1);                                \
         edge < edge##_end; edge++)
// NOLINTEND(bugprone-macro-parentheses)

static inline edge_t digraph_edge_count(const struct digraph *graph)
{
    return digraph_first_edge(graph, graph->node_count);
}

// Sets `is_scattered`.
void digraph_judge_scatter(struct digraph *graph);

// Before a loop that asks for the sources of many edges, which then need no search.
bool digraph_list_sources(const struct digraph *graph, struct error *error);

static inline node_t digraph_source(const struct digraph *graph, edge_t edge)
{
    if (graph->sources->groups)
        return packed_at(graph->sources, edge);
    return packed_last_at_most(&graph->first_edge, graph->node_count, edge);
}

#endif
