#include "inspector/access/process/breakpoint.h"

#include "inspector/access/errors.h"
#include "inspector/access/process/armed_threads.h"
#include "inspector/access/process/process.h"

#include <errno.h>

struct breakpoint {
    struct process *process;
    breakpoint_hit *hit;
    breakpoint_gone *gone;
    void *context;
    struct armed_threads armed;
    struct tracing_thread tracing;
};

static bool arm_all(void *context, struct error *error)
{
    struct breakpoint *breakpoint = context;
    tracee_list tracees = {0};
    // The stops stay unconsumed, so `serve` finds them and lets each thread go on.
    bool is_armed =
        tracer_stop_all(breakpoint->process->target.pid, FOLLOW_THREADS, &tracees, error) &&
        process_check_unchanged(breakpoint->process, error) &&
        armed_threads_arm(&breakpoint->armed, &tracees, error);
    vector_free(&tracees);
    return is_armed;
}

static void serve(void *context)
{
    struct breakpoint *breakpoint = context;
    pid_t pid = breakpoint->process->target.pid;
    while (!breakpoint->tracing.is_ending) {
        struct tracee tracee;
        bool has_stop = tracer_wait(pid, &tracee);
        if (!has_stop && errno == EINTR)
            continue;
        if (!has_stop || tracee.stop == STOP_EXEC ||
            (tracee.stop == STOP_EXITED && tracee.tid == pid)) {
            breakpoint->gone(breakpoint->context);
            return;
        }
        enum arrival arrival = armed_threads_receive(&breakpoint->armed, &tracee);
        if (arrival == ARRIVAL_AT_FUNCTION)
            breakpoint->hit(breakpoint->context);
        if (arrival != ARRIVAL_GONE)
            armed_threads_resume(&breakpoint->armed, &tracee);
    }
}

// The end of the tracing thread then detaches every thread, without stopping any.
static void disarm_all(void *context)
{
    struct breakpoint *breakpoint = context;
    armed_threads_disarm(&breakpoint->armed);
}

struct breakpoint *breakpoint_set(struct target *target, address_t function, breakpoint_hit *hit,
                                  breakpoint_gone *gone, void *context, struct error *error)
{
    static const struct tracing_work work = {
        .name = TRACER_OF_WATCH, .begin = arm_all, .serve = serve, .end = disarm_all};
    if (!target_is_live(target)) {
        error_raise(error, ERROR_NOT_RUNNING, "a core cannot be watched");
        return NULL;
    }
    struct breakpoint *breakpoint = memory_new(1, sizeof *breakpoint);
    *breakpoint = (struct breakpoint){.process = process_of(target),
                                      .armed = {target, .function = function},
                                      .hit = hit,
                                      .gone = gone,
                                      .context = context};
    if (tracing_thread_start(&breakpoint->tracing, &work, breakpoint, error))
        return breakpoint;
    free(breakpoint);
    return NULL;
}

uint64_t breakpoint_misses(const struct breakpoint *breakpoint)
{
    return breakpoint->armed.misses;
}

void breakpoint_remove(struct breakpoint *breakpoint)
{
    if (!breakpoint)
        return;
    tracing_thread_finish(&breakpoint->tracing);
    free(breakpoint);
}
