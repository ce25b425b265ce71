#include "inspector/analysis/graph/digraph.h"

#include "support/parallel.h"

enum {
    SAMPLES = 512,
    SAMPLE_EDGES = 32,
    // One large hash table is enough to send a search all over the heap.
    LEAST_SCATTERED = SAMPLES / 100,
};

void digraph_judge_scatter(struct digraph *graph)
{
    size_t step = digraph_edge_count(graph) / SAMPLES, scattered = 0;
    for (size_t i = 0; step >= SAMPLE_EDGES && i < SAMPLES; i++)
        scattered += packed_are_scattered(graph->targets + i * step, SAMPLE_EDGES);
    graph->is_scattered = scattered >= LEAST_SCATTERED;
}

static void list_piece(const struct digraph graph, struct packer *packer, size_t piece)
{
    struct range edges = piece_range(piece, digraph_edge_count(&graph));
    size_t edge = edges.start;
    for (node_t node = digraph_source(&graph, edge); edge < edges.end; node++) {
        // All but the last of a group whose edges start at one place have none.
        if (!graph.first_edge.groups[node / PACKED_GROUP].width)
            node |= PACKED_GROUP - 1;
        size_t end = min_u64(digraph_first_edge(&graph, node + 1), edges.end);
        if (end - edge >= PACKED_GROUP) {
            packer_fill(packer, (struct range){edge, end}, node);
            edge = end;
        }
        for (; edge < end; edge++)
            packer_put(packer, edge, node);
    }
}

bool digraph_list_sources(const struct digraph *graph, struct error *error)
{
    if (graph->sources->groups)
        return true;
    size_t count = digraph_edge_count(graph);
    struct packed sources;
    struct packer *packers = packers_create(&sources, count);
    bool succeeded = true;
    for (size_t piece = 0; succeeded && piece < piece_count(count); piece++) {
        list_piece(*graph, packers, piece);
        succeeded = progress_advance(0, error);
    }
    succeeded &= packers_finish(packers, error);
    if (succeeded)
        *graph->sources = sources;
    else
        packed_free(&sources);
    return succeeded;
}
