// digraph_source for a loop over many edges: a sample of the answers leaves little to search.
#ifndef INSPECTOR_ANALYSIS_GRAPH_EDGE_SOURCES_H
#define INSPECTOR_ANALYSIS_GRAPH_EDGE_SOURCES_H

#include "inspector/analysis/graph/digraph.h"

enum {
    EDGES_PER_SAMPLE = 16
};

struct edge_sources {
    struct packed first_edge;
    node_t *samples; // the source of every EDGES_PER_SAMPLE-th edge, and then the last node
};

// False if cancelled. Release `samples` with free() either way.
bool edge_sources_init(struct edge_sources *sources, const struct digraph *graph,
                       struct error *error);

static inline node_t edge_source(const struct edge_sources *sources, edge_t edge)
{
    node_t source = sources->samples[edge / EDGES_PER_SAMPLE];
    for (node_t count = sources->samples[edge / EDGES_PER_SAMPLE + 1] - source + 1; count > 1;) {
        node_t half = count / 2;
        source += packed_at(&sources->first_edge, source + half) <= edge ? half : 0;
        count -= half;
    }
    return source;
}

#endif
