#include "inspector/decoder/mono/boehm/boehm.h"

#include "inspector/decoder/mono/boehm/internal.h"

static void release(struct mono *mono)
{
    vector_free(&boehm_of(mono)->fixed_slots);
    vector_free(&boehm_of(mono)->areas);
}

static void resolve_layout(struct mono *mono, struct resolver *resolver)
{
    boehm_resolve_layout(resolver, &boehm_of(mono)->layout);
}

static bool read_spaces(struct mono *mono, struct heap *heap, struct error *error)
{
    heap_set_lack(heap, PART_NURSERY | PART_CARDS | PART_LAST_PINS, LACK_IN_RUNTIME);
    boehm_describe_collector(mono, heap);
    boehm_find_handle_blocks(mono);
    return boehm_read_spaces(mono, heap, error);
}

static void read_parts(struct mono *mono, struct heap *heap, const struct map *thread_by_statics,
                       struct root_namer *namer)
{
    if (heap->parts & PART_PINNING_ROOTS)
        boehm_adjust_stack_roots(mono, heap);
    boehm_read_roots(mono, heap, thread_by_statics, namer);
    boehm_read_handles(mono, heap);
    if (heap->parts & PART_FINALIZERS)
        boehm_read_finalizers(mono, heap);
    if (heap->parts & PART_AREAS)
        vector_append(&heap->areas, &boehm_of(mono)->areas);
}

// A stripped file changes nothing here, and each header is checked as it is read.
const struct mono_collector boehm_collector = {
    .is_in = boehm_is_in,
    .state_size = sizeof(struct boehm),
    .release = release,
    .resolve_layout = resolve_layout,
    .classify_stop = boehm_classify_stop,
    .read_spaces = read_spaces,
    .read_parts = read_parts,
    .read_layout = boehm_read_layout,
    .probes = &boehm_probe_operations,
    .scans_every_thread = true,
    .scans_statics_blindly = true,
    .read_world_stop = boehm_read_world_stop,
};
