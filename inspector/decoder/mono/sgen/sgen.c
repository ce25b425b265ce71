#include "inspector/decoder/mono/sgen/sgen.h"

#include "inspector/decoder/mono/sgen/internal.h"

static bool is_in(struct module *module)
{
    return module_contains_text(module, "SGen worker"); // the name of its thread
}

static void release(struct mono *mono)
{
    sgen_forget_large_objects(&sgen_of(mono)->large);
}

static void resolve_layout(struct mono *mono, struct resolver *resolver)
{
    sgen_resolve_layout(resolver, &sgen_of(mono)->layout);
}

static bool read_spaces(struct mono *mono, struct heap *heap, struct error *error)
{
    sgen_describe_collector(mono, heap);
    return sgen_read_spaces(mono, heap, error);
}

static void read_parts(struct mono *mono, struct heap *heap, const struct map *thread_by_statics,
                       struct root_namer *namer)
{
    sgen_of(mono)->empty_blocks.left = 0;
    sgen_read_roots(mono, heap, thread_by_statics, namer);
    sgen_read_handles(mono, heap);
    if (heap->parts & PART_FINALIZERS)
        sgen_read_finalizers(mono, heap);
    if (heap->parts & (PART_PINNING_ROOTS | PART_CARDS))
        sgen_read_cemented(mono, heap);
    if (heap->parts & PART_CARDS)
        sgen_read_cards(mono, heap);
    if (heap->parts & PART_LAST_PINS)
        sgen_read_last_pins(mono, heap);
    if (heap->parts & PART_AREAS)
        sgen_read_areas(mono, heap);
}

// 4.8 has an end of its own, which later releases leave null.
static address_t stack_end(struct mono *mono, address_t info)
{
    return peek(mono, info, sgen_layout(mono)->mutator.stack_end);
}

static bool skips_thread(struct mono *mono, address_t info)
{
    return peek(mono, info, sgen_layout(mono)->mutator.gc_disabled);
}

const struct mono_collector sgen_collector = {
    .is_in = is_in,
    .state_size = sizeof(struct sgen),
    .release = release,
    .resolve_layout = resolve_layout,
    .rules = SGEN_RULES,
    .find_failed_check = sgen_find_failed_check,
    .classify_stop = sgen_classify_stop,
    .read_spaces = read_spaces,
    .read_parts = read_parts,
    .finish_parts = sgen_finish_areas,
    .read_layout = sgen_read_layout,
    .pinning_done_function = sgen_begin_watching_pins,
    .read_pin_queue = sgen_read_pin_queue,
    .probes = &sgen_probe_operations,
    .stack_end = stack_end,
    .skips_thread = skips_thread,
    .read_world_stop = sgen_read_world_stop,
};
