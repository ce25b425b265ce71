// Who points at an object, who points at those, and so on. Each referrer is followed up once, where
// it is nearest, so the tree is no bigger than the graph.
#ifndef INSPECTOR_ANALYSIS_GRAPH_REFERRERS_H
#define INSPECTOR_ANALYSIS_GRAPH_REFERRERS_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/graph/shortest_paths.h"

struct referrer {
    node_t node;
    edge_t edge;       // by which it points at its parent in the tree; NO_EDGE at the top
    uint32_t end;      // the index after the last of its descendants
    uint32_t left_out; // of its own referrers, for lack of room
    bool is_reachable;
    // Why it is not followed up: it is its own ancestor, it is followed elsewhere, or it is too
    // deep.
    bool is_cycle, is_repeated, is_cut;
};

typedef VECTOR(struct referrer) referrer_list;

struct referrer_search {
    const struct graph *graph;
    const struct inverse *inverse;
    const uint64_t *survivors; // a bit for each node that the roots reach
    const struct shortest_paths *towards;
    uint64_t most_depth, most_of_each;
    uint64_t most_in_all; // after these, only the object's own referrers are still listed
    // The same, of referrers that are listed elsewhere, of which a dense graph has millions.
    uint64_t most_repeats;
};

// The tree in preorder, starting with the target of `towards`. Recurses `most_depth` deep.
referrer_list referrers_find(struct referrer_search search);

static inline bool referrer_is_followed(const struct referrer *referrer)
{
    return !referrer->is_cycle && !referrer->is_repeated && !referrer->is_cut;
}

#endif
