// What would stay alive without some of the roots, or without the objects of some classes.
#ifndef INSPECTOR_ANALYSIS_GRAPH_SURVIVORS_H
#define INSPECTOR_ANALYSIS_GRAPH_SURVIVORS_H

#include "inspector/analysis/graph/graph.h"

// Each returns a bit for each node, which the caller frees, or NULL. `is_removed` is by type, and
// may be NULL.
uint64_t *survivors_without_stacks(const struct graph *graph, struct error *error);
uint64_t *survivors_without_types(const struct graph *graph, const bool *is_removed,
                                  struct error *error);

// For a graph that has ephemerons, and no edges for them yet. It ends as soon as it has found all
// their tables, so it tells only of those.
uint64_t *survivors_among_tables(const struct graph *graph, struct error *error);

#endif
