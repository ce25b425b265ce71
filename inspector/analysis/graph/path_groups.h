// Why a class is alive: the shortest paths to its objects, merged by shape.
//
// A shape is a root's name and the fields and classes after it. Going round a loop of classes
// does not change it, so all the nodes of a list or a tree share one.
#ifndef INSPECTOR_ANALYSIS_GRAPH_PATH_GROUPS_H
#define INSPECTOR_ANALYSIS_GRAPH_PATH_GROUPS_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/graph/shortest_paths.h"

struct path_group {
    struct tally tally;
    node_t example; // the nearest to its root
    bool is_from_stack;
};

struct path_groups {
    VECTOR(struct path_group) groups; // named roots before stack slots, then the most objects
    struct tally unreachable;
};

// Release with vector_free(&shapes->groups).
bool path_groups_find(const struct graph *graph, const struct shortest_paths *shortest_paths,
                      const char *pattern, struct path_groups *path_groups, struct error *error);

#endif
