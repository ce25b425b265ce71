/*
 * The threads that share the tracing of a pause. The collecting thread leads: it starts alone, and
 * gives half its work away only once there proves to be plenty. It never waits for a helper to
 * arrive, so a busy machine costs only the help.
 */
#ifndef TENURE_WORKERS_H
#define TENURE_WORKERS_H

#include "target-runtime/src/options.h"
#include "target-runtime/src/system.h"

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

#endif
