#include "inspector/decoder/mono/sgen/internal.h"

enum {
    NO_GENERATION = -1,
    DEFAULT_NURSERY_SIZE = 4 << 20,
};

bool sgen_is_collecting(struct mono *mono)
{
    return (int32_t)peek_variable(mono, sgen_layout(mono)->collector.generation) != NO_GENERATION;
}

bool sgen_is_marking(struct mono *mono)
{
    return peek_variable(mono, sgen_layout(mono)->collector.concurrent_in_progress) != 0;
}

// The slow allocation path runs under the GC mutex and sets no flag. The mutex is held most of the
// time in a busy process, but an owner that waits in the kernel has nothing half-built.
static bool is_in_slow_path(struct mono *mono)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    if (!peek(mono, layout->gc_mutex.address, layout->mutex_lock))
        return false;
    pid_t owner = (pid_t)peek(mono, layout->gc_mutex.address, layout->mutex_owner);
    bool is_any_running = false;
    VECTOR_EACH(thread, target_threads(mono->base.target)) {
        if (thread->inner_tid == owner)
            return !thread->in_system_call;
        is_any_running |= !thread->in_system_call;
    }
    // A core taken from outside the PID namespace has other IDs, so any thread may be the owner.
    return owner && is_any_running;
}

static bool is_in_fast_path(struct mono *mono)
{
    mono_thread_list threads = {0};
    mono_list_threads(mono, &threads);
    bool is_inside = false;
    VECTOR_EACH(thread, &threads)
        is_inside |= peek(mono, thread->info, sgen_layout(mono)->mutator.in_critical_region) != 0;
    vector_free(&threads);
    return is_inside;
}

enum stop_quality sgen_classify_stop(struct mono *mono)
{
    if (sgen_is_collecting(mono))
        return STOP_IN_COLLECTION;
    return is_in_slow_path(mono) || is_in_fast_path(mono) ? STOP_IN_ALLOCATOR : STOP_EXACT;
}

static const char *describe_modes(struct mono *mono, struct heap *heap)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    address_t major = layout->major.address, minor = layout->minor.address;
    return arena_format(
        &heap->arena, "SGen, %s%s mark-sweep, %s%s nursery%s",
        peek(mono, major, layout->major_is_concurrent) ? "concurrent" : "serial",
        peek(mono, major, layout->major_is_parallel) ? " parallel" : "",
        peek(mono, minor, layout->minor_is_split) ? "split" : "simple",
        peek(mono, minor, layout->minor_is_parallel) ? " parallel" : "",
        peek_variable(mono, sgen_layout(mono)->space.nursery.canaries) ? " with canaries" : "");
}

// Mono's times for collections leave out stopping and restarting the threads, which can be most of
// what the program feels.
static void count_whole_pauses(struct mono *mono, struct heap *heap)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    if (!layout->stop_world_time.address || !layout->restart_world_time.address)
        return;
    uint64_t stopping = peek_variable(mono, layout->stop_world_time);
    uint64_t restarting = peek_variable(mono, layout->restart_world_time);
    uint64_t all = stopping + restarting + peek(mono, layout->stats.address, layout->minor_time) +
                   peek(mono, layout->stats.address, layout->major_time);
    vector_push(&heap->counters,
                (struct counter){"stop_world_ns", stopping * NANOSECONDS_PER_TICK});
    vector_push(&heap->counters,
                (struct counter){"restart_world_ns", restarting * NANOSECONDS_PER_TICK});
    vector_push(&heap->counters, (struct counter){"total_pause_ns", all * NANOSECONDS_PER_TICK});
}

static void read_counters(struct mono *mono, struct heap *heap)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    address_t stats = layout->stats.address;
    const struct counter counters[] = {
        {"minor_collections", peek(mono, stats, layout->minor_count)},
        {"major_collections", peek(mono, stats, layout->major_count)},
        {"minor_pause_ns", peek(mono, stats, layout->minor_time) * NANOSECONDS_PER_TICK},
        {"major_pause_ns", peek(mono, stats, layout->major_time) * NANOSECONDS_PER_TICK},
        {"concurrent_marking_ns",
         peek(mono, stats, layout->concurrent_time) * NANOSECONDS_PER_TICK},
        {"blocks_allocated", peek_variable(mono, layout->blocks_allocated)},
        {"blocks_freed", peek_variable(mono, layout->blocks_freed)},
        {"blocks_lazily_swept", peek_variable(mono, layout->blocks_lazily_swept)},
    };
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        vector_push(&heap->counters, counters[i]);
    count_whole_pauses(mono, heap);
}

// SGen keeps max-heap-size, or all ones if none was given. Release 4 first takes off the nursery's
// size, and those up to 6.8 the default nursery's, whatever the real one is.
static uint64_t read_heap_limit(struct mono *mono, const char *version)
{
    struct variable variable = sgen_layout(mono)->collector.heap_limit;
    uint64_t limit = variable.address ? peek_variable(mono, variable) : UINT64_MAX;
    if (limit == UINT64_MAX)
        return 0;
    return limit + (strverscmp(version, "5") < 0      ? range_size(sgen_nursery_range(mono))
                    : strverscmp(version, "6.12") < 0 ? DEFAULT_NURSERY_SIZE
                                                      : 0);
}

void sgen_describe_collector(struct mono *mono, struct heap *heap)
{
    heap->collector = describe_modes(mono, heap);
    heap->is_collecting = sgen_is_collecting(mono);
    heap->is_marking = sgen_is_marking(mono);
    heap->heap_quota.limit = read_heap_limit(mono, heap->runtime_version);
    read_counters(mono, heap);
}
