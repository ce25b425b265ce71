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

// __builtin_popcountll is a call into a library on processors that may lack the instruction.
static inline unsigned count_bits(uint64_t bits)
{
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >>
           56;
}

struct digraph {
    node_t node_count;
    struct packed first_edge; // by node, and one more, which ends the last
    node_t *targets;          // by edge
    VECTOR(node_t) roots;     // may repeat
    size_t named_roots;       // how many come before the stack slots and registers
};

// A node's edges end where those of the next begin. `node` may be the count of nodes.
static inline edge_t digraph_first_edge(const struct digraph *graph, node_t node)
{
    return packed_at(&graph->first_edge, node);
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

static inline node_t digraph_source(const struct digraph *graph, edge_t edge)
{
    return packed_last_at_most(&graph->first_edge, graph->node_count, edge);
}

#endif
