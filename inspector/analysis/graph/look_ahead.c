#include "inspector/analysis/graph/look_ahead.h"

enum {
    MOST_NODES = 2048, // so that they are still in the cache when the search comes
    LEVEL_COST = 64,   // in nodes: few misses overlap in a narrow level
};

// As many as fit a batch.
static size_t list_targets(const struct digraph *graph, const struct shared_nodes *shared,
                           const struct batched_node *batch, size_t listed, node_t *nodes)
{
    size_t count = 0;
    for (size_t i = 0; i < listed; i++) {
        struct edges edges = batch[i].edges;
        size_t taken = min_u64(edges.end - edges.first, min_u64(EDGES_AHEAD, NODE_BATCH - count));
        for (size_t edge = edges.first; edge < edges.first + taken; edge++)
            __builtin_prefetch(&shared->words[(nodes[count++] = graph->targets[edge]) / 64]);
    }
    return count;
}

static inline const uint32_t *visit_of(const struct shared_nodes *shared, const uint32_t *visits,
                                       node_t node)
{
    static const uint32_t NEVER;
    return node_is_shared(shared, node) ? &visits[shared_node_number(shared, node)] : &NEVER;
}

void look_ahead(const struct digraph *graph, const struct shared_nodes *shared,
                const uint32_t *visits, edge_t first)
{
    node_t nodes[NODE_BATCH] = {0};
    node_t met[NODE_BATCH] = {0}; // by their low bits, which is enough to end most cycles
    struct batched_node batch[NODE_BATCH];
    batch[0].edges = (struct edges){first, first + EDGES_AHEAD};
    for (size_t listed = 1, total = 0; listed && total < MOST_NODES;) {
        size_t count = list_targets(graph, shared, batch, listed, nodes), inner = 0, fresh = 0;
        for (size_t i = 0; i < count; i++)
            inner += !node_is_lone_leaf(shared, nodes[inner] = nodes[i]);
        for (size_t i = 0; i < inner; i++)
            __builtin_prefetch(visit_of(shared, visits, nodes[i]));
        for (size_t i = 0; i < inner; i++) {
            node_t node = nodes[fresh] = nodes[i];
            fresh += (met[node % NODE_BATCH] != node) & !*visit_of(shared, visits, node);
            met[node % NODE_BATCH] = node;
        }
        listed = digraph_batch(graph, nodes, fresh, batch);
        total += fresh + LEVEL_COST;
    }
}
