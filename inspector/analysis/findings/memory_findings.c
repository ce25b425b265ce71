// The thresholds here are stated in pinspect(1).
#include "inspector/analysis/findings/memory_findings.h"

enum {
    PINNED_SHARE = 10, // of the nursery: one part in this many
};

static bool find_keeper(struct diagnosis *diagnosis, struct pin_pressure *pressure,
                        struct error *error)
{
    const struct graph *graph = diagnosis->inspection->graph;
    const struct shortest_paths *paths = inspection_shortest_paths(diagnosis->inspection, error);
    if (!paths)
        return false;
    struct map ids = {0};
    VECTOR_EACH(reason, &diagnosis->pins.reasons)
        if (reason->kind == PIN_HANDLE && reason->root.object.space == SPACE_NURSERY)
            map_add(&ids, reason->root.handle->id);
    pressure->keeper = gc_handles_find_keeper(graph, paths, &ids);
    map_free(&ids);
    if (!pressure->keeper.count)
        return true;
    struct path path = path_from_roots(graph, paths, pressure->keeper.example);
    pressure->blame = blame_path(graph, path, path.steps.count - (pressure->keeper.field != NULL));
    pressure->blame.path.steps.items =
        arena_copy(&diagnosis->arena, path.steps.items, path.steps.count, sizeof *path.steps.items);
    vector_free(&path.steps);
    return true;
}

bool examine_pins(struct diagnosis *diagnosis, struct error *error)
{
    const struct heap *heap = diagnosis->inspection->heap;
    struct pin_pressure pressure = {.fragmentation = pins_fragmentation(heap, &diagnosis->pins)};
    VECTOR_EACH(cause, &diagnosis->pins.causes)
        if (cause->young > (pressure.cause ? pressure.cause->young : 0))
            pressure.cause = cause;
    uint64_t lost = pressure.fragmentation.pinned.bytes + pressure.fragmentation.unusable.bytes;
    if (!pressure.cause ||
        (!heap->nursery.is_degraded && lost <= range_size(heap->nursery.range) / PINNED_SHARE))
        return true;
    if (pressure.cause->example->kind == PIN_HANDLE && heap->execution.has_class_library &&
        !find_keeper(diagnosis, &pressure, error))
        return false;
    // Hundreds of waiting threads each pin a few objects, and none of them is to blame.
    enum pin_kind kind = pressure.cause->example->kind;
    bool is_spread = !heap->nursery.is_degraded && (kind == PIN_STACK || kind == PIN_REGISTER) &&
                     pressure.cause->young * PINNED_SHARE < diagnosis->pins.young;
    (is_spread ? diagnosis_note : diagnosis_add)(diagnosis, FINDING_PINS, &pressure,
                                                 sizeof pressure);
    return true;
}
