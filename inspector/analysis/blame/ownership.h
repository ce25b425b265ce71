// The search from the roots. It gives every live object one owner: the path that a person would cut
// to free it.
//
// That is the shortest path, except that some references are tried later. A static field comes
// before a handle. Both come before a callback (a delegate, a timer, a task), which reaches
// whatever it notifies and owns only what nothing else does. Stacks come next, since their slots
// may be stale. Last are the conservative words, which own only what no reference reaches.
#ifndef INSPECTOR_ANALYSIS_BLAME_OWNERSHIP_H
#define INSPECTOR_ANALYSIS_BLAME_OWNERSHIP_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/graph/shortest_paths.h"

struct ownership {
    const struct graph *graph;
    struct shortest_paths *paths; // as far as the search has gone

    uint8_t *delays;          // by type: which of its references are tried later
    uint64_t *delayed;        // a bit for each node that has such a type
    uint64_t *leaves;         // the same for the types without references
    VECTOR(edge_t) words;     // conservative edges that have been met, and not yet followed
    VECTOR(node_t) callbacks; // reached, and not yet followed
    node_t expanded;          // how many of `paths->order` were followed or put in `callbacks`
    struct edges rest;        // of the last of those, if it has too many to follow at once
    unsigned stage;
    struct {
        node_t reached;
        VECTOR(edge_t) words;
        VECTOR(node_t) callbacks;
    } after_statics;
    struct frontier *frontier;
};

struct ownership *ownership_create(const struct graph *graph, struct error *error);
void ownership_destroy(struct ownership *ownership);

// Goes on with the search a little way, and shows no progress. False once it has ended.
bool ownership_step(struct ownership *ownership);
// Goes on with the search until `wanted` has an owner, or to its end for NO_NODE.
bool ownership_extend(struct ownership *ownership, node_t wanted, struct error *error);

// Does a search that has ended again from the statics on, with these nodes, one after another,
// tried as owners next. Each is itself reached as it was. After a failure the search is of no use.
bool ownership_prefer(struct ownership *ownership, const node_t *nodes, size_t count,
                      struct error *error);

#endif
