#include "inspector/decoder/mono/probes/probes.h"

#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/probes/allocations.h"
#include "inspector/decoder/mono/sgen/collector.h"
#include "inspector/decoder/mono/sgen/spaces.h"
#include "support/clock.h"

static uint64_t statistic(struct mono *mono, struct member member)
{
    return peek(mono, mono->layout.collector.stats.address, member);
}

// A concurrent collection is counted by Mono when it begins, and by us when it ends.
static uint64_t count_collections(struct mono *mono)
{
    const struct collector_layout *layout = &mono->layout.collector;
    return statistic(mono, layout->minor_count) + statistic(mono, layout->major_count) -
           mono_is_marking(mono);
}

static bool read_fragments(struct mono *mono, struct nursery_use *use)
{
    const struct space_layout *layout = &mono->layout.space;
    struct range nursery = mono_nursery_range(mono);
    address_list nodes = {0};
    address_t first =
        peek(mono, layout->nursery.mutator_allocator.address, layout->nursery.region_head);
    bool is_sound = mono_read_chain(mono, first, layout->nursery.next_in_order, &nodes);
    use->fragments.count = 0;
    VECTOR_EACH(node, &nodes) {
        struct nursery_fragment fragment = {peek(mono, *node, layout->nursery.fragment_start),
                                            peek(mono, *node, layout->nursery.fragment_next),
                                            peek(mono, *node, layout->nursery.fragment_end)};
        is_sound &= nursery.start <= fragment.start && fragment.start <= fragment.next &&
                    fragment.next <= fragment.end && fragment.end <= nursery.end;
        vector_push(&use->fragments, fragment);
    }
    vector_free(&nodes);
    return is_sound;
}

// A collection rebuilds the fragments, so none may run before or while they are read.
static bool read_nursery_use(struct decoder *decoder, struct nursery_use *use)
{
    struct mono *mono = (struct mono *)decoder;
    use->collections = count_collections(mono);
    // A concurrent major collection empties the nursery when it begins and when it ends.
    const struct collector_layout *layout = &mono->layout.collector;
    uint64_t majors = statistic(mono, layout->major_count);
    bool is_concurrent = peek(mono, layout->major.address, layout->major_is_concurrent);
    use->early_collections = is_concurrent ? 2 * majors - mono_is_marking(mono) : majors;
    use->degraded_bytes = peek_variable(mono, layout->degraded_mode);
    use->large_objects = peek_variable(mono, mono->layout.space.large.count);
    use->large_bytes = peek_variable(mono, mono->layout.space.large.committed);
    use->time_ns = clock_nanoseconds();
    use->collecting_ns =
        (statistic(mono, layout->minor_time) + statistic(mono, layout->major_time)) *
        NANOSECONDS_PER_TICK;
    if (mono_is_collecting(mono) || !read_fragments(mono, use))
        return false;
    reader_forget(decoder->reader);
    return !mono_is_collecting(mono) && count_collections(mono) == use->collections;
}

static bool find_pause_functions(struct decoder *decoder, address_t *functions)
{
    const struct probe_layout *layout = &((struct mono *)decoder)->layout.probe;
    functions[PROBE_PAUSE_BEGINS] = layout->stop_world;
    functions[PROBE_WORLD_STOPPED] = layout->world_stopped;
    functions[PROBE_COLLECTS] = ((struct mono *)decoder)->layout.pinning.done_function;
    functions[PROBE_PAUSE_ENDED] = layout->world_restarted;
    return layout->stop_world && layout->world_stopped && functions[PROBE_COLLECTS] &&
           layout->world_restarted;
}

// The second argument is the very figure that Mono's log gives as `stw`.
static void read_pause(struct decoder *decoder, const struct probe_hit *hit, struct pause *pause)
{
    const struct collector_layout *layout = &((struct mono *)decoder)->layout.collector;
    pause->generation = (int32_t)probe_argument(decoder->arch, hit, 0) == layout->generation_old;
    pause->pause_ns = probe_argument(decoder->arch, hit, 1) * NANOSECONDS_PER_TICK;
}

static struct collector_counts read_counts(struct decoder *decoder)
{
    struct mono *mono = (struct mono *)decoder;
    const struct space_layout *layout = &mono->layout.space;
    uint64_t blocks = peek_variable(mono, mono->layout.collector.blocks_allocated) -
                      peek_variable(mono, mono->layout.collector.blocks_freed);
    return (struct collector_counts){
        .collections = count_collections(mono),
        .heap_bytes = range_size(mono_nursery_range(mono)) + blocks * mono_block_size(mono) +
                      peek_variable(mono, layout->large.committed),
        .is_collecting = mono_is_collecting(mono),
    };
}

const struct probe_operations mono_probe_operations = {
    .never_sampled =
        "interned strings, and other small objects that Mono itself allocates pinned or old",
    .begin_allocations = mono_begin_allocations,
    .end_allocations = mono_end_allocations,
    .refresh_allocations = mono_refresh_allocations,
    .read_allocation = mono_read_allocation,
    .read_thread_bytes = mono_read_thread_bytes,
    .read_nursery_use = read_nursery_use,
    .find_pause_functions = find_pause_functions,
    .read_pause = read_pause,
    .read_counts = read_counts,
};
