#include "inspector/analysis/graph/edge_sources.h"

#include "support/parallel.h"

struct sampling {
    const struct digraph *graph;
    node_t *samples;
};

static void sample_piece(void *context, unsigned worker, size_t piece)
{
    (void)worker;
    const struct sampling *sampling = context;
    const struct digraph *graph = sampling->graph;
    size_t node = piece * PROGRESS_STEP;
    size_t end = min_u64(node + PROGRESS_STEP, sampling->graph->node_count);
    for (uint64_t edge = align_up(digraph_first_edge(graph, node), EDGES_PER_SAMPLE);
         edge < digraph_first_edge(graph, end); edge += EDGES_PER_SAMPLE) {
        while (digraph_first_edge(graph, node + 1) <= edge)
            node++;
        sampling->samples[edge / EDGES_PER_SAMPLE] = node;
    }
}

bool edge_sources_init(struct edge_sources *sources, const struct digraph *graph,
                       struct error *error)
{
    size_t count = align_up(digraph_edge_count(graph), EDGES_PER_SAMPLE) / EDGES_PER_SAMPLE;
    *sources = (struct edge_sources){graph->first_edge, memory_new(count + 1, sizeof(node_t))};
    sources->samples[count] = graph->node_count - 1;
    return parallel_for(align_up(graph->node_count, PROGRESS_STEP) / PROGRESS_STEP, sample_piece,
                        &(struct sampling){graph, sources->samples}, error);
}
