#include "inspector/analysis/threads/processor.h"

#include "support/sort.h"

enum {
    LEAST_LOOKS = 4,
    // A thread that only wakes often may be found waiting for a processor too, but uses less.
    LEAST_PART_OF_PROCESSOR = 25,
};

bool thread_is_running(const struct heap_thread *thread)
{
    const struct first_signal *fault = &thread->fault;
    if (fault->is_external && fault->frame && fault->frame < thread->frames.count)
        return thread->frames.items[fault->frame].kind == FRAME_MANAGED;
    return !thread->wait.is_asleep;
}

bool thread_is_busy(const struct heap *heap, const struct heap_thread *thread)
{
    const struct activity *activity = &heap->execution.activity;
    const struct processor_use *use = &thread->processor;
    if (activity->looks < LEAST_LOOKS)
        return false;
    return use->recent_ns > activity->watched_ns / 2 || use->looks_running >= activity->looks ||
           (use->looks_running >= activity->looks - activity->looks / 4 &&
            use->recent_ns > activity->watched_ns / LEAST_PART_OF_PROCESSOR);
}

static uint64_t rank_of(const struct heap_thread *thread)
{
    if (thread->processor.has_total)
        return thread_centiseconds(thread);
    return thread_is_running(thread) ? UINT64_MAX : 0;
}

int compare_busiest(const void *a, const void *b)
{
    const struct heap_thread *left = *(const struct heap_thread *const *)a;
    const struct heap_thread *right = *(const struct heap_thread *const *)b;
    int order = compare_u64(rank_of(right), rank_of(left));
    return order ? order : compare_u64(left->tid, right->tid);
}
