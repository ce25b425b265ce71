/* The collector's own threads, and the processors that they run on. */
#ifndef TENURE_OWN_THREADS_H
#define TENURE_OWN_THREADS_H

#include "target-runtime/src/options.h"
#include "target-runtime/src/system.h"

#include <pthread.h>

/* How many processors the calling thread may use. */
size_t tenure_processor_count(void);

/*
 * Lets `thread` run wherever the caller may, except where the caller is now. Unless a processor is
 * idle, Linux tends to wake a thread beside its waker, and the two then merely take turns.
 */
void tenure_place_elsewhere(pthread_t thread);
/* Lends the caller's processor to a thread that it must wait for, and that has lost its own. */
void tenure_place_here(pthread_t thread);

/*
 * The threads that share the tracing of a pause. The collecting thread leads: it starts alone, and
 * gives half its work away only once there proves to be plenty. It never waits for a helper to
 * arrive, so a busy machine costs only the help.
 */
enum {
    MAX_HANDOFF = 1024 /* items; every stack must have room for so many */
};

typedef TENURE_TABLE(uintptr_t) work_stack;

struct workers_job {
    /* Called by the leader before it starts a helper. NULL if there is no memory for the stack. */
    work_stack *(*stack_of)(size_t member);
    /* Does about a microsecond's worth of the member's stack, or all of it if that is less. */
    void (*do_some)(size_t member, bool shared);
    /* Asked by the leader before each of its handoffs. */
    bool (*wants_help)(void);
};

/* `size` counts the leader, which is member 0. 0 means one for each processor. */
void tenure_workers_init(const struct workers_job *job, size_t size);
void tenure_workers_shutdown(void);
/* In the child of a fork, which has none of the threads. */
void tenure_workers_forked(void);

/* For the leader: returns when every member's stack is empty. */
void tenure_workers_run(void);

/* The thread that does the work of marking.h while the program runs. */
void tenure_marker_init(void);
void tenure_marker_shutdown(void);

/* Starts the thread if need be; false if it cannot. */
bool tenure_marker_available(void);
bool tenure_marker_is_idle(void);
/* Whether it has work but no processor. */
bool tenure_marker_is_stalled(void);
/*
 * For a running thread: waits until it is idle, the time is up, or another thread wants a pause.
 * If it is stalled, the thread does its work meanwhile.
 */
void tenure_marker_await_briefly(uint64_t limit_ns);

/* The marker stands still between these two. Without `wake`, an idle one stays idle. */
void tenure_marker_suspend(void);
void tenure_marker_resume(bool wake);
/* Takes the place of resuming in the child of a fork, which has no marker. */
void tenure_marker_forked(void);

/*
 * Page faults can cost more than all the copying of a pause, so they are taken beforehand. While a
 * heap grows, a thread of the library's takes them on another processor. Callers hold the heap
 * lock.
 */
void tenure_pager_init(bool may_use_thread);
void tenure_pager_shutdown(void);
/* In the child of a fork, which does not have the thread. */
void tenure_pager_forked(void);

/* The most that should be populated now, if the caller is not to be held up for long. */
size_t tenure_pager_step(void);
/* Makes free memory of the old generation resident, now or very soon. */
void tenure_pager_populate(struct tenure_range range);
/*
 * For a new large object with references. A page that is read before it is written, as in a hash
 * table, takes two faults, and the second interrupts every other processor that the program runs
 * on.
 */
void tenure_pager_populate_table(const char *table, size_t size);

#endif
