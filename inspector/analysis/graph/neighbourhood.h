// The objects around one object: what it points to, what points to it, and its path from a root.
#ifndef INSPECTOR_ANALYSIS_GRAPH_NEIGHBOURHOOD_H
#define INSPECTOR_ANALYSIS_GRAPH_NEIGHBOURHOOD_H

#include "inspector/analysis/graph/paths.h"

struct neighbour_link {
    size_t from, to; // in `nodes`
    edge_t edge;
};

struct neighbourhood {
    const struct graph *graph;
    VECTOR(node_t) nodes; // the centre first
    // Of many references from one object to another, only the first. By source.
    VECTOR(struct neighbour_link) links;
    struct map numbers; // by node, 1 + the index in `nodes`
    size_t most, left_out;
};

// Goes `depth` steps each way from the target of `towards`, and stops at about `most` objects.
struct neighbourhood neighbourhood_find(const struct graph *graph, const struct inverse *inverse,
                                        const struct shortest_paths *towards, size_t depth,
                                        size_t most);
void neighbourhood_free(struct neighbourhood *area);

#endif
