// Which nodes a search from the roots may meet more than once: roots, and the targets of several
// edges. Only these need it to remember them. Of the others, those without edges are lone leaves.
#ifndef INSPECTOR_ANALYSIS_GRAPH_SHARED_NODES_H
#define INSPECTOR_ANALYSIS_GRAPH_SHARED_NODES_H

#include "inspector/analysis/graph/digraph.h"

// Of 64 nodes, and together so that one cache miss brings all.
struct shared_word {
    uint64_t shared, lone_leaves; // a bit for each
    node_t first_number;          // each word that has any shared node takes 64
};

struct shared_nodes {
    size_t numbers;                       // how many shared_node_number may give
    size_t lone_leaf_count, target_count; // the second of the nodes that some edge leads to
    struct shared_word *words;
};

// Call shared_nodes_free even if this fails.
bool shared_nodes_find(struct shared_nodes *shared, const struct digraph *graph,
                       struct error *error);
void shared_nodes_free(struct shared_nodes *shared);

static inline bool node_is_shared(const struct shared_nodes *shared, node_t node)
{
    return shared->words[node / 64].shared >> (node % 64) & 1;
}

static inline bool node_is_lone_leaf(const struct shared_nodes *shared, node_t node)
{
    return shared->words[node / 64].lone_leaves >> (node % 64) & 1;
}

// Below `numbers`, and different for each shared node.
static inline node_t shared_node_number(const struct shared_nodes *shared, node_t node)
{
    return shared->words[node / 64].first_number + node % 64;
}

#endif
