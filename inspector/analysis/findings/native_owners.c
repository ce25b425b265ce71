#include "inspector/analysis/findings/native_owners.h"

#include "inspector/analysis/blame/class_roles.h"

#include <assert.h>

enum {
    LEAST_OWNERS = 16, // the runtime itself leaves a few dead threads and handles about
    USERS_WEIGHT = 8,
};

bool native_owners_find(struct inspection *inspection, struct class_tally *owners,
                        struct error *error)
{
    struct heap *heap = inspection->heap;
    assert(heap->parts & PART_FINALIZERS);
    const struct shortest_paths *reachable = inspection_reachable(inspection, error);
    if (!reachable)
        return false;
    const struct graph *graph = inspection->graph;
    struct tally *by_type = memory_new(heap->types.count, sizeof *by_type);
    VECTOR_EACH(finalizer, &heap->finalizers) {
        node_t node = graph_node(graph, finalizer->object);
        if (node != NO_NODE &&
            (finalizer->state == FINALIZER_READY || !shortest_paths_reach(reachable, node)))
            tally_add(&by_type[graph->types[node]],
                      (struct tally){1, graph_object(graph, node).size});
    }
    *owners = (struct class_tally){0};
    uint64_t best = 0;
    for (size_t i = 0; i < heap->types.count; i++) {
        if (by_type[i].count < LEAST_OWNERS)
            continue;
        uint64_t weight =
            by_type[i].count * (type_is_users(heap, heap->types.items[i]) ? USERS_WEIGHT : 1);
        if (weight > best) {
            best = weight;
            *owners = (struct class_tally){heap->types.items[i]->name, by_type[i]};
        }
    }
    free(by_type);
    return true;
}
