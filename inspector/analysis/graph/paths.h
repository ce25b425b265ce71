// Why an object is alive: paths to it from the roots.
#ifndef INSPECTOR_ANALYSIS_GRAPH_PATHS_H
#define INSPECTOR_ANALYSIS_GRAPH_PATHS_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/graph/shortest_paths.h"

struct step {
    node_t node;
    edge_t edge; // that leads here from the step before; NO_EDGE for the first
};

typedef VECTOR(struct step) step_list;

// Release with vector_free(&path.steps).
struct path {
    const struct resolved_root *root;
    step_list steps;
};

static inline struct heap_type *path_type(const struct graph *graph, const struct path *path,
                                          size_t step)
{
    return graph_type(graph, path->steps.items[step].node);
}

// Whether a word that is no declared reference leads to this step.
bool path_is_conservative_at(const struct graph *graph, const struct path *path, size_t step);
// The first such step, or the number of steps if there is none.
size_t path_conservative_step(const struct graph *graph, const struct path *path);
// Whether it begins at a word of a thread that points past the start of its object. The larger an
// object is, the likelier that some number on a stack does.
bool path_begins_inside(const struct path *path);

// The path that the search from the roots found to a reachable node.
struct path path_from_roots(const struct graph *graph, const struct shortest_paths *shortest_paths,
                            node_t node);
// The path that shortest_paths_towards found from a root.
struct path path_from_root(const struct graph *graph, const struct shortest_paths *towards,
                           const struct resolved_root *root);

// A root that reaches the target of `towards`, standing for `roots` of the same name.
struct route {
    const struct resolved_root *root;
    uint64_t roots;
    uint32_t distance;
};

typedef VECTOR(struct route) route_list;

// The nearest root of each name: named ones before stack slots, then the nearest first.
// Only some of them if the user cancels.
route_list routes_find(const struct graph *graph, const struct shortest_paths *towards);

// Steps that go round the same `period` classes, or a single step if `count` is 1.
struct stretch {
    size_t first, count, period;
};

// The stretch that starts at step `first`. The path's last step always stands alone.
struct stretch path_stretch(const struct graph *graph, const struct path *path, size_t first);

#endif
