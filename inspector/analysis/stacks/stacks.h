// Reading stacks: which are equal, where one repeats itself, and where the program's own code is.
#ifndef INSPECTOR_ANALYSIS_STACKS_STACKS_H
#define INSPECTOR_ANALYSIS_STACKS_STACKS_H

#include "inspector/model/heap.h"

typedef VECTOR(const struct heap_thread *) thread_list;

// NULL if there is none.
const struct heap_thread *thread_with_tid(const struct heap *heap, int32_t tid);
// The thread that a signal has hit: one that crashed, or else the one that ended the process.
const struct heap_thread *signalled_thread(const struct heap *heap);
// The signal that a thread's trouble began with, even in a snapshot that keeps only the last.
struct first_signal thread_fault(const struct heap_thread *thread);
// The frame that faulted, or the one that called abort() or raise(); NULL if there is none.
const struct frame *signal_origin(const struct heap_thread *thread);
// Those that a stop of the world is waiting for. Needs PART_WAITS.
thread_list late_threads(const struct heap *heap);

// Whether `filter` is the thread's tid, or is found in its name or in a frame's. A filter with a
// `*` has to match a whole name.
bool thread_matches(const struct heap_thread *thread, const char *filter);

// Equal for threads with the same methods and functions on their stacks, at the same lines.
uint64_t stack_hash(const struct heap_thread *thread);

// `period` frames from `first` on, which come `repeats` times in a row.
struct frame_run {
    size_t first, period, repeats;
};

typedef VECTOR(struct frame_run) frame_run_list;

// The whole stack, innermost first, with each recursion as one run.
frame_run_list stack_runs(const struct heap_thread *thread);

// By frame, whether it tells the programmer something: their own code, what that calls directly,
// their native libraries, and where a signal struck. The caller frees it.
bool *stack_relevance(const struct heap_thread *thread);

// The frame outside a recursion that began it, or NULL.
const struct frame *recursion_entry(const struct heap_thread *thread, struct frame_run run);

// If the innermost managed frame calls native code that is not the runtime's, the name that the
// program has for that function; otherwise NULL.
const char *foreign_call(const struct heap_thread *thread, size_t first);

#endif
