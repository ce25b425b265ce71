// The short-lived thread that traces a process. While it lives, job control cannot suspend us:
// a stalled inspector would stall the target. There is at most one at a time.
#ifndef INSPECTOR_ACCESS_PROCESS_TRACING_THREAD_H
#define INSPECTOR_ACCESS_PROCESS_TRACING_THREAD_H

#include "support/error.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

// The thread's name tells another pinspect whether the target will soon be free.
#define TRACER_OF_PAUSE "pinspect-pause"
#define TRACER_OF_WATCH "pinspect-watch"
#define TRACER_OF_CRASHES "pinspect-crash"

struct tracing_work {
    const char *name;
    // Gets hold of the target. The caller of tracing_thread_start waits for this.
    bool (*begin)(void *context, struct error *error);
    // May be NULL. Runs after a successful `begin`; a blocking call in it fails with EINTR once
    // `is_ending` is set.
    void (*serve)(void *context);
    // Lets the target go, after a failed `begin` too.
    void (*end)(void *context);
    // Whether a Ctrl-Z takes effect at the end, or is dropped.
    bool defers_suspension;
};

struct tracing_thread {
    const struct tracing_work *work;
    void *context;
    struct error *error;
    bool has_begun;
    atomic_bool is_ending;
    pthread_t handle;
    pid_t tid;
    sem_t begun, may_end;
    struct sigaction saved_actions[4];
};

// Waits a few seconds for another pinspect to end its pause.
bool tracing_thread_start(struct tracing_thread *thread, const struct tracing_work *work,
                          void *context, struct error *error);
// Interrupts a blocking call in `serve`, unless that has not quite begun.
void tracing_thread_wake(struct tracing_thread *thread);
// Returns once the kernel has let go of everything that the thread traced.
void tracing_thread_finish(struct tracing_thread *thread);

#endif
