// The roots of the object graph, numbered in the order that `why` prefers. A program may hold
// millions of handles, so each root costs a few bytes until somebody asks about it.
#ifndef INSPECTOR_ANALYSIS_GRAPH_GRAPH_ROOTS_H
#define INSPECTOR_ANALYSIS_GRAPH_GRAPH_ROOTS_H

#include "inspector/analysis/graph/digraph.h"
#include "inspector/analysis/roots/resolved_roots.h"

struct graph;

struct graph_roots {
    resolved_root_list placed; // those of heap.roots
    // By number: an index that counts through `placed`, then heap.handles, then heap.finalizers.
    VECTOR(uint32_t) origins;
    uint32_t *by_node;       // the numbers, in the order of their nodes
    uint32_t *bucket_starts; // in `by_node`, for each bucket of neighbouring nodes, and one more
    struct resolved_root *resolved; // by number; zero, and in no memory, until it is asked for
};

#define NO_ROOT SIZE_MAX

// Fills `graph->root_table` and the roots of its digraph, whose count is the number of roots.
void graph_roots_attach(struct graph *graph);
void graph_roots_free(struct graph_roots *roots);

// The number of the first root that holds a node directly, or NO_ROOT. One that is no declared
// reference comes after all others.
size_t graph_root_number(const struct graph *graph, node_t node);
// What a loop over all the roots should use, since they cost no memory.
enum root_kind graph_root_kind(const struct graph *graph, size_t number);
bool graph_root_is_undeclared(const struct graph *graph, size_t number);
const char *graph_root_name(const struct graph *graph, size_t number);

// These may be called on one thread only.
const struct resolved_root *graph_root_at(const struct graph *graph, size_t number);
// The roots that hold a node directly: the first if `after` is NULL, else the next. Ends in NULL.
const struct resolved_root *graph_root(const struct graph *graph, node_t node,
                                       const struct resolved_root *after);
// The node that a root from either of those holds.
node_t graph_root_node(const struct graph *graph, const struct resolved_root *root);

#endif
