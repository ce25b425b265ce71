#include "inspector/analysis/graph/neighbourhood.h"

#include "support/parallel.h"

enum {
    MAX_PATH_SHOWN = 24
};

static void include(struct neighbourhood *area, node_t node)
{
    if (map_find(&area->numbers, node))
        return;
    vector_push(&area->nodes, node);
    *map_at(&area->numbers, node) = area->nodes.count;
}

// One big array must not crowd out all else, so each node brings a share of the room at most.
static void offer(struct neighbourhood *area, node_t node, size_t *brought)
{
    if (map_find(&area->numbers, node))
        return;
    if (area->nodes.count < area->most && (*brought)++ <= area->most / 5)
        include(area, node);
    else
        area->left_out++;
}

// What the centre points to and what points to it, `depth` steps each way.
static void spread(struct neighbourhood *area, const struct inverse *inverse, size_t depth)
{
    const struct digraph *digraph = &area->graph->digraph;
    VECTOR(bool) is_upstream = {0};
    vector_push(&is_upstream, true);
    for (size_t level = 0, next = 0; level < depth; level++) {
        for (size_t end = area->nodes.count; next < end && !progress_is_cancelled(); next++) {
            node_t node = area->nodes.items[next];
            size_t brought = 0;
            for (edge_t i = inverse->first[node];
                 is_upstream.items[next] && i < inverse->first[node + 1]; i++)
                offer(area, inverse->edges[i].source, &brought);
            while (is_upstream.count < area->nodes.count)
                vector_push(&is_upstream, true);
            brought = 0;
            for (edge_t edge = digraph_first_edge(digraph, node);
                 (!next || !is_upstream.items[next]) &&
                 edge < digraph_first_edge(digraph, node + 1);
                 edge++)
                offer(area, digraph->targets[edge], &brought);
            while (is_upstream.count < area->nodes.count)
                vector_push(&is_upstream, false);
        }
    }
    vector_free(&is_upstream);
}

static void include_path(struct neighbourhood *area, const struct shortest_paths *towards)
{
    route_list routes = routes_find(area->graph, towards);
    if (routes.count && routes.items[0].distance < MAX_PATH_SHOWN) {
        struct path path = path_from_root(area->graph, towards, routes.items[0].root);
        VECTOR_EACH(step, &path.steps)
            include(area, step->node);
        vector_free(&path.steps);
    }
    vector_free(&routes);
}

static void add_links(struct neighbourhood *area, size_t index)
{
    const struct graph *graph = area->graph;
    node_t node = area->nodes.items[index];
    struct map linked = {0};
    EDGE_EACH(edge, &graph->digraph, node) {
        const uint64_t *number = map_find(&area->numbers, graph->digraph.targets[edge]);
        if (number && graph_slot(graph, edge) != SLOT_DANGLING && map_add(&linked, *number))
            vector_push(&area->links, (struct neighbour_link){index, *number - 1, edge});
    }
    map_free(&linked);
}

struct neighbourhood neighbourhood_find(const struct graph *graph, const struct inverse *inverse,
                                        const struct shortest_paths *towards, size_t depth,
                                        size_t most)
{
    struct neighbourhood area = {.graph = graph, .most = most};
    include(&area, towards->order[0]);
    progress_set_task("choosing what to draw");
    spread(&area, inverse, depth);
    include_path(&area, towards);
    for (size_t i = 0; i < area.nodes.count && !progress_is_cancelled(); i++)
        add_links(&area, i);
    progress_set_task(NULL);
    return area;
}

void neighbourhood_free(struct neighbourhood *area)
{
    vector_free(&area->nodes);
    vector_free(&area->links);
    map_free(&area->numbers);
}
