// Which threads use the processor. Needs PART_WAITS.
#ifndef INSPECTOR_ANALYSIS_THREADS_PROCESSOR_H
#define INSPECTOR_ANALYSIS_THREADS_PROCESSOR_H

#include "inspector/analysis/stacks/stacks.h"

// At the stop, or when another process sent the signal for its core.
bool thread_is_running(const struct heap_thread *thread);
// For most of the watch it ran, or waited for a processor. False if there was no watch.
bool thread_is_busy(const struct heap *heap, const struct heap_thread *thread);
// Finer than this, being stopped would change the order of idle threads.
static inline uint64_t thread_centiseconds(const struct heap_thread *thread)
{
    return thread->processor.total_ns / 10000000;
}
// For a thread_list: the most processor time first, or where that is unknown, those that run.
int compare_busiest(const void *a, const void *b);

#endif
