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

#endif
