// The dominator tree: a node's ancestors are the nodes that every path from a root to it crosses.
#ifndef INSPECTOR_ANALYSIS_GRAPH_DOMINATORS_H
#define INSPECTOR_ANALYSIS_GRAPH_DOMINATORS_H

#include "inspector/analysis/graph/digraph.h"

// A node's position is its index in a preorder walk of the tree, so a subtree is a range of
// positions. Position 0 stands for all the roots together.
// The children of p are p + 1, then ends[p + 1], and so on up to ends[p].
typedef uint32_t preorder_t;

struct dominator_tree {
    preorder_t count;      // one more than there are reachable nodes
    node_t node_count;     // of the graph
    preorder_t *positions; // by node; 0 if it is unreachable
    preorder_t *ends;      // by position
    // Left over from the search, and already in memory: 12 bytes for each position and 8 more, for
    // the caller. `ends` lies in the same allocation.
    void *room;
};

bool dominator_tree_init(struct dominator_tree *tree, const struct digraph *graph,
                         struct error *error);
// Frees `positions` alone.
void dominator_tree_drop_positions(struct dominator_tree *tree);
void dominator_tree_deinit(struct dominator_tree *tree);

#endif
