// A perf_event_open breakpoint dies with its descriptor, and the signal that it sends is one that
// the target ignores. So our own death, at any moment, leaves nothing behind that can do harm.
#include "inspector/access/process/breakpoint.h"

#include "inspector/access/errors.h"
#include "inspector/access/process/perf_events.h"
#include "inspector/access/process/process.h"
#include "inspector/access/process/stepping.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct armed_thread {
    pid_t tid;
    int fd;               // -1 if it could not be armed
    bool was_at_function; // when it last stopped
    struct stepping stepping;
};

struct breakpoint {
    struct process *process;
    address_t function;
    breakpoint_hit *hit;
    breakpoint_gone *gone;
    void *context;
    int signal;
    atomic_uint_fast64_t misses;
    VECTOR(struct armed_thread) threads;
    struct tracing_thread tracing;
};

static int open_event(const struct breakpoint *breakpoint, pid_t tid)
{
    struct perf_event_attr event =
        perf_breakpoint(&breakpoint->process->target.arch, breakpoint->function);
    event.wakeup_events = 1;
    int fd = perf_open(&event, tid, ANY_CPU);
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    // O_ASYNC comes last: until the signal is chosen it would be SIGIO, which kills.
    if (fd >= 0 && (fcntl(fd, F_SETSIG, breakpoint->signal) != 0 ||
                    fcntl(fd, F_SETOWN_EX, &owner) != 0 || fcntl(fd, F_SETFL, O_ASYNC) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static struct armed_thread *arm(struct breakpoint *breakpoint, pid_t tid)
{
    vector_push(&breakpoint->threads,
                (struct armed_thread){.tid = tid, .fd = open_event(breakpoint, tid)});
    return &breakpoint->threads.items[breakpoint->threads.count - 1];
}

static void disarm(struct breakpoint *breakpoint, struct armed_thread *thread)
{
    if (thread->fd >= 0)
        close(thread->fd);
    *thread = breakpoint->threads.items[--breakpoint->threads.count];
}

// Of the signals that are ignored by default, the best is one that no thread blocks and that has
// no handler, which would run if we died just after a hit.
static bool choose_signal(struct breakpoint *breakpoint, const tracee_list *tracees,
                          struct error *error)
{
    static const int candidates[] = {SIGURG, SIGWINCH};
    size_t merits[COUNT_OF(candidates)] = {0};
    VECTOR_EACH(tracee, tracees) {
        struct task_status status;
        for (size_t i = 0; i < COUNT_OF(candidates) && procfs_status(tracee->tid, &status); i++) {
            uint64_t bit = UINT64_C(1) << (candidates[i] - 1);
            if (!(status.blocked_signals & bit))
                merits[i] += status.caught_signals & bit ? 2 : 3;
        }
    }
    breakpoint->signal = candidates[merits[1] > merits[0]];
    if (merits[0] || merits[1])
        return true;
    return error_raise(
        error, ERROR_NO_BREAKPOINT_SIGNAL,
        "every thread of the target blocks SIGURG and SIGWINCH, and a breakpoint needs one");
}

static bool arm_all(void *context, struct error *error)
{
    struct breakpoint *breakpoint = context;
    tracee_list tracees = {0};
    // The stops stay unconsumed, so `serve` finds them and lets each thread go on.
    bool is_armed = tracer_stop_all(breakpoint->process->target.pid, true, &tracees, error) &&
                    process_check_unchanged(breakpoint->process, error) &&
                    choose_signal(breakpoint, &tracees, error);
    for (size_t i = 0; is_armed && i < tracees.count; i++)
        if (arm(breakpoint, tracees.items[i].tid)->fd < 0 && errno != ESRCH)
            is_armed = perf_explain_refusal(errno, tracees.count, error);
    vector_free(&tracees);
    return is_armed;
}

static struct armed_thread *find_thread(struct breakpoint *breakpoint, pid_t tid)
{
    VECTOR_EACH(thread, &breakpoint->threads)
        if (thread->tid == tid)
            return thread;
    return NULL;
}

static bool is_our_signal(const struct breakpoint *breakpoint, const struct armed_thread *thread,
                          int signal)
{
    siginfo_t details;
    return signal == breakpoint->signal && tracer_signal_details(thread->tid, &details) &&
           details.si_code >= POLL_IN && details.si_code <= POLL_HUP && details.si_fd == thread->fd;
}

static void handle_signal(struct breakpoint *breakpoint, struct armed_thread *thread,
                          struct tracee *tracee)
{
    const struct arch *arch = &breakpoint->process->target.arch;
    bool is_at_function =
        stepping_is_at(arch, breakpoint->function, tracer_program_counter(arch, thread->tid));
    if (!is_our_signal(breakpoint, thread, tracee->signal)) {
        // If this signal overtook ours, ours arrives in its handler, with the function not begun.
        thread->was_at_function |= is_at_function;
        return;
    }
    tracee->signal = 0;
    if (thread->stepping.repeats)
        thread->stepping.repeats--;
    else if (is_at_function || thread->was_at_function)
        breakpoint->hit(breakpoint->context);
    else
        breakpoint->misses++;
    thread->was_at_function = false;
}

static void handle_stop(struct breakpoint *breakpoint, struct tracee *tracee)
{
    struct armed_thread *thread = find_thread(breakpoint, tracee->tid);
    if (tracee->stop == STOP_EXITED) {
        if (thread)
            disarm(breakpoint, thread);
        return;
    }
    if (!thread) {
        // clone() can also make a process, which is none of our business.
        if (tgkill(breakpoint->process->target.pid, tracee->tid, 0) != 0 && errno == ESRCH) {
            tracer_detach(tracee);
            return;
        }
        thread = arm(breakpoint, tracee->tid);
        breakpoint->misses += thread->fd < 0 && errno != ESRCH;
    }
    if (tracee->stop == STOP_SIGNAL)
        handle_signal(breakpoint, thread, tracee);
    stepping_resume(&thread->stepping, &breakpoint->process->target.arch, breakpoint->function,
                    tracee);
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
        handle_stop(breakpoint, &tracee);
    }
}

// The end of the tracing thread then detaches every thread, without stopping any.
static void disarm_all(void *context)
{
    struct breakpoint *breakpoint = context;
    while (breakpoint->threads.count)
        disarm(breakpoint, &breakpoint->threads.items[0]);
    vector_free(&breakpoint->threads);
}

struct breakpoint *breakpoint_set(struct target *target, address_t function, breakpoint_hit *hit,
                                  breakpoint_gone *gone, void *context, struct error *error)
{
    static const struct tracing_work work = {.begin = arm_all, .serve = serve, .end = disarm_all};
    if (!target_is_live(target)) {
        error_raise(error, ERROR_NOT_RUNNING, "a core cannot be watched");
        return NULL;
    }
    perf_raise_descriptor_limit();
    struct breakpoint *breakpoint = memory_new(1, sizeof *breakpoint);
    *breakpoint = (struct breakpoint){.process = process_of(target),
                                      .function = function,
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
    return breakpoint->misses;
}

void breakpoint_remove(struct breakpoint *breakpoint)
{
    if (!breakpoint)
        return;
    tracing_thread_finish(&breakpoint->tracing);
    free(breakpoint);
}
