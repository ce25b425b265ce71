#include "inspector/analysis/graph/shortest_paths.h"

#include "support/parallel.h"

struct shortest_paths *shortest_paths_create(node_t node_count, struct error *error)
{
    struct shortest_paths *shortest_paths = memory_new(1, sizeof *shortest_paths);
    shortest_paths->node_count = node_count;
    shortest_paths->order = pages_new(node_count, sizeof *shortest_paths->order, error);
    shortest_paths->ways = pages_new(node_count, sizeof *shortest_paths->ways, error);
    shortest_paths->is_reached = pages_new_touched(node_count / 64 + 1, sizeof(uint64_t), error);
    if (shortest_paths->order && shortest_paths->ways && shortest_paths->is_reached)
        return shortest_paths;
    shortest_paths_destroy(shortest_paths);
    return NULL;
}

void shortest_paths_destroy(struct shortest_paths *shortest_paths)
{
    if (!shortest_paths)
        return;
    free(shortest_paths->order);
    free(shortest_paths->ways);
    free(shortest_paths->is_reached);
    free(shortest_paths);
}

static bool spread_backwards(struct shortest_paths *shortest_paths, const struct inverse *inverse,
                             node_t target, struct error *error)
{
    shortest_paths_add(shortest_paths, target, WAY_START);
    for (node_t next = 0; next < shortest_paths->reached; next++) {
        node_t node = shortest_paths->order[next];
        for (edge_t i = inverse->first[node]; i < inverse->first[node + 1]; i++) {
            shortest_paths_add(shortest_paths, inverse->edges[i].source,
                               WAY_EDGE + inverse->edges[i].edge);
            if (i % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
                return false;
        }
    }
    return true;
}

struct shortest_paths *shortest_paths_towards(const struct inverse *inverse, node_t target,
                                              struct error *error)
{
    struct shortest_paths *shortest_paths = shortest_paths_create(inverse->node_count, error);
    progress_begin("tracing back", inverse->edge_count);
    bool succeeded = shortest_paths && spread_backwards(shortest_paths, inverse, target, error);
    progress_end();
    if (succeeded)
        return shortest_paths;
    shortest_paths_destroy(shortest_paths);
    return NULL;
}

// Progress counts edges, since one array may have most of them.
static bool fill_inverse(struct inverse *inverse, const struct digraph *graph, struct error *error)
{
    edge_t *first = inverse->first;
    for (edge_t edge = 0; edge < inverse->edge_count; edge++) {
        first[graph->targets[edge]]++;
        if (edge % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
            return false;
    }
    for (node_t node = 0; node < graph->node_count; node++)
        first[node + 1] += first[node];
    // Each entry is now where its list ends; filling backwards leaves it at the start.
    for (node_t node = graph->node_count; node-- > 0;) {
        for (edge_t edge = digraph_first_edge(graph, node + 1);
             edge-- > digraph_first_edge(graph, node);) {
            inverse->edges[--first[graph->targets[edge]]] = (struct incoming){node, edge};
            if (edge % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
                return false;
        }
    }
    return true;
}

struct inverse *inverse_build(const struct digraph *graph, struct error *error)
{
    struct inverse *inverse = memory_new(1, sizeof *inverse);
    inverse->node_count = graph->node_count;
    inverse->edge_count = digraph_edge_count(graph);
    progress_begin("reversing references", 2 * (size_t)inverse->edge_count);
    inverse->first = pages_new_touched((size_t)graph->node_count + 1, sizeof(edge_t), error);
    inverse->edges = pages_new_touched(inverse->edge_count, sizeof *inverse->edges, error);
    bool succeeded = inverse->first && inverse->edges && fill_inverse(inverse, graph, error);
    progress_end();
    if (succeeded)
        return inverse;
    inverse_destroy(inverse);
    return NULL;
}

void inverse_destroy(struct inverse *inverse)
{
    if (!inverse)
        return;
    free(inverse->first);
    free(inverse->edges);
    free(inverse);
}
