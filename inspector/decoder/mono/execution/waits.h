// Which lock or thread each sleeping thread waits for.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_WAITS_H
#define INSPECTOR_DECODER_MONO_EXECUTION_WAITS_H

#include "inspector/decoder/mono/stacks/unwinder.h"
#include "inspector/decoder/sleepers.h"

// A Mutex and its owner, or in 4.8 also a thread's own handle. Its waiters sleep inside `range`.
struct owned_handle {
    struct range range;
    enum resource_kind resource;
    int32_t tid;
};

// One serves all the threads of a pause.
struct wait_reader {
    struct mono *mono;
    struct heap *heap;
    struct sleepers sleepers;
    struct map tid_by_lock_id, tid_by_pthread;
    VECTOR(struct owned_handle) handles; // ascending
    struct map thread_by_handle;         // to a struct heap_thread
    struct map seen_monitors;
    struct map object_by_event; // of each thread in Monitor.Wait on one of `seen_monitors`
};

// `threads` has one entry for each of heap.threads.
void mono_wait_reader_init(struct wait_reader *reader, struct mono *mono, struct heap *heap,
                           const struct mono_thread *threads);
void mono_wait_reader_finish(struct wait_reader *reader);

// `info` is the thread's MonoThreadInfo, or 0.
void mono_read_wait(struct wait_reader *reader, address_t info, const struct target_thread *state,
                    const activation_list *activations, struct heap_thread *thread);

// The lock in each object's header, which inflates to a monitor. All zero if this build does not
// describe it.
struct lock_format mono_lock_format(const struct mono *mono);
// The monitor of the object that may start at `object`; 0 if its lock is not inflated.
address_t mono_monitor_of(struct mono *mono, address_t object);
// The lock_id of the thread that holds a monitor, or 0.
uint32_t mono_monitor_owner(struct mono *mono, address_t monitor);

// Fills execution.monitors.
void mono_read_monitors(struct mono *mono, struct heap *heap);

#endif
