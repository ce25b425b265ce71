// Every analysis of a heap, for the targets that damage one.
#ifndef TESTS_FUZZ_ANALYSE_H
#define TESTS_FUZZ_ANALYSE_H

#include "inspector/analysis/capture/inspection.h"
#include "inspector/analysis/findings/suspects.h"
#include "inspector/analysis/findings/verify.h"
#include "inspector/analysis/graph/path_groups.h"
#include "inspector/analysis/roots/pins.h"
#include "inspector/analysis/spaces/cards.h"

static inline void analyse_graph(struct inspection *inspection, struct error *error)
{
    if (!inspection_shortest_paths(inspection, error))
        return;
    fault_list faults = {0};
    verify_heap(inspection->graph, &faults, error);
    vector_free(&faults);
    struct path_groups path_groups = {0};
    path_groups_find(inspection->graph, inspection->shortest_paths, "*", &path_groups, error);
    vector_free(&path_groups.groups);
    suspect_list suspects = {0};
    suspects_find(inspection, &suspects, error);
    vector_free(&suspects);
}

// False if the heap cannot be read at all.
static inline bool analyse(struct decoder *decoder)
{
    struct error error;
    struct inspection *inspection =
        inspection_take(decoder, &(struct plan){.parts = PART_ALL, .extent = EXTENT_WHOLE}, &error);
    if (!inspection)
        return false;
    struct heap *heap = inspection->heap;
    for (size_t i = 0; i < heap->types.count; i++)
        heap_describe_type(heap, heap->types.items[i]);
    struct pins pins = pins_find(inspection->heap_bytes);
    pins_fragmentation(heap, &pins);
    pins_free(&pins);
    struct walk *walk = walk_create(inspection->heap_bytes);
    VECTOR_EACH(card, &heap->cards) {
        struct card_contents contents = {0};
        card_read(walk, card, &contents);
        card_contents_free(&contents);
    }
    walk_destroy(walk);
    analyse_graph(inspection, &error);
    inspection_destroy(inspection);
    return true;
}

#endif
