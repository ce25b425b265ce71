#include "inspector/analysis/capture/inspection.h"

void inspection_destroy(struct inspection *inspection)
{
    if (!inspection)
        return;
    retention_destroy(inspection->retention);
    inverse_destroy(inspection->inverse);
    forest_destroy(inspection->forest);
    graph_destroy(inspection->graph);
    census_destroy(inspection->census);
    image_destroy(inspection->image);
    heap_destroy(inspection->heap);
    free(inspection);
}

const struct census *inspection_census(struct inspection *inspection, struct error *error)
{
    if (!inspection->census)
        inspection->census = census_take(inspection->image, LOAD_HEADERS, error);
    return inspection->census;
}

const struct graph *inspection_graph(struct inspection *inspection, struct error *error)
{
    if (!inspection->graph)
        inspection->graph = graph_build(inspection->image, error);
    return inspection->graph;
}

const struct forest *inspection_forest(struct inspection *inspection, struct error *error)
{
    if (!inspection->forest && inspection_graph(inspection, error))
        inspection->forest = forest_from_roots(&inspection->graph->shape, error);
    return inspection->forest;
}

void inspection_drop_forest(struct inspection *inspection)
{
    forest_destroy(inspection->forest);
    inspection->forest = NULL;
}

const struct inverse *inspection_inverse(struct inspection *inspection, struct error *error)
{
    if (!inspection->inverse && inspection_graph(inspection, error))
        inspection->inverse = inverse_build(&inspection->graph->shape, error);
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
    return forest_reaches(inspection->forest, node) ? inspection->graph->types[node] : NO_GROUP;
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
    if (!inspection_forest(inspection, error) ||
        !graph_tally(inspection->graph, type_if_live, inspection, heap->types.count, &by_type,
                     error))
        return false;
    *classes = tallies_by_class(heap, &by_type);
    vector_free(&by_type);
    return true;
}
