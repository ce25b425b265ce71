// The dominator tree: a node's ancestors are the nodes that every path from a root to it crosses.
#ifndef INSPECTOR_ANALYSIS_GRAPH_DOMINATORS_H
#define INSPECTOR_ANALYSIS_GRAPH_DOMINATORS_H

#include "inspector/analysis/graph/digraph.h"

// A node's position is its index in a preorder walk of the tree, so a subtree is a range of
// positions. Position 0 stands for all the roots together.
// The children of p are p + 1, then the end of that subtree, and so on up to the end of p's. They
// are in the order that a depth-first search from the roots meets them.
typedef uint32_t preorder_t;

enum {
    TREE_SECTION = 1 << 11 // positions are finished this many at a time
};

// All but the first two members are private.
struct dominator_tree {
    preorder_t count; // one more than there are reachable nodes
    // By position, once its section is finished; 0 at position 0. The caller may take it.
    node_t *nodes;

    node_t *met; // in the order of the search, from 1
    // By vertex, for which see dominators.c.
    uint32_t *starts; // in `met`; and one more
    preorder_t *ends;
    struct section_start *section_starts;
};

// Call dominator_tree_deinit even if this fails.
bool dominator_tree_init(struct dominator_tree *tree, const struct digraph *graph,
                         struct error *error);
void dominator_tree_deinit(struct dominator_tree *tree);

// Sets the nodes of the section that starts at `first`, and says how many descendants each has.
// Returns the furthest end of their subtrees. It is called once for each section, on any thread.
preorder_t dominator_tree_finish(const struct dominator_tree *solved, preorder_t first,
                                 uint32_t descendants[TREE_SECTION]);

#endif
