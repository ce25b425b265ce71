// Piles: the parts of the dominator tree that retain a large share of the live heap.
#ifndef INSPECTOR_ANALYSIS_BLAME_PILES_H
#define INSPECTOR_ANALYSIS_BLAME_PILES_H

#include "inspector/analysis/blame/ownership.h"
#include "inspector/analysis/blame/path_tree.h"
#include "inspector/analysis/graph/retention.h"

enum pile_kind {
    PILE_OBJECT,   // a collection, the head of a chain, or any other one object
    PILE_SIBLINGS, // many objects, which share their holder but no dominator near to them
    PILE_SPREAD,   // many objects of one class, under many different roots
    PILE_THREAD,   // all that only one thread's stack keeps alive
};

struct pile {
    enum pile_kind kind;
    preorder_list members; // ascending
    uint64_t retained;
};

typedef VECTOR(struct pile) pile_list;

// Those that retain a tenth of the live heap, in no order. No two of them overlap.
bool piles_find(const struct retention *retention, struct ownership *ownership, pile_list *piles,
                struct error *error);
void piles_free(pile_list *piles);

// Adds to a group the objects directly under `parent`.
void pile_take_children(struct pile *siblings, const struct retention *retention,
                        preorder_t parent);

// The tree of the owners' paths to these places.
bool piles_trace(const struct retention *retention, struct ownership *ownership,
                 const preorder_list *places, struct path_tree *tree, struct error *error);

#endif
