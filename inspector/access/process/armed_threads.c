// A perf_event_open breakpoint dies with its descriptor, and the signal that it sends is one that
// the target ignores. So our own death, at any moment, leaves nothing behind that can do harm.
#include "inspector/access/process/armed_threads.h"

#include "inspector/access/errors.h"
#include "inspector/access/process/perf_events.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int open_event(const struct armed_threads *armed, pid_t tid)
{
    struct perf_event_attr event = perf_breakpoint(target_arch(armed->target), armed->function);
    event.wakeup_events = 1;
    int fd = perf_open(&event, tid, ANY_CPU);
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    // O_ASYNC comes last: until the signal is chosen it would be SIGIO, which kills.
    if (fd >= 0 && (fcntl(fd, F_SETSIG, armed->signal) != 0 ||
                    fcntl(fd, F_SETOWN_EX, &owner) != 0 || fcntl(fd, F_SETFL, O_ASYNC) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static struct armed_thread *arm(struct armed_threads *armed, pid_t tid)
{
    vector_push(&armed->threads, (struct armed_thread){.tid = tid, .fd = open_event(armed, tid)});
    return &armed->threads.items[armed->threads.count - 1];
}

static void disarm(struct armed_threads *armed, struct armed_thread *thread)
{
    if (thread->fd >= 0)
        close(thread->fd);
    *thread = armed->threads.items[--armed->threads.count];
}

// Of the signals that are ignored by default, the best is one that no thread blocks and that has
// no handler, which would run if we died just after a hit.
static bool choose_signal(struct armed_threads *armed, const tracee_list *tracees,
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
    armed->signal = candidates[merits[1] > merits[0]];
    if (merits[0] || merits[1])
        return true;
    return error_raise(
        error, ERROR_NO_BREAKPOINT_SIGNAL,
        "every thread of the target blocks SIGURG and SIGWINCH, and a breakpoint needs one");
}

static struct armed_thread *find_thread(struct armed_threads *armed, pid_t tid)
{
    VECTOR_EACH(thread, &armed->threads)
        if (thread->tid == tid)
            return thread;
    return NULL;
}

static bool is_our_signal(const struct armed_threads *armed, const struct armed_thread *thread,
                          int signal)
{
    siginfo_t details;
    return signal == armed->signal && tracer_signal_details(thread->tid, &details) &&
           details.si_code >= POLL_IN && details.si_code <= POLL_HUP && details.si_fd == thread->fd;
}

// Whether it shows a hit.
static bool handle_signal(struct armed_threads *armed, struct armed_thread *thread,
                          struct tracee *tracee)
{
    const struct arch *arch = target_arch(armed->target);
    bool is_at_function =
        stepping_is_at(arch, armed->function, tracer_program_counter(arch, thread->tid));
    if (!is_our_signal(armed, thread, tracee->signal)) {
        // If this signal overtook ours, ours arrives in its handler, with the function not begun.
        thread->was_at_function |= is_at_function;
        return false;
    }
    tracee->signal = 0;
    bool is_hit = !thread->stepping.repeats && (is_at_function || thread->was_at_function);
    if (thread->stepping.repeats)
        thread->stepping.repeats--;
    else if (!is_hit)
        armed->misses++;
    thread->was_at_function = false;
    return is_hit;
}

bool armed_threads_arm(struct armed_threads *armed, const tracee_list *stopped, struct error *error)
{
    perf_raise_descriptor_limit();
    if (!choose_signal(armed, stopped, error))
        return false;
    VECTOR_EACH(tracee, stopped)
        if (arm(armed, tracee->tid)->fd < 0 && errno != ESRCH)
            return perf_explain_refusal(errno, stopped->count, error);
    return true;
}

void armed_threads_disarm(struct armed_threads *armed)
{
    while (armed->threads.count)
        disarm(armed, &armed->threads.items[0]);
    vector_free(&armed->threads);
}

enum arrival armed_threads_receive(struct armed_threads *armed, struct tracee *tracee)
{
    struct armed_thread *thread = find_thread(armed, tracee->tid);
    if (tracee->stop == STOP_EXITED || tracee->stop == STOP_EXITING) {
        if (thread)
            disarm(armed, thread);
        return tracee->stop == STOP_EXITED ? ARRIVAL_GONE : ARRIVAL_ELSEWHERE;
    }
    // clone() can also make a process, which is none of our business.
    if (!thread && tgkill(target_pid(armed->target), tracee->tid, 0) != 0 && errno == ESRCH) {
        tracer_detach(tracee);
        return ARRIVAL_GONE;
    }
    if (!armed->function)
        return ARRIVAL_ELSEWHERE;
    if (!thread) {
        thread = arm(armed, tracee->tid);
        armed->misses += thread->fd < 0 && errno != ESRCH;
    }
    return tracee->stop == STOP_SIGNAL && handle_signal(armed, thread, tracee) ? ARRIVAL_AT_FUNCTION
                                                                               : ARRIVAL_ELSEWHERE;
}

void armed_threads_resume(struct armed_threads *armed, const struct tracee *tracee)
{
    struct armed_thread *thread = find_thread(armed, tracee->tid);
    if (thread)
        stepping_resume(&thread->stepping, target_arch(armed->target), armed->function, tracee);
    else
        tracer_continue(tracee);
}
