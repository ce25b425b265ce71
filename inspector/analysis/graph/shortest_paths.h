// What a breadth-first search has found, and the search backwards from one node. The one from the
// roots is in blame/ownership.h.
#ifndef INSPECTOR_ANALYSIS_GRAPH_SHORTEST_PATHS_H
#define INSPECTOR_ANALYSIS_GRAPH_SHORTEST_PATHS_H

#include "inspector/analysis/graph/digraph.h"

enum {
    WAY_START = 1,
    WAY_EDGE = 2
};

struct shortest_paths {
    node_t node_count, reached;
    node_t *order;  // the nodes reached, each after the one that it was reached from
    uint32_t *ways; // by node: 0 if not reached, WAY_START, or WAY_EDGE + the edge that reached it
    uint64_t *is_reached; // a bit for each node, which stays in the cache where `ways` would not
};

// The edges into each node.
struct inverse {
    node_t node_count;
    edge_t edge_count;
    edge_t *first; // by node, and one more
    struct incoming {
        node_t source;
        edge_t edge;
    } * edges;
};

struct shortest_paths *shortest_paths_create(node_t node_count, struct error *error);
// Shortest paths to `target`. A node's edge is the first step from it.
struct shortest_paths *shortest_paths_towards(const struct inverse *inverse, node_t target,
                                              struct error *error);
void shortest_paths_destroy(struct shortest_paths *shortest_paths);

static inline bool shortest_paths_reach(const struct shortest_paths *shortest_paths, node_t node)
{
    return node_is_among(shortest_paths->is_reached, node);
}

// False if the node was reached before. Otherwise the caller must set its way.
static inline bool shortest_paths_claim(struct shortest_paths *shortest_paths, node_t node)
{
    if (shortest_paths_reach(shortest_paths, node))
        return false;
    shortest_paths->is_reached[node / 64] |= UINT64_C(1) << (node % 64);
    shortest_paths->order[shortest_paths->reached++] = node;
    return true;
}

static inline void shortest_paths_add(struct shortest_paths *shortest_paths, node_t node,
                                      uint32_t way)
{
    if (shortest_paths_claim(shortest_paths, node))
        shortest_paths->ways[node] = way;
}

// NO_EDGE for a start, or a node that was not reached.
static inline edge_t shortest_paths_edge(const struct shortest_paths *shortest_paths, node_t node)
{
    return shortest_paths->ways[node] < WAY_EDGE ? NO_EDGE : shortest_paths->ways[node] - WAY_EDGE;
}

// In a search from the roots, the node that this one was reached from; NO_NODE if it has no edge.
static inline node_t shortest_paths_parent(const struct shortest_paths *shortest_paths,
                                           const struct digraph *graph, node_t node)
{
    edge_t edge = shortest_paths_edge(shortest_paths, node);
    return edge == NO_EDGE ? NO_NODE : digraph_source(graph, edge);
}

struct inverse *inverse_build(const struct digraph *graph, struct error *error);
void inverse_destroy(struct inverse *inverse);

#endif
