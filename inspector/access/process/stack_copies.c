#include "inspector/access/process/stack_copies.h"

#include "inspector/access/arch/kernel.h"
#include "inspector/access/process/thread_activity.h"
#include "support/clock.h"

#include <sys/syscall.h>

struct stop {
    struct process *process;
    struct copied_stack *copy;
    struct tracee tracee;
    struct target_thread thread;
    struct thread_activity activity;
    bool was_queued; // it had no processor when it was asked to stop
    long system_call;
};

static void copy_stack(struct process *process, const struct target_thread *thread,
                       struct copied_stack *copy)
{
    copy->hit = (struct probe_hit){.pid = process->target.pid,
                                   .tid = thread->tid,
                                   .time_ns = clock_nanoseconds(),
                                   .registers = thread->registers,
                                   .lacks_registers = thread->lacks_some_registers};
    if (!thread->has_registers)
        return;
    // The C library puts a thread's descriptor at the top of its stack.
    uint64_t size = thread->thread_pointer > thread->registers.sp
                        ? min_u64(thread->thread_pointer - thread->registers.sp, MAX_COPIED_STACK)
                        : MAX_COPIED_STACK;
    copy->hit.stack_size = target_read(&process->target, thread->registers.sp, copy->bytes, size);
    copy->hit.stack = copy->hit.stack_size ? copy->bytes : NULL;
}

void copy_sleeping_stack(struct process *process, pid_t tid, struct copied_stack *copy)
{
    struct target_thread thread = {.tid = tid};
    procfs_blocked_registers(&process->target.arch, &thread);
    copy_stack(process, &thread, copy);
}

// A thread that has been woken from one of these stands in it until it gets a processor. So does
// a new one, and one that read its own clock, since the scheduler then sees that its turn is over.
static bool is_where_threads_queue(long system_call)
{
    static const long CALLS[] = {
        SYS_futex,           SYS_nanosleep,   SYS_clock_nanosleep, SYS_rt_sigsuspend,
        SYS_restart_syscall, SYS_epoll_pwait, SYS_ppoll,           SYS_pselect6,
        SYS_accept,          SYS_accept4,     SYS_recvfrom,        SYS_recvmsg,
        SYS_wait4,           SYS_clone,       SYS_clone3,          SYS_clock_gettime,
        SYS_getrusage,
#ifdef SYS_poll
        SYS_epoll_wait,      SYS_poll,        SYS_select,
#endif
    };
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (CALLS[i] == system_call)
            return true;
    return false;
}

static bool stop_and_copy(void *context, struct error *error)
{
    struct stop *stop = context;
    struct target *target = &stop->process->target;
    thread_activity_read(&stop->activity, target->pid, stop->thread.tid);
    if (!stop->activity.is_running)
        return true;
    uint64_t turns = stop->activity.turns;
    if (!tracer_stop_one(target->pid, &stop->tracee, error))
        return false;
    if (stop->tracee.stop == STOP_TRAP || stop->tracee.stop == STOP_SIGNAL) {
        tracer_read_registers(&target->arch, &stop->thread);
        kernel_judge_system_call(target, &stop->thread);
        copy_stack(stop->process, &stop->thread, stop->copy);
    }
    if (stop->thread.in_system_call) {
        char text[32];
        procfs_read(procfs_path(stop->thread.tid, "syscall").text, text, sizeof text);
        stop->system_call = strtol(text, NULL, 10);
        thread_activity_read(&stop->activity, target->pid, stop->thread.tid);
        stop->was_queued = stop->activity.turns != turns;
    }
    tracer_detach(&stop->tracee);
    return true;
}

// The end of the tracing thread lets go of a thread that was too slow to stop.
static void do_nothing(void *context)
{
    (void)context;
}

bool copy_running_stack(struct process *process, pid_t tid, struct copied_stack *copy,
                        struct error *error)
{
    static const struct tracing_work work = {.name = TRACER_OF_PAUSE,
                                             .begin = stop_and_copy,
                                             .end = do_nothing,
                                             .defers_suspension = true};
    struct stop stop = {process, copy, .tracee.tid = tid, .thread.tid = tid};
    struct tracing_thread tracing;
    copy->hit = (struct probe_hit){0};
    bool was_allowed = tracing_thread_start(&tracing, &work, &stop, error);
    if (was_allowed)
        tracing_thread_finish(&tracing);
    thread_activity_close(&stop.activity);
    if (stop.was_queued && is_where_threads_queue(stop.system_call))
        copy->hit.stack = NULL;
    return was_allowed;
}
