// The paths to many objects, merged by shape.
//
// A shape is a root's name and the fields and classes after it. Array indices do not count, and
// neither does going round a loop of classes, so all the links of a list or a tree share one shape.
#ifndef INSPECTOR_ANALYSIS_BLAME_PATH_TREE_H
#define INSPECTOR_ANALYSIS_BLAME_PATH_TREE_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/graph/shortest_paths.h"

enum {
    NO_SHAPE = 0,
    FIRST_SHAPE = 1
};

// A node's mark is MARK_STEP times the number of its shape, plus these.
enum {
    MARK_CHAINED = 1,      // its path goes round a loop
    MARK_HAS_ELEMENTS = 2, // spares the steps from most nodes a look at their type
    MARK_STEP = 4,
};

struct path_shape {
    uint32_t parent, class_index;
    uint32_t root_name; // in the tree's `root_names`
    bool is_from_stack;
    int32_t thread; // of a stack root, if the selection parts threads; otherwise NO_THREAD

    node_t nearest;         // the first of its objects that the search reached
    node_t nearest_chained; // the same, of the selected ones whose path goes round a loop
    struct tally tally;     // of the objects selected by type
    uint64_t chained;       // how many of those go round a loop
    uint64_t count;         // of all its objects on the paths; 0 if the selection is of some types
};

// Whose paths are merged: every object's, those of some types, or those of some reachable nodes.
struct path_selection {
    bool takes_all;
    const bool *types;
    const node_t *nodes;
    size_t node_count;
    bool parts_threads; // of `nodes`: stack roots of two threads differ even if their names do not
};

struct path_tree {
    const struct graph *graph;
    const struct shortest_paths *paths;
    // In the order that the search met them. NO_SHAPE has the tally of the unreachable objects.
    VECTOR(struct path_shape) shapes;
    struct name_set root_names;

    // Cores number the shapes in whatever order they meet them, so a mark is looked up for its
    // index.
    uint32_t *marks; // by node
    uint32_t *index_by_mark;
};

// Leaves a tree that path_tree_free accepts, even if it fails.
bool path_tree_build(struct path_tree *tree, const struct graph *graph,
                     const struct shortest_paths *paths, struct path_selection selection,
                     struct error *error);
void path_tree_free(struct path_tree *tree);

// NO_SHAPE unless the node is on the path to a selected one.
static inline uint32_t path_tree_index(const struct path_tree *tree, node_t node)
{
    return tree->index_by_mark[tree->marks[node] / MARK_STEP];
}

// Whether its path goes round a loop of classes.
static inline bool path_tree_is_chained(const struct path_tree *tree, node_t node)
{
    return tree->marks[node] & MARK_CHAINED;
}

static inline const struct path_shape *path_tree_shape(const struct path_tree *tree, node_t node)
{
    return &tree->shapes.items[path_tree_index(tree, node)];
}

#endif
