#include "inspector/analysis/inspection/inspection.h"

#include "support/pages.h"

#include <malloc.h>
#include <stdatomic.h>

enum {
    MOST_SEARCH_BYTES = 64 // for each reference, of the two searches together
};

void inspection_drop_graph(struct inspection *inspection)
{
    assembly_owners_destroy(inspection->assembly_owners);
    retention_destroy(inspection->retention);
    inverse_destroy(inspection->inverse);
    inspection_drop_ownership(inspection);
    graph_destroy(inspection->graph);
    inspection->assembly_owners = NULL;
    inspection->retention = NULL;
    inspection->inverse = NULL;
    inspection->graph = NULL;
}

void inspection_set_aside(struct inspection *inspection)
{
    inspection_drop_graph(inspection);
    pages_trim();
    malloc_trim(0);
}

void inspection_drop_objects(struct inspection *inspection)
{
    struct heap_bytes *full = inspection->heap_bytes,
                      *empty = heap_bytes_create(full->heap, full->target, NULL);
    inspection_drop_graph(inspection);
    empty->target_has_resumed = full->target_has_resumed;
    empty->dangling = full->dangling;
    vector_append(&empty->damage, &full->damage);
    heap_bytes_destroy(full);
    inspection->heap_bytes = empty;
}

void inspection_destroy(struct inspection *inspection)
{
    if (!inspection)
        return;
    inspection_drop_graph(inspection);
    malloc_heap_free(&inspection->malloc_heap);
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

const struct native_memory *inspection_native(struct inspection *inspection, struct error *error)
{
    struct heap *heap = inspection->heap;
    struct malloc_heap *blocks = &inspection->malloc_heap;
    if (heap->native.is_known || (heap->lacks & PART_NATIVE))
        return &heap->native;
    bool succeeded =
        (inspection->is_live || native_read_blocks(inspection->heap_bytes, blocks, error)) &&
        (!blocks->is_walked || inspection_census(inspection, error)) &&
        native_measure(inspection->heap_bytes, inspection->census, blocks, error);
    if (succeeded || !inspection->is_live)
        malloc_heap_free(blocks);
    return succeeded ? &heap->native : NULL;
}

const struct graph *inspection_graph(struct inspection *inspection, struct error *error)
{
    if (!inspection->graph)
        inspection->graph = graph_build(inspection->heap_bytes, inspection->census, error);
    // A reference to an object whose class is gone leads to no object, and is no damage.
    if (inspection->heap->has_unloaded_objects)
        inspection->heap_bytes->dangling = 0;
    return inspection->graph;
}

struct ownership *inspection_ownership(struct inspection *inspection, struct error *error)
{
    if (!inspection->ownership && inspection_graph(inspection, error))
        inspection->ownership = ownership_create(inspection->graph, error);
    return inspection->ownership;
}

const struct shortest_paths *inspection_shortest_paths(struct inspection *inspection,
                                                       struct error *error)
{
    struct ownership *ownership = inspection_ownership(inspection, error);
    if (ownership && ownership_extend(ownership, NO_NODE, error))
        inspection->shortest_paths = ownership->paths;
    return inspection->shortest_paths;
}

struct ownership *inspection_take_ownership(struct inspection *inspection)
{
    struct ownership *ownership = inspection->ownership;
    inspection->ownership = NULL;
    inspection->shortest_paths = NULL;
    return ownership;
}

void inspection_drop_ownership(struct inspection *inspection)
{
    ownership_destroy(inspection_take_ownership(inspection));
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

struct both_searches {
    struct inspection *inspection;
    struct error *error;
    atomic_bool has_dominators;
};

static void search_one_way(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct both_searches *both = context;
    struct inspection *inspection = both->inspection;
    if (index == 0) {
        inspection_retention(inspection, both->error);
        both->has_dominators = true;
        return;
    }
    while (!both->has_dominators && ownership_step(inspection->ownership))
        continue;
    if (!both->has_dominators)
        digraph_list_sources(&inspection->graph->digraph, NULL);
}

// Each search keeps one core busy. Side by side they take more memory, and the owners may turn out
// not to be needed, so that is done only where they are slow.
bool inspection_prepare_blame(struct inspection *inspection, struct error *error)
{
    const struct graph *graph = inspection_graph(inspection, error);
    if (!graph)
        return false;
    if (inspection->retention || !graph->digraph.is_scattered ||
        !pages_fit(MOST_SEARCH_BYTES * (uint64_t)digraph_edge_count(&graph->digraph)))
        return inspection_retention(inspection, error) && inspection_ownership(inspection, error);
    return inspection_ownership(inspection, error) &&
           parallel_step(2, search_one_way, &(struct both_searches){inspection, error, false},
                         error) &&
           inspection->retention;
}

const struct assembly_owners *inspection_assembly_owners(struct inspection *inspection,
                                                         struct error *error)
{
    if (!inspection->assembly_owners && inspection_graph(inspection, error))
        inspection->assembly_owners = assembly_owners_find(inspection->graph, error);
    return inspection->assembly_owners;
}

bool inspection_types(struct inspection *inspection, bool only_live, tally_list *by_type,
                      struct error *error)
{
    *by_type = (tally_list){0};
    if (!only_live) {
        const struct census *census = inspection_census(inspection, error);
        for (size_t i = 0; census && i < census->by_type.count; i++)
            vector_push(by_type, census->by_type.items[i]);
        return census;
    }
    const struct shortest_paths *reachable = inspection_shortest_paths(inspection, error);
    if (!reachable)
        return false;
    size_t count = inspection->heap->types.count;
    *by_type = (tally_list){memory_new(count, sizeof(struct tally)), count, count};
    graph_tally_types(inspection->graph, reachable->is_reached, by_type->items);
    return true;
}

bool inspection_classes(struct inspection *inspection, bool only_live, class_tally_list *classes,
                        struct error *error)
{
    tally_list by_type;
    if (!inspection_types(inspection, only_live, &by_type, error))
        return false;
    *classes = tallies_by_class(inspection->heap, &by_type);
    vector_free(&by_type);
    return true;
}
