// Reading an owner's path as a person would: which field holds the cluster, and the kind of leak.
#ifndef INSPECTOR_ANALYSIS_BLAME_BLAME_H
#define INSPECTOR_ANALYSIS_BLAME_BLAME_H

#include "inspector/analysis/blame/path_tree.h"
#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/graph/paths.h"

// Release with vector_free(&blame.path.steps).
struct blame {
    struct path path;
    size_t holder_step; // the field that leads to this step is the one to fix; at 0, the root is
    enum leak_pattern pattern;
};

typedef VECTOR(struct blame) blame_list;

// Takes `path`. `items_step` is its first step that stands for many objects; it may be one past the
// end, if they lie in the last.
struct blame blame_path(const struct graph *graph, struct path path, size_t items_step);
// The same, where the first step whose shape has `least_count` objects is taken for the items.
struct blame blame_path_in_tree(const struct path_tree *tree, struct path path,
                                uint64_t least_count);

// Whether a few fields lead from a static to the holder, so that C# could name it.
bool blame_is_expression(const struct graph *graph, const struct blame *blame);
bool blame_has_same_holder(const struct graph *graph, const struct blame *a, const struct blame *b);
// A field by its declaring class: "Shop.Audit.entries". The caller frees it.
char *edge_holder_name(const struct graph *graph, node_t source, edge_t edge);
// The same for the field to fix, or else the root's name.
char *blame_holder_name(const struct graph *graph, const struct blame *blame);
struct blame blame_copy(const struct blame *blame);
void blame_list_free(blame_list *blames);

// NULL for PATTERN_UNKNOWN.
const char *leak_pattern_name(enum leak_pattern pattern);

#endif
