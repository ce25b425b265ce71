// Each signal of the target passes through the tracing thread, which sends it on at once unless it
// is a crash. That stop is never consumed, so if we die the signal is delivered all the same.
#include "inspector/access/process/crash_trap.h"

#include "inspector/access/process/armed_threads.h"
#include "inspector/access/process/fatal_signals.h"
#include "inspector/access/process/permission.h"
#include "inspector/access/process/process.h"
#include "support/clock.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    UNCLAIMED_MILLISECONDS = 60000,
    // A crash shows several signs, one after another on the same thread.
    SAME_CRASH_MILLISECONDS = 10000,
    RUN_PER_HOLD = 200,
    NAP_NANOSECONDS = 50 * 1000,
};

enum pause_state {
    PAUSE_NONE,
    PAUSE_WANTED,
    PAUSE_BEGUN,
    PAUSE_MADE,
    PAUSE_FAILED,
    PAUSE_OVER, // and the tracing thread is yet to notice
};

enum crash_state {
    NO_CRASH,
    CRASH_HELD,
    CRASH_CLAIMED,
};

struct crash_trap {
    struct process *process;
    struct tracing_thread tracing;
    int event_fd;
    struct error weakness;

    // The tracing thread's own.
    struct armed_threads armed;
    struct signal_judge judge;
    double released_at, rationed_until;
    bool has_passed_over; // a crash, since the last that was held

    // Each change of these by another thread is followed by a post.
    _Atomic enum pause_state pause;
    _Atomic enum crash_state state;
    sem_t changed;

    struct error *pause_error;
    struct held_crash crash;
    siginfo_t details;
    atomic_bool has_let_go;
    atomic_int exit_status;
};

static bool attach(void *context, struct error *error)
{
    struct crash_trap *trap = context;
    tracee_list tracees = {0};
    trap->has_let_go = false; // after an attempt that failed
    trap->armed.function = trap->judge.signs.unhandled_exception;
    bool is_attached = tracer_stop_all(trap->process->target.pid, FOLLOW_EXITS, &tracees, error) &&
                       process_check_unchanged(trap->process, error);
    if (is_attached && trap->armed.function &&
        !armed_threads_arm(&trap->armed, &tracees, &trap->weakness)) {
        armed_threads_disarm(&trap->armed);
        trap->armed.function = 0;
    }
    vector_free(&tracees);
    return is_attached;
}

static void await_change(struct crash_trap *trap)
{
    struct timespec soon = {.tv_sec = time(NULL) + 2};
    sem_timedwait(&trap->changed, &soon);
}

static void show_fatal_signal(struct crash_trap *trap)
{
    trap->process->fatal_signal = trap->details;
    VECTOR_EACH(thread, &trap->process->target.threads)
        if (thread->tid == trap->crash.tid)
            thread->fatal_signal = trap->crash.signal;
}

// The stops stay unconsumed, so `serve` finds them afterwards and lets each thread go on.
static void make_pause(struct crash_trap *trap)
{
    trap->pause = PAUSE_BEGUN;
    if (!process_hold(trap->process, trap->pause_error)) {
        trap->pause = PAUSE_FAILED;
        return;
    }
    if (trap->state != NO_CRASH) {
        trap->process->target.can_run = false;
        show_fatal_signal(trap);
    }
    trap->pause = PAUSE_MADE;
    while (trap->pause == PAUSE_MADE)
        await_change(trap);
    trap->process->fatal_signal = (siginfo_t){0};
    trap->pause = PAUSE_NONE;
}

static void hold(struct crash_trap *trap, const struct tracee *tracee, enum crash_kind kind)
{
    double began = clock_milliseconds();
    // At once, or another thread could begin a collection that waits for this one.
    tracee_list tracees = {0};
    tracer_stop_all(trap->process->target.pid, FOLLOW_EXITS, &tracees, NULL);
    vector_free(&tracees);
    trap->crash = (struct held_crash){kind, tracee->tid, tracee->signal};
    trap->state = CRASH_HELD;
    eventfd_write(trap->event_fd, 1);
    double deadline = clock_milliseconds() + UNCLAIMED_MILLISECONDS;
    while (trap->state != NO_CRASH && !trap->tracing.is_ending) {
        if (trap->pause == PAUSE_WANTED)
            make_pause(trap);
        else if (clock_milliseconds() < deadline ||
                 !atomic_compare_exchange_strong(&trap->state, &(enum crash_state){CRASH_HELD},
                                                 NO_CRASH))
            await_change(trap);
    }
    trap->released_at = clock_milliseconds();
    trap->rationed_until = trap->released_at + (trap->released_at - began) * RUN_PER_HOLD;
    trap->has_passed_over = false;
}

static bool is_harmless_call(const struct crash_trap *trap, pid_t tid)
{
    const struct crash_signs *signs = &trap->judge.signs;
    const struct arch *arch = trap->judge.arch;
    struct target_thread thread = {.tid = tid};
    tracer_read_registers(arch, &thread);
    return signs->is_harmless(signs->context, thread.registers.general[arch->arguments[0]]);
}

static bool is_crash(struct crash_trap *trap, const struct tracee *tracee, enum arrival arrival,
                     enum crash_kind *kind)
{
    trap->details = (siginfo_t){0};
    *kind = CRASH_EXCEPTION;
    if (arrival == ARRIVAL_AT_FUNCTION)
        return !is_harmless_call(trap, tracee->tid);
    if (tracee->stop == STOP_SIGNAL)
        return signal_is_crash(&trap->judge, tracee, kind, &trap->details);
    // A thread that ends by itself has the status 0.
    int status = tracee->stop == STOP_EXITING ? tracer_exit_status(tracee->tid) : 0;
    *kind = CRASH_EXIT;
    return status && atomic_exchange(&trap->exit_status, status) < 0 && WIFEXITED(status);
}

static bool is_same_crash(const struct crash_trap *trap, const struct tracee *tracee,
                          enum crash_kind kind)
{
    // An overflow is followed by its exception, and an exception by an abort or the exit.
    bool follows =
        kind == CRASH_EXIT || (tracee->tid == trap->crash.tid &&
                               (trap->crash.kind == CRASH_OVERFLOW || tracee->signal == SIGABRT));
    return trap->crash.tid && follows && !trap->has_passed_over &&
           clock_milliseconds() - trap->released_at < SAME_CRASH_MILLISECONDS;
}

// A program can survive these two, and do so often. If one that is passed over does end it, its
// exit is held.
static bool must_hold(struct crash_trap *trap, const struct tracee *tracee, enum crash_kind kind)
{
    if (is_same_crash(trap, tracee, kind))
        return false;
    bool is_rationed = (kind == CRASH_EXCEPTION || kind == CRASH_OVERFLOW) &&
                       clock_milliseconds() < trap->rationed_until;
    trap->has_passed_over |= is_rationed;
    return !is_rationed;
}

static void serve(void *context)
{
    struct crash_trap *trap = context;
    pid_t pid = trap->process->target.pid;
    while (!trap->tracing.is_ending) {
        if (trap->pause == PAUSE_WANTED)
            make_pause(trap);
        struct tracee tracee;
        bool has_stop = tracer_wait(pid, &tracee);
        if (!has_stop && errno == EINTR)
            continue;
        if (!has_stop || tracee.stop == STOP_EXEC ||
            (tracee.stop == STOP_EXITED && tracee.tid == pid))
            return;
        enum arrival arrival = armed_threads_receive(&trap->armed, &tracee);
        if (arrival == ARRIVAL_GONE)
            continue;
        enum crash_kind kind;
        if (is_crash(trap, &tracee, arrival, &kind)) {
            if (must_hold(trap, &tracee, kind))
                hold(trap, &tracee, kind);
            if (kind == CRASH_SIGNAL)
                return;
        }
        armed_threads_resume(&trap->armed, &tracee);
    }
}

// The end of the tracing thread then detaches every thread, without stopping any.
static void let_go(void *context)
{
    struct crash_trap *trap = context;
    armed_threads_disarm(&trap->armed);
    trap->has_let_go = true;
    eventfd_write(trap->event_fd, 1);
}

static void destroy(struct crash_trap *trap)
{
    if (trap->event_fd >= 0)
        close(trap->event_fd);
    sem_destroy(&trap->changed);
    map_free(&trap->judge.managed_places);
    free(trap);
}

struct crash_trap *crash_trap_set(struct target *target, struct crash_signs signs,
                                  struct error *error)
{
    static const struct tracing_work work = {
        .name = TRACER_OF_CRASHES, .begin = attach, .serve = serve, .end = let_go};
    struct crash_trap *trap = memory_new(1, sizeof *trap);
    *trap = (struct crash_trap){.process = process_of(target),
                                .event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                .armed = {.target = target},
                                .judge = {target_arch(target), .signs = signs},
                                .exit_status = -1};
    sem_init(&trap->changed, 0, 0);
    if (signs.has_exceptions && !signs.unhandled_exception)
        error_set(&trap->weakness, "the runtime's function that reports them was not found");
    if (trap->event_fd < 0)
        error_set(error, "cannot wait for a crash: %s", strerror(errno));
    else if (tracing_thread_start(&trap->tracing, &work, trap, error))
        return trap->process->trap = trap;
    destroy(trap);
    return NULL;
}

const char *crash_trap_weakness(const struct crash_trap *trap)
{
    return trap->weakness.cause[0] ? trap->weakness.cause : NULL;
}

void crash_trap_remove(struct crash_trap *trap)
{
    if (!trap)
        return;
    tracing_thread_finish(&trap->tracing);
    trap->process->trap = NULL;
    destroy(trap);
}

int crash_trap_descriptor(const struct crash_trap *trap)
{
    return trap->event_fd;
}

bool crash_trap_claim(struct crash_trap *trap, struct held_crash *crash)
{
    eventfd_read(trap->event_fd, &(eventfd_t){0});
    if (!atomic_compare_exchange_strong(&trap->state, &(enum crash_state){CRASH_HELD},
                                        CRASH_CLAIMED))
        return false;
    *crash = trap->crash;
    return true;
}

void crash_trap_release(struct crash_trap *trap)
{
    trap->state = NO_CRASH;
    sem_post(&trap->changed);
}

bool crash_trap_has_let_go(const struct crash_trap *trap)
{
    return trap->has_let_go;
}

int crash_trap_exit_status(const struct crash_trap *trap)
{
    return trap->exit_status;
}

bool crash_trap_pause(struct crash_trap *trap, struct error *error)
{
    trap->pause_error = error;
    trap->pause = PAUSE_WANTED;
    sem_post(&trap->changed);
    while ((trap->pause == PAUSE_WANTED || trap->pause == PAUSE_BEGUN) && !trap->has_let_go) {
        if (trap->pause == PAUSE_WANTED)
            tracing_thread_wake(&trap->tracing);
        clock_sleep(NAP_NANOSECONDS);
    }
    if (trap->pause == PAUSE_MADE)
        return true;
    return atomic_exchange(&trap->pause, PAUSE_NONE) != PAUSE_FAILED &&
           explain_exit(trap->process->target.pid, error);
}

void crash_trap_resume(struct crash_trap *trap)
{
    trap->pause = PAUSE_OVER;
    sem_post(&trap->changed);
    while (trap->pause == PAUSE_OVER)
        clock_sleep(NAP_NANOSECONDS);
}
