// Semaphores, events, queues and barriers: what threads and tasks wait at that records no owner.
#ifndef INSPECTOR_ANALYSIS_DOTNET_LOCKS_SYNCHRONIZERS_H
#define INSPECTOR_ANALYSIS_DOTNET_LOCKS_SYNCHRONIZERS_H

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/stacks/wait.h"

enum synchronizer_kind {
    // To wait at these is how a program idles.
    SYNCHRONIZER_EVENT,
    SYNCHRONIZER_SIGNAL, // a semaphore that is not known to have begun with permits
    SYNCHRONIZER_EMPTY_QUEUE,
    SYNCHRONIZER_MUTEX, // it has an owner, and is here only for its name
    // At these, somebody owes the waiters something.
    SYNCHRONIZER_PERMITS,
    SYNCHRONIZER_FULL_QUEUE,
    SYNCHRONIZER_COUNTDOWN,
    SYNCHRONIZER_BARRIER,
};

// Threads are numbered as in heap.threads, and awaits follow them.
typedef VECTOR(uint32_t) party_list;

struct synchronizer {
    enum synchronizer_kind kind;
    struct object object;
    const char *field; // that holds it, in the program's own classes; may be NULL
    node_t owner;      // that has the field; NO_NODE for a static one
    int64_t count;     // the permits left, or the signals or participants that have come
    int64_t capacity;  // 0 if it has none, or it is unknown
    thread_list threads;
    instance_list tasks; // that WaitAsync has returned, oldest first

    // Set by releasers_find.
    party_list waiters;       // the threads, and the program's async methods that await the tasks
    party_list releasers;     // they are in a method that may let a waiter go on
    bool are_releasers_known; // and no timer or queued work may do so instead
    bool is_paired;           // a method that waits here also releases
};

typedef VECTOR(struct synchronizer) synchronizer_list;

// Those that are awaited, most waiters first. Gives each such wait its `object` and `field`.
synchronizer_list synchronizers_find(const struct graph *graph, struct values *values,
                                     wait_list *waits);
void synchronizers_free(synchronizer_list *synchronizers);

static inline size_t synchronizer_queue(const struct synchronizer *synchronizer)
{
    return synchronizer->threads.count + synchronizer->tasks.count;
}

// Its waiters have been let go, and have yet to wake.
static inline bool synchronizer_is_open(const struct synchronizer *synchronizer)
{
    if (synchronizer->kind == SYNCHRONIZER_BARRIER)
        return (int64_t)synchronizer->threads.count > synchronizer->count;
    return synchronizer->kind == SYNCHRONIZER_PERMITS
               ? synchronizer->count > 0
               : synchronizer->capacity && synchronizer->count >= synchronizer->capacity;
}

// The object of the class that is in most of the slots of the thread's frames that match; a stale
// slot may have another. Not an object if there is none.
struct value object_in_frames(const struct graph *graph, struct values *values,
                              const struct heap_thread *thread, const char *frame_pattern,
                              const char *class_pattern);

#endif
