// A directed graph with roots: all that the algorithms on it need to know of the heap.
#ifndef INSPECTOR_ANALYSIS_GRAPH_DIGRAPH_H
#define INSPECTOR_ANALYSIS_GRAPH_DIGRAPH_H

#include "support/sort.h"

typedef uint32_t node_t;
typedef uint32_t edge_t;
#define NO_NODE UINT32_MAX
#define NO_EDGE UINT32_MAX

// A long loop looks up to see whether it was cancelled once in this many steps.
enum {
    PROGRESS_STEP = 1 << 16
};

struct digraph {
    node_t node_count;
    edge_t *first_edge;   // by node, and one more, which ends the last
    node_t *targets;      // by edge
    VECTOR(node_t) roots; // may repeat
    size_t named_roots;   // how many come before the stack slots and registers
};

// A node's edges end where those of the next begin. `node` may be the count of nodes.
static inline edge_t digraph_first_edge(const struct digraph *graph, node_t node)
{
    return graph->first_edge[node];
}

// NOLINTBEGIN(bugprone-macro-parentheses): a name that is declared cannot be parenthesised
#define EDGE_EACH(edge, graph, node)                                                               \
    for (edge_t edge = digraph_first_edge(graph, node),                                            \
                edge##_end = digraph_first_edge(graph, (node) + 1);                                \
         edge < edge##_end; edge++)
// NOLINTEND(bugprone-macro-parentheses)

static inline edge_t digraph_edge_count(const struct digraph *graph)
{
    return graph->first_edge[graph->node_count];
}

static inline node_t digraph_source(const struct digraph *graph, edge_t edge)
{
    return last_at_most(graph->first_edge, graph->node_count, sizeof edge, edge);
}

#endif
