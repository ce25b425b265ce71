#include "inspector/analysis/graph/shortest_paths.h"

#include "support/parallel.h"

enum {
    WAY_START = 1,
    WAY_EDGE = 2
};

static struct forest *forest_create(node_t node_count, struct error *error)
{
    struct forest *forest = memory_new(1, sizeof *forest);
    forest->node_count = node_count;
    forest->order = pages_new_touched(node_count, sizeof *forest->order, error);
    forest->ways = pages_new_touched(node_count, sizeof *forest->ways, error);
    if (forest->order && forest->ways)
        return forest;
    forest_destroy(forest);
    return NULL;
}

void forest_destroy(struct forest *forest)
{
    if (!forest)
        return;
    pages_free(forest->order, forest->node_count, sizeof *forest->order);
    pages_free(forest->ways, forest->node_count, sizeof *forest->ways);
    free(forest);
}

static inline void reach(struct forest *forest, node_t node, uint32_t way)
{
    if (forest->ways[node])
        return;
    forest->ways[node] = way;
    forest->order[forest->reached++] = node;
}

static bool spread(struct forest *result, const struct digraph *graph, size_t first_root,
                   size_t end_root, struct error *error)
{
    // A local copy, which the compiler can keep in registers.
    struct forest forest = *result;
    node_t next = forest.reached;
    for (size_t i = first_root; i < end_root; i++)
        reach(&forest, graph->roots.items[i], WAY_START);
    for (; next < forest.reached; next++) {
        node_t node = forest.order[next];
        for (edge_t edge = graph->first_edge[node], end = graph->first_edge[node + 1]; edge < end;
             edge++)
            reach(&forest, graph->targets[edge], WAY_EDGE + edge);
        if (next % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
            return false;
    }
    *result = forest;
    return true;
}

static struct forest *finish(struct forest *forest, bool succeeded)
{
    progress_end();
    if (succeeded)
        return forest;
    forest_destroy(forest);
    return NULL;
}

struct forest *forest_from_roots(const struct digraph *graph, struct error *error)
{
    struct forest *forest = forest_create(graph->node_count, error);
    progress_begin("tracing from the roots", graph->node_count);
    return finish(forest, forest && spread(forest, graph, 0, graph->named_roots, error) &&
                              spread(forest, graph, graph->named_roots, graph->roots.count, error));
}

static bool spread_backwards(struct forest *forest, const struct inverse *inverse, node_t target,
                             struct error *error)
{
    reach(forest, target, WAY_START);
    for (node_t next = 0; next < forest->reached; next++) {
        node_t node = forest->order[next];
        for (edge_t i = inverse->first[node]; i < inverse->first[node + 1]; i++)
            reach(forest, inverse->edges[i].source, WAY_EDGE + inverse->edges[i].edge);
        if (next % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
            return false;
    }
    return true;
}

struct forest *forest_towards(const struct inverse *inverse, node_t target, struct error *error)
{
    struct forest *forest = forest_create(inverse->node_count, error);
    progress_begin("tracing back", inverse->node_count);
    return finish(forest, forest && spread_backwards(forest, inverse, target, error));
}

struct inverse *inverse_build(const struct digraph *graph, struct error *error)
{
    struct inverse *inverse = memory_new(1, sizeof *inverse);
    inverse->node_count = graph->node_count;
    inverse->edge_count = digraph_edge_count(graph);
    edge_t *first = inverse->first =
        pages_new_touched((size_t)graph->node_count + 1, sizeof *first, error);
    inverse->edges = pages_new_touched(inverse->edge_count, sizeof *inverse->edges, error);
    if (!first || !inverse->edges) {
        inverse_destroy(inverse);
        return NULL;
    }
    progress_begin("reversing references", graph->node_count);
    for (edge_t edge = 0; edge < inverse->edge_count; edge++)
        first[graph->targets[edge]]++;
    for (node_t node = 0; node < graph->node_count; node++)
        first[node + 1] += first[node];
    // Each entry is now where its list ends; filling backwards leaves it at the start.
    for (node_t node = graph->node_count; node-- > 0;) {
        for (edge_t edge = graph->first_edge[node + 1]; edge-- > graph->first_edge[node];)
            inverse->edges[--first[graph->targets[edge]]] = (struct incoming){node, edge};
        if (node % PROGRESS_STEP == 0)
            progress_advance(PROGRESS_STEP, NULL);
    }
    progress_end();
    return inverse;
}

void inverse_destroy(struct inverse *inverse)
{
    if (!inverse)
        return;
    pages_free(inverse->first, (size_t)inverse->node_count + 1, sizeof *inverse->first);
    pages_free(inverse->edges, inverse->edge_count, sizeof *inverse->edges);
    free(inverse);
}
