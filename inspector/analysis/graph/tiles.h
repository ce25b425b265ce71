// The dominator tree made small enough to draw. A large object has a tile of its own, the rest of
// a tile's children share one for each class, and a chain or a tree folds into its first link.
#ifndef INSPECTOR_ANALYSIS_GRAPH_TILES_H
#define INSPECTOR_ANALYSIS_GRAPH_TILES_H

#include "inspector/analysis/graph/retention.h"

struct tile {
    uint32_t parent, depth;
    uint32_t class_index;
    uint32_t count; // of its own objects
    uint64_t own;   // their sizes
    uint64_t bytes; // those and everything under them
    uint64_t largest_bytes;
    preorder_t largest; // the member that retains the most
    bool is_chain;      // some members lie under others
};

typedef VECTOR(struct tile) tile_list;

// The first tile is the whole live heap, and a parent comes before its children. The caller frees
// the list even if this is cancelled.
bool tiles_find(const struct retention *retention, tile_list *tiles, struct error *error);

#endif
