#include "inspector/decoder/mono/sgen/internal.h"
#include "support/clock.h"

enum {
    TICKS_PER_MILLISECOND = 10000
};

// The collector takes the GC mutex and notes the top of its own stack before it signals anyone. The
// note is cleared before the world restarts.
static int32_t find_collector(struct mono *mono, struct heap *heap,
                              const struct mono_thread *threads)
{
    const struct sgen_layout *layout = sgen_layout(mono);
    pid_t owner =
        (pid_t)peek(mono, layout->collector.gc_mutex.address, layout->collector.mutex_owner);
    for (size_t i = 0; owner && i < heap->threads.count; i++)
        if (target_threads(mono->base.target)->items[i].inner_tid == owner && threads[i].info &&
            peek(mono, threads[i].info, layout->mutator.stack_start))
            return (int32_t)i;
    return NO_THREAD;
}

// Mono 6 first waits for the threads in managed code to reach a safepoint. Only then, and only if
// suspension is not cooperative, does it signal those in native code.
static bool waits_for_native_code(struct mono *mono, struct heap *heap,
                                  const struct mono_thread *threads)
{
    for (size_t i = 0; i < heap->threads.count; i++)
        if (threads[i].info && mono_thread_state(mono, threads[i].info) ==
                                   mono->layout.execution.stop.suspend_requested)
            return false;
    return !mono_suspends_cooperatively(mono);
}

static enum stop_role role_of(struct mono *mono, address_t info, bool is_native_code_late)
{
    const struct execution_layout *layout = &mono->layout.execution;
    const struct mutator_layout *mutator = &sgen_layout(mono)->mutator;
    if (!info || !mono_thread_is_scanned(mono, info) || peek(mono, info, mutator->skip))
        return STOP_ROLE_NONE;
    int64_t state = mono_thread_state(mono, info);
    if (state == layout->stop.suspend_requested)
        return STOP_ROLE_LATE;
    if (state == layout->stop.blocking_suspend_requested)
        return is_native_code_late ? STOP_ROLE_LATE : STOP_ROLE_NONE;
    if (state != layout->stop.running && state != mono->layout.thread.blocking)
        return STOP_ROLE_STOPPED;
    // 4.8 leaves the state alone. Each thread notes the top of its stack in the signal handler.
    if (!peek(mono, info, mutator->stack_end))
        return STOP_ROLE_NONE;
    return peek(mono, info, mutator->stack_start) ? STOP_ROLE_STOPPED : STOP_ROLE_LATE;
}

// Mono's clock is the monotonic one, which a core does not record.
static uint64_t milliseconds_waited(struct mono *mono)
{
    uint64_t began =
        peek_variable(mono, sgen_layout(mono)->collector.stop_began) / TICKS_PER_MILLISECOND;
    uint64_t now = (uint64_t)clock_milliseconds();
    return target_can_run(mono->base.target) && began && began <= now ? now - began + 1 : 0;
}

void sgen_read_world_stop(struct mono *mono, struct heap *heap, const struct mono_thread *threads)
{
    int32_t collector = heap->is_collecting ? NO_THREAD : find_collector(mono, heap, threads);
    if (collector == NO_THREAD)
        return;
    bool is_native_code_late = waits_for_native_code(mono, heap, threads);
    for (size_t i = 0; i < heap->threads.count; i++)
        heap->threads.items[i].stop_role = role_of(mono, threads[i].info, is_native_code_late);
    heap->threads.items[collector].stop_role = STOP_ROLE_COLLECTOR;
    heap->execution.stop_milliseconds = milliseconds_waited(mono);
}
