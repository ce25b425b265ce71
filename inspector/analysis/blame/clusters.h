// Clusters: the parts of the dominator tree that retain a large share of the live heap.
#ifndef INSPECTOR_ANALYSIS_BLAME_CLUSTERS_H
#define INSPECTOR_ANALYSIS_BLAME_CLUSTERS_H

#include "inspector/analysis/blame/ownership.h"
#include "inspector/analysis/blame/path_tree.h"
#include "inspector/analysis/graph/retention.h"

enum cluster_kind {
    CLUSTER_OBJECT,   // a collection, the head of a chain, or any other one object
    CLUSTER_SIBLINGS, // many objects, which share their holder but no dominator near to them
    CLUSTER_SPREAD,   // many objects of one class, under many different roots
    CLUSTER_THREAD,   // all that only one thread's stack keeps alive
};

struct cluster {
    enum cluster_kind kind;
    preorder_list members; // ascending
    uint64_t retained;
    bool is_chain; // its objects lead to more of their class, perhaps by way of others
};

typedef VECTOR(struct cluster) cluster_list;

// Those that retain a tenth of the live heap, in no order. No two of them overlap.
bool clusters_find(const struct retention *retention, struct ownership *ownership,
                   cluster_list *clusters, struct error *error);
void clusters_free(cluster_list *clusters);

// Adds to a group the objects directly under `parent`.
void cluster_take_children(struct cluster *siblings, const struct retention *retention,
                           preorder_t parent);

// Makes it a group, with the members of both.
void cluster_take_members(struct cluster *cluster, const struct cluster *other);

// The tree of the owners' paths to these positions.
bool clusters_trace(const struct retention *retention, struct ownership *ownership,
                    const preorder_list *positions, struct path_tree *tree, struct error *error);

#endif
