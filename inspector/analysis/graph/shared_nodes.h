// Which nodes a search from the roots may meet more than once: roots, and the targets of several
// edges. Only these need it to remember them. Of the others, those without edges are lone leaves.
#ifndef INSPECTOR_ANALYSIS_GRAPH_SHARED_NODES_H
#define INSPECTOR_ANALYSIS_GRAPH_SHARED_NODES_H

#include "inspector/analysis/graph/digraph.h"

struct shared_nodes {
    node_t count;
    uint64_t *bits, *lone_leaves; // a bit for each node
    node_t *before;               // by word of `bits`, how many are set in the earlier ones
};

// Call shared_nodes_free even if this fails.
bool shared_nodes_find(struct shared_nodes *shared, const struct digraph *graph,
                       struct error *error);
void shared_nodes_free(struct shared_nodes *shared);

static inline bool node_is_shared(const struct shared_nodes *shared, node_t node)
{
    return shared->bits[node / 64] >> (node % 64) & 1;
}

static inline bool node_is_lone_leaf(const struct shared_nodes *shared, node_t node)
{
    return shared->lone_leaves[node / 64] >> (node % 64) & 1;
}

// Below `count`, and different for each shared node.
static inline node_t shared_node_number(const struct shared_nodes *shared, node_t node)
{
    return shared->before[node / 64] +
           count_bits(shared->bits[node / 64] & ((UINT64_C(1) << (node % 64)) - 1));
}

#endif
