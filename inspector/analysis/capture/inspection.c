#include "inspector/analysis/capture/inspection.h"

void inspection_destroy(struct inspection *inspection)
{
    if (!inspection)
        return;
    retention_destroy(inspection->retention);
    inverse_destroy(inspection->inverse);
    shortest_paths_destroy(inspection->search);
    graph_destroy(inspection->graph);
    census_destroy(inspection->census);
    heap_bytes_destroy(inspection->heap_bytes);
    heap_destroy(inspection->heap);
    free(inspection);
}

const struct census *inspection_census(struct inspection *inspection, struct error *error)
{
    if (!inspection->census)
        inspection->census = census_take(inspection->heap_bytes, LOAD_HEADERS, error);
    return inspection->census;
}

const struct graph *inspection_graph(struct inspection *inspection, struct error *error)
{
    if (!inspection->graph)
        inspection->graph = graph_build(inspection->heap_bytes, inspection->census, error);
    return inspection->graph;
}

const struct shortest_paths *inspection_path_to(struct inspection *inspection, node_t node,
                                                struct error *error)
{
    if (!inspection->search && inspection_graph(inspection, error))
        inspection->search = shortest_paths_begin(&inspection->graph->digraph, error);
    return inspection->search && shortest_paths_extend(inspection->search,
                                                       &inspection->graph->digraph, node, error)
               ? inspection->search
               : NULL;
}

const struct shortest_paths *inspection_shortest_paths(struct inspection *inspection,
                                                       struct error *error)
{
    if (!inspection->shortest_paths)
        inspection->shortest_paths = inspection_path_to(inspection, NO_NODE, error);
    return inspection->shortest_paths;
}

void inspection_drop_shortest_paths(struct inspection *inspection)
{
    shortest_paths_destroy(inspection->search);
    inspection->shortest_paths = inspection->search = NULL;
}

const struct inverse *inspection_inverse(struct inspection *inspection, struct error *error)
{
    if (!inspection->inverse && inspection_graph(inspection, error))
        inspection->inverse = inverse_build(&inspection->graph->digraph, error);
    return inspection->inverse;
}

const struct retention *inspection_retention(struct inspection *inspection, struct error *error)
{
    if (!inspection->retention && inspection_graph(inspection, error))
        inspection->retention = retention_build(inspection->graph, error);
    return inspection->retention;
}

static uint32_t type_if_live(const void *context, node_t node)
{
    const struct inspection *inspection = context;
    return shortest_paths_reach(inspection->shortest_paths, node) ? inspection->graph->types[node]
                                                                  : NO_GROUP;
}

bool inspection_classes(struct inspection *inspection, bool only_live, class_tally_list *classes,
                        struct error *error)
{
    struct heap *heap = inspection->heap;
    if (!only_live) {
        const struct census *census = inspection_census(inspection, error);
        if (census)
            *classes = tallies_by_class(heap, &census->by_type);
        return census;
    }
    tally_list by_type;
    if (!inspection_shortest_paths(inspection, error) ||
        !graph_tally(inspection->graph, type_if_live, inspection, heap->types.count, &by_type,
                     error))
        return false;
    *classes = tallies_by_class(heap, &by_type);
    vector_free(&by_type);
    return true;
}
