#include "inspector/decoder/mono/execution/crash_signs.h"
#include "inspector/decoder/mono/execution/samples.h"
#include "inspector/decoder/mono/sgen/internal.h"
#include "support/clock.h"

static uint64_t statistic(struct mono *mono, struct member member)
{
    return peek(mono, sgen_layout(mono)->collector.stats.address, member);
}

// A concurrent collection is counted by Mono when it begins, and by us when it ends.
static uint64_t count_collections(struct mono *mono)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    return statistic(mono, layout->minor_count) + statistic(mono, layout->major_count) -
           sgen_is_marking(mono);
}

static bool read_fragments(struct mono *mono, struct nursery_use *use)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    struct range nursery = sgen_nursery_range(mono);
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
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    uint64_t majors = statistic(mono, layout->major_count);
    bool is_concurrent = peek(mono, layout->major.address, layout->major_is_concurrent);
    use->early_collections = is_concurrent ? 2 * majors - sgen_is_marking(mono) : majors;
    use->degraded_bytes = peek_variable(mono, layout->degraded_mode);
    use->large_objects = peek_variable(mono, sgen_layout(mono)->space.large.count);
    use->large_bytes = peek_variable(mono, sgen_layout(mono)->space.large.committed);
    use->time_ns = clock_nanoseconds();
    use->collecting_ns =
        (statistic(mono, layout->minor_time) + statistic(mono, layout->major_time)) *
        NANOSECONDS_PER_TICK;
    if (sgen_is_collecting(mono) || !read_fragments(mono, use))
        return false;
    reader_forget(decoder->reader);
    return !sgen_is_collecting(mono) && count_collections(mono) == use->collections;
}

static bool find_pause_functions(struct decoder *decoder, address_t *functions)
{
    const struct probe_layout *layout = &sgen_layout((struct mono *)decoder)->probe;
    functions[PROBE_PAUSE_BEGINS] = layout->stop_world;
    functions[PROBE_WORLD_STOPPED] = layout->world_stopped;
    functions[PROBE_COLLECTS] = sgen_layout((struct mono *)decoder)->pinning.done_function;
    functions[PROBE_PAUSE_ENDED] = layout->world_restarted;
    return layout->stop_world && layout->world_stopped && functions[PROBE_COLLECTS] &&
           layout->world_restarted;
}

// The second argument is the very figure that Mono's log gives as `stw`.
static void read_pause(struct decoder *decoder, const struct probe_hit *hit, struct pause *pause)
{
    const struct collector_layout *layout = &sgen_layout((struct mono *)decoder)->collector;
    pause->generation = (int32_t)probe_argument(decoder->arch, hit, 0) == layout->generation_old;
    pause->pause_ns = probe_argument(decoder->arch, hit, 1) * NANOSECONDS_PER_TICK;
}

static uint64_t count_paused_ticks(struct mono *mono)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    uint64_t ticks = statistic(mono, layout->minor_time) + statistic(mono, layout->major_time);
    if (layout->stop_world_time.address && layout->restart_world_time.address)
        ticks += peek_variable(mono, layout->stop_world_time) +
                 peek_variable(mono, layout->restart_world_time);
    return ticks;
}

static struct collector_counts read_counts(struct decoder *decoder)
{
    struct mono *mono = (struct mono *)decoder;
    const struct space_layout *layout = &sgen_layout(mono)->space;
    uint64_t blocks = peek_variable(mono, sgen_layout(mono)->collector.blocks_allocated) -
                      peek_variable(mono, sgen_layout(mono)->collector.blocks_freed);
    return (struct collector_counts){
        .collections = count_collections(mono),
        .heap_bytes = range_size(sgen_nursery_range(mono)) + blocks * sgen_block_size(mono) +
                      peek_variable(mono, layout->large.committed),
        .paused_ns = count_paused_ticks(mono) * NANOSECONDS_PER_TICK,
        .is_collecting = sgen_is_collecting(mono),
    };
}

static size_t count_woken_threads(struct decoder *decoder)
{
    struct mono *mono = (struct mono *)decoder;
    mono_thread_list threads = {0};
    if (!mono_suspends_cooperatively(mono))
        mono_list_threads(mono, &threads);
    size_t count = threads.count;
    vector_free(&threads);
    return count;
}

static struct pause_times read_stop_clock(struct mono *mono)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    reader_forget(mono->base.reader);
    return (struct pause_times){
        .read_ns = clock_nanoseconds(),
        .began_ns = peek_variable(mono, layout->stop_began) * NANOSECONDS_PER_TICK,
        .ended_ns = peek_variable(mono, layout->stop_ended) * NANOSECONDS_PER_TICK,
        .suspended_ns = peek_variable(mono, layout->stop_world_time) * NANOSECONDS_PER_TICK,
        .stops = (uint32_t)peek_variable(mono, layout->stop_count),
    };
}

static bool read_pause_times(struct decoder *decoder, struct pause_times *times)
{
    struct mono *mono = (struct mono *)decoder;
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    if (!layout->stop_began.address || !layout->stop_ended.address || !layout->stop_count.address ||
        !layout->stop_world_time.address)
        return false;
    *times = read_stop_clock(mono);
    times->collections = count_collections(mono);
    times->major_collections = times->collections - statistic(mono, layout->minor_count);
    struct pause_times again = read_stop_clock(mono);
    return again.began_ns == times->began_ns && again.ended_ns == times->ended_ns &&
           again.suspended_ns == times->suspended_ns;
}

const struct probe_operations sgen_probe_operations = {
    .stacks = &mono_stack_operations,
    .never_sampled =
        "interned strings, and other small objects that Mono itself allocates pinned or old",
    .begin_allocations = sgen_begin_allocations,
    .end_allocations = sgen_end_allocations,
    .refresh_allocations = sgen_refresh_allocations,
    .read_allocation = sgen_read_allocation,
    .read_thread_bytes = sgen_read_thread_bytes,
    .read_nursery_use = read_nursery_use,
    .find_pause_functions = find_pause_functions,
    .read_pause = read_pause,
    .read_counts = read_counts,
    .count_woken_threads = count_woken_threads,
    .read_pause_times = read_pause_times,
    .find_crash_signs = mono_find_crash_signs,
};
