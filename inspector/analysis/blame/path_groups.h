// Why a class is alive: its objects, counted by the shape of their paths. See path_tree.h.
#ifndef INSPECTOR_ANALYSIS_BLAME_PATH_GROUPS_H
#define INSPECTOR_ANALYSIS_BLAME_PATH_GROUPS_H

#include "inspector/analysis/blame/path_tree.h"

struct path_group {
    struct tally tally;
    uint64_t chained; // how many lie beyond the first link of a chain, if most do; otherwise 0
    node_t example;   // the nearest to its root; of the chained ones, if there are any
    bool is_from_stack;
    int64_t gain; // 0, unless the caller knows how the group has grown
};

struct path_groups {
    const struct shortest_paths *paths;
    VECTOR(struct path_group) groups; // the most bytes first, but small ones from stacks last
    struct tally live, unreachable;
};

// Release with vector_free(&path_groups->groups).
bool path_groups_find(const struct graph *graph, const struct shortest_paths *paths,
                      struct class_pattern pattern, struct path_groups *path_groups,
                      struct error *error);

// Sorts the groups again, the highest `gain` first.
void path_groups_sort(struct path_groups *path_groups);

struct path_group path_group_of_shape(const struct path_shape *shape);

#endif
