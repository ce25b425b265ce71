// A depth-first search waits for each cache miss in turn. Going breadth first through what it will
// meet next lets them overlap, and changes nothing.
#ifndef INSPECTOR_ANALYSIS_GRAPH_LOOK_AHEAD_H
#define INSPECTOR_ANALYSIS_GRAPH_LOOK_AHEAD_H

#include "inspector/analysis/graph/shared_nodes.h"

enum {
    EDGES_AHEAD = 64
};

// Under EDGES_AHEAD edges from `first` on. `visits` is by a shared node's number, and 0 for one
// that the search has not met.
void look_ahead(const struct digraph *graph, const struct shared_nodes *shared,
                const uint32_t *visits, edge_t first);

#endif
