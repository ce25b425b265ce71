#include "inspector/analysis/graph/frontier.h"

enum {
    MOST_LISTED_EDGES = 16, // of each node
    LEAST_SHARED_PARTS = 4, // fewer take less time than starting a thread
};

struct frontier *frontier_create(const struct graph *graph, const struct shortest_paths *paths,
                                 const uint64_t *special)
{
    struct frontier *frontier = memory_new(1, sizeof *frontier);
    *frontier = (struct frontier){graph, paths, .special = special};
    return frontier;
}

void frontier_destroy(struct frontier *frontier)
{
    for (size_t part = 0; part < COUNT_OF(frontier->parts); part++)
        vector_free(&frontier->parts[part]);
    free(frontier);
}

// Returns the end of what it wrote. In short loops, so that cache misses overlap.
static struct offer *list_batch(const struct frontier *frontier, size_t first, size_t count,
                                struct offer *offer)
{
    const struct digraph digraph = frontier->graph->digraph;
    const uint64_t *is_reached = frontier->paths->is_reached;
    const node_t *nodes = frontier->paths->order + first;
    struct batched_node batch[NODE_BATCH];
    size_t listed = digraph_batch(&digraph, nodes, count, batch);
    for (size_t i = 0; i < listed; i++) {
        struct edges edges = batch[i].edges;
        if (node_is_among(frontier->special, nodes[batch[i].place]) ||
            edges.end - edges.first > MOST_LISTED_EDGES) {
            *offer++ = (struct offer){first + batch[i].place, 0};
            continue;
        }
        for (size_t edge = edges.first; edge < edges.end; edge++) {
            node_t target = digraph.targets[edge];
            *offer = (struct offer){target, WAY_EDGE + edge};
            offer += !node_is_among(is_reached, target);
        }
    }
    return offer;
}

static void list_part(void *context, unsigned worker, size_t part)
{
    (void)worker;
    struct frontier *frontier = context;
    size_t first = frontier->places.start + part * FRONTIER_PART;
    size_t end = min_u64(first + FRONTIER_PART, frontier->places.end);
    vector_reserve(&frontier->parts[part], (end - first) * MOST_LISTED_EDGES);
    struct offer *offers = frontier->parts[part].items, *next = offers;
    for (; first < end; first += NODE_BATCH)
        next = list_batch(frontier, first, min_u64(end - first, NODE_BATCH), next);
    frontier->parts[part].count = next - offers;
}

static void run_parts(struct frontier *frontier, parallel_task *task)
{
    if (frontier->part_count >= LEAST_SHARED_PARTS)
        parallel_finish(frontier->part_count, task, frontier);
    else
        for (size_t part = 0; part < frontier->part_count; part++)
            task(frontier, 0, part);
}

void frontier_list(struct frontier *frontier, struct range places)
{
    frontier->places = places;
    frontier->part_count = (range_size(places) + FRONTIER_PART - 1) / FRONTIER_PART;
    run_parts(frontier, list_part);
}

static void set_ways_of_part(void *context, unsigned worker, size_t part)
{
    (void)worker;
    const struct frontier *frontier = context;
    uint32_t *ways = frontier->paths->ways;
    VECTOR_EACH(offer, &frontier->parts[part])
        ways[offer->node] = offer->way;
}

void frontier_set_ways(struct frontier *frontier)
{
    run_parts(frontier, set_ways_of_part);
}
