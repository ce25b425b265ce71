#include "inspector/analysis/graph/digraph.h"

#include "support/parallel.h"

enum {
    SAMPLES = 512,
    SAMPLE_EDGES = 32,
    // One large hash table is enough to send a search all over the heap.
    LEAST_SCATTERED = SAMPLES / 100,
    STRETCH = 4096,
    WRITTEN_TOGETHER = 4,
};

void digraph_judge_scatter(struct digraph *graph)
{
    size_t step = digraph_edge_count(graph) / SAMPLES, scattered = 0;
    for (size_t i = 0; step >= SAMPLE_EDGES && i < SAMPLES; i++)
        scattered += packed_are_scattered(graph->targets + i * step, SAMPLE_EDGES);
    graph->is_scattered = scattered >= LEAST_SCATTERED;
}

// Most nodes have few edges, so each is written several times over, without a branch.
static void list_stretch(const struct digraph *graph, struct range edges, node_t *restrict sources)
{
    size_t count = range_size(edges), at = 0;
    for (node_t node = digraph_source(graph, edges.start); at < count;) {
        const struct packed_group *group = &graph->first_edge.groups[node / PACKED_GROUP];
        node_t last = min_u64(node | (PACKED_GROUP - 1), graph->node_count - 1);
        uint64_t firsts[PACKED_GROUP + 1];
        // All but the last of a group whose edges start at one place have none.
        if (group->width)
            packed_unpack(*group, firsts);
        else
            node = last;
        firsts[last % PACKED_GROUP + 1] = digraph_first_edge(graph, last + 1);
        for (; node <= last; node++) {
            size_t end = min_u64(firsts[node % PACKED_GROUP + 1] - edges.start, count);
            do {
                for (size_t i = 0; i < WRITTEN_TOGETHER; i++)
                    sources[at + i] = node;
            } while ((at += WRITTEN_TOGETHER) < end);
            at = end;
        }
    }
}

static void list_piece(const struct digraph *graph, struct packer *packer, size_t piece)
{
    struct range edges = piece_range(piece, digraph_edge_count(graph));
    node_t sources[STRETCH + WRITTEN_TOGETHER];
    for (size_t first = edges.start; first < edges.end; first += STRETCH) {
        struct range stretch = {first, min_u64(first + STRETCH, edges.end)};
        list_stretch(graph, stretch, sources);
        packer_put_many(packer, first, sources, range_size(stretch));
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
        list_piece(graph, packers, piece);
        succeeded = progress_advance(0, error);
    }
    succeeded &= packers_finish(packers, error);
    if (succeeded)
        *graph->sources = sources;
    else
        packed_free(&sources);
    return succeeded;
}
