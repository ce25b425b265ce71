// Looks up, on every core, where the nodes that wait in a breadth-first search lead. One core then
// takes these offers in order, so the search is the same however many there are.
#ifndef INSPECTOR_ANALYSIS_GRAPH_FRONTIER_H
#define INSPECTOR_ANALYSIS_GRAPH_FRONTIER_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/graph/shortest_paths.h"

enum {
    FRONTIER_PART = 8 * NODE_BATCH
};

// For shortest_paths_add. If `way` is 0, `node` is instead the place in the search's order of one
// that is left to the search: it is special, or it has many edges.
struct offer {
    node_t node;
    uint32_t way;
};

struct frontier {
    const struct graph *graph;
    const struct shortest_paths *paths;
    const uint64_t *special; // a bit for each node
    struct range places;
    size_t part_count;
    VECTOR(struct offer) parts[PROGRESS_STEP / FRONTIER_PART];
};

struct frontier *frontier_create(const struct graph *graph, const struct shortest_paths *paths,
                                 const uint64_t *special);
void frontier_destroy(struct frontier *frontier);

// Lists the offers of at most PROGRESS_STEP places in the search's order.
void frontier_list(struct frontier *frontier, struct range places);
// Sets the ways of the offers that are left in the parts.
void frontier_set_ways(struct frontier *frontier);

#endif
