#include "inspector/access/process/tracer.h"

#include "inspector/access/arch/kernel.h"
#include "inspector/access/errors.h"
#include "inspector/access/process/permission.h"
#include "support/clock.h"
#include "support/map.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOOK_AT_STATE_MILLISECONDS = 2,
    SEIZE_ATTEMPTS = 4,
    STUCK_MILLISECONDS = 100,
    DEADLINE_MILLISECONDS = 2000,
    SHORTEST_NAP_NANOSECONDS = 10 * 1000,
    LONGEST_NAP_NANOSECONDS = 500 * 1000,
    WAIT_FLAGS = WSTOPPED | WEXITED | __WALL | __WNOTHREAD,
};

struct roundup {
    pid_t pid;
    uintptr_t options;
    double started;
    tracee_list *tracees;
    struct map seen;
    size_t newly_seen;
};

static enum stop_kind kind_of_stop(const siginfo_t *report)
{
    if (report->si_code != CLD_TRAPPED && report->si_code != CLD_STOPPED)
        return STOP_EXITED;
    switch (report->si_status >> 8) {
    case 0:
        return STOP_SIGNAL;
    case PTRACE_EVENT_STOP:
        return (report->si_status & 0xff) == SIGTRAP ? STOP_TRAP : STOP_GROUP;
    case PTRACE_EVENT_EXEC:
        return STOP_EXEC;
    case PTRACE_EVENT_EXIT:
        return STOP_EXITING;
    default:
        return STOP_TRAP;
    }
}

static struct tracee accept_report(pid_t pid, siginfo_t *report)
{
    struct tracee tracee = {report->si_pid, kind_of_stop(report), 0};
    if (tracee.stop == STOP_SIGNAL)
        tracee.signal = report->si_status;
    // A dead thread would hold up an exec. The leader's status is for the target's parent.
    if (tracee.stop == STOP_EXITED && tracee.tid != pid)
        waitid(P_PID, tracee.tid, report, WEXITED | __WALL | __WNOTHREAD | WNOHANG);
    return tracee;
}

static bool has_stopped(pid_t pid, struct tracee *tracee)
{
    siginfo_t report = {0};
    if (waitid(P_PID, tracee->tid, &report, WAIT_FLAGS | WNOWAIT | WNOHANG) != 0)
        tracee->stop = STOP_EXITED;
    else if (report.si_pid)
        *tracee = accept_report(pid, &report);
    return tracee->stop != STOP_NONE;
}

static bool await_stop(struct roundup *roundup, struct tracee *tracee, struct error *error)
{
    struct timespec nap = {.tv_nsec = SHORTEST_NAP_NANOSECONDS};
    while (!has_stopped(roundup->pid, tracee)) {
        double waited = clock_milliseconds() - roundup->started;
        struct task_status status;
        if (waited > LOOK_AT_STATE_MILLISECONDS && procfs_status(tracee->tid, &status)) {
            // The death of a leader is not reported while other threads live.
            if (status.state == 'Z' && tracee->tid == roundup->pid) {
                tracee->stop = STOP_EXITED;
                return true;
            }
            // It will take our interrupt before it runs any more of the target's code.
            if (status.state == 'D' && waited > STUCK_MILLISECONDS)
                return true;
        }
        if (waited > DEADLINE_MILLISECONDS) {
            return error_raise(error, ERROR_DID_NOT_STOP,
                               "thread %d of process %d did not stop within %d ms", tracee->tid,
                               roundup->pid, DEADLINE_MILLISECONDS);
        }
        nanosleep(&nap, NULL);
        nap.tv_nsec = (long)min_u64(nap.tv_nsec + nap.tv_nsec / 2, LONGEST_NAP_NANOSECONDS);
    }
    return true;
}

static bool seize(struct roundup *roundup, pid_t tid, struct error *error)
{
    for (int attempt = 1;; attempt++) {
        bool is_seized = ptrace(PTRACE_SEIZE, tid, NULL, (void *)roundup->options) == 0;
        if (!is_seized && errno == ESRCH)
            return true;
        // One that we follow already gives EPERM, and so may one that is exiting.
        if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0 || is_seized)
            break;
        struct task_status status;
        if (!procfs_status(tid, &status) || !status.has_memory)
            return true;
        // Another tracer may have let go just now.
        if (status.tracer || attempt == SEIZE_ATTEMPTS)
            return permission_explain_seize(roundup->pid, tid, status.tracer, error);
    }
    vector_push(roundup->tracees, (struct tracee){.tid = tid});
    return true;
}

static bool stop_new_threads(struct roundup *roundup, const tid_list *tids, struct error *error)
{
    size_t first = roundup->tracees->count;
    roundup->newly_seen = 0;
    VECTOR_EACH(tid, tids) {
        if (!map_add(&roundup->seen, (uint64_t)*tid))
            continue;
        roundup->newly_seen++;
        if (!seize(roundup, *tid, error))
            return false;
    }
    for (size_t i = first; i < roundup->tracees->count; i++)
        if (!await_stop(roundup, &roundup->tracees->items[i], error))
            return false;
    return true;
}

static void forget_the_dead(tracee_list *tracees)
{
    vector_filter(tracee, tracees, tracee->stop != STOP_EXITED);
}

// Much quicker than listing thousands of threads again. A stopped thread cannot leave the count.
static bool are_all_stopped(const struct roundup *roundup)
{
    VECTOR_EACH(tracee, roundup->tracees)
        if (tracee->stop == STOP_NONE || tracee->stop == STOP_EXITED || tracee->stop == STOP_EXEC)
            return false;
    struct task_status status;
    return procfs_status(roundup->pid, &status) && status.thread_count == roundup->tracees->count;
}

bool tracer_stop_all(pid_t pid, enum following following, tracee_list *tracees, struct error *error)
{
    prctl(PR_SET_TIMERSLACK, 1000UL); // or each nap would last 50 microseconds more
    struct roundup roundup = {
        .pid = pid,
        .options = (following >= FOLLOW_THREADS ? PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC : 0) |
                   (following == FOLLOW_EXITS ? PTRACE_O_TRACEEXIT : 0),
        .started = clock_milliseconds(),
        .tracees = tracees,
    };
    tid_list tids = {0};
    bool stopped;
    // A thread may start another at any moment before it stops or exits.
    do {
        procfs_list_threads(pid, &tids);
        stopped = stop_new_threads(&roundup, &tids, error);
    } while (stopped && roundup.newly_seen && !are_all_stopped(&roundup));
    vector_free(&tids);
    map_free(&roundup.seen);
    forget_the_dead(tracees);
    return stopped && (tracees->count || explain_exit(pid, error));
}

bool tracer_stop_one(pid_t pid, struct tracee *tracee, struct error *error)
{
    prctl(PR_SET_TIMERSLACK, 1000UL);
    tracee_list seized = {0};
    struct roundup roundup = {.pid = pid, .started = clock_milliseconds(), .tracees = &seized};
    bool was_allowed = seize(&roundup, tracee->tid, error);
    tracee->stop = seized.count ? STOP_NONE : STOP_EXITED;
    if (seized.count)
        await_stop(&roundup, tracee, &(struct error){0});
    vector_free(&seized);
    return was_allowed;
}

static bool get_register_set(pid_t tid, const struct register_set *set,
                             uint8_t bytes[MAX_REGISTER_SET_SIZE])
{
    struct iovec into = {bytes, MAX_REGISTER_SET_SIZE};
    return ptrace(PTRACE_GETREGSET, tid, (void *)(uintptr_t)set->type, &into) == 0 &&
           into.iov_len >= set->size;
}

static bool read_register_set(const struct register_set *set, struct target_thread *thread)
{
    uint8_t bytes[MAX_REGISTER_SET_SIZE];
    if (!get_register_set(thread->tid, set, bytes))
        return false;
    set->read(thread, bytes);
    return true;
}

void tracer_read_registers(const struct arch *arch, struct target_thread *thread)
{
    const struct kernel_abi *abi = kernel_abi(arch);
    if (!read_register_set(&abi->sets[0], thread)) {
        procfs_blocked_registers(arch, thread);
        return;
    }
    for (size_t i = 1; i < abi->set_count; i++)
        read_register_set(&abi->sets[i], thread);
}

void tracer_detach(const struct tracee *tracee)
{
    // We do not know what a straggler has stopped for since, and detaching would cancel a step over
    // another tool's breakpoint. Our exit frees both.
    if (tracee->stop != STOP_NONE && !tracer_is_stepping(tracee->tid))
        ptrace(PTRACE_DETACH, tracee->tid, NULL, (void *)(uintptr_t)tracee->signal);
}

bool tracer_wait(pid_t pid, struct tracee *tracee)
{
    siginfo_t report = {0};
    if (waitid(P_ALL, 0, &report, WAIT_FLAGS | WNOWAIT) != 0)
        return false;
    *tracee = accept_report(pid, &report);
    return true;
}

void tracer_continue(const struct tracee *tracee)
{
    ptrace(tracee->stop == STOP_GROUP ? PTRACE_LISTEN : PTRACE_CONT, tracee->tid, NULL,
           (void *)(uintptr_t)tracee->signal);
}

bool tracer_is_stepping(pid_t tid)
{
    const struct kernel_abi *abi = kernel_abi(kernel_own_arch());
    uint8_t bytes[MAX_REGISTER_SET_SIZE];
    return abi->is_stepping && get_register_set(tid, &abi->sets[0], bytes) &&
           abi->is_stepping(bytes);
}

void tracer_step(pid_t tid)
{
    ptrace(PTRACE_SINGLESTEP, tid, NULL, NULL);
}

void tracer_interrupt(pid_t tid)
{
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

address_t tracer_program_counter(const struct arch *arch, pid_t tid)
{
    struct target_thread thread = {.tid = tid};
    read_register_set(&kernel_abi(arch)->sets[0], &thread);
    return thread.registers.pc;
}

int tracer_exit_status(pid_t tid)
{
    unsigned long status = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, NULL, &status);
    return (int)status;
}

bool tracer_signal_details(pid_t tid, siginfo_t *details)
{
    return ptrace(PTRACE_GETSIGINFO, tid, NULL, details) == 0;
}
