// Pausing a live process, and listing its threads.
#include "inspector/access/arch/kernel.h"
#include "inspector/access/process/crash_trap.h"
#include "inspector/access/process/permission.h"
#include "inspector/access/process/process.h"
#include "support/clock.h"

// Returns the thread's state, or 0 if it has exited.
static char describe_thread(struct target_thread *thread)
{
    struct task_status status;
    if (!procfs_status(thread->tid, &status) || !status.has_memory)
        return 0;
    thread->inner_tid = status.inner_tid;
    memcpy(thread->name, status.name, sizeof thread->name);
    return status.state;
}

static bool list_threads(struct process *process, struct error *error)
{
    struct target *target = &process->target;
    tid_list tids = {0};
    procfs_list_threads(target->pid, &tids);
    target->threads.count = 0;
    target->can_run = true;
    process->has_mappings = process->has_sharing = false;
    VECTOR_EACH(tid, &tids) {
        struct target_thread thread = {.tid = *tid};
        char state = describe_thread(&thread);
        if (state)
            vector_push(&target->threads, thread);
        target->can_run &= state != 'T';
    }
    vector_free(&tids);
    vector_sort(&target->threads, compare_thread_ids);
    return process_check_unchanged(process, error);
}

// Names were read before the stop, to keep it short.
static struct target_thread described(const target_thread_list *known, pid_t tid)
{
    struct target_thread thread = {.tid = tid, .inner_tid = tid};
    const struct target_thread *found = known->count ? bsearch(&thread, known->items, known->count,
                                                               sizeof thread, compare_thread_ids)
                                                     : NULL;
    if (found)
        return *found;
    describe_thread(&thread);
    return thread;
}

bool process_hold(void *context, struct error *error)
{
    struct process *process = context;
    struct target *target = &process->target;
    process->tracees.count = 0;
    process->paused_at = clock_milliseconds();
    if (!tracer_stop_all(target->pid, FOLLOW_NOTHING, &process->tracees, error) ||
        !process_check_unchanged(process, error))
        return false;
    target_thread_list known = target->threads;
    target->threads = (target_thread_list){0};
    target->can_run = true;
    VECTOR_EACH(tracee, &process->tracees) {
        struct target_thread thread = described(&known, tracee->tid);
        tracer_read_registers(&target->arch, &thread);
        vector_push(&target->threads, thread);
        target->can_run &= tracee->stop != STOP_GROUP;
    }
    vector_free(&known);
    vector_sort(&target->threads, compare_thread_ids);
    // /proc lists the oldest thread first.
    process->live_tid = process->tracees.items[0].tid;
    VECTOR_EACH(thread, &target->threads)
        kernel_judge_system_call(target, thread);
    return true;
}

// The tracing thread's exit releases all that are left at one go, which is quicker for thousands.
static void release(void *context)
{
    struct process *process = context;
    enum {
        DETACHED_SINGLY = 64
    };
    for (size_t i = 0; i < process->tracees.count; i++)
        if (i < DETACHED_SINGLY || process->tracees.items[i].signal)
            tracer_detach(&process->tracees.items[i]);
}

bool process_pause(struct target *target, struct error *error)
{
    static const struct tracing_work work = {
        .name = TRACER_OF_PAUSE, .begin = process_hold, .end = release, .defers_suspension = true};
    struct process *process = process_of(target);
    if (!process->is_paused)
        process->is_paused =
            list_threads(process, error) &&
            (process->trap ? crash_trap_pause(process->trap, error)
                           : tracing_thread_start(&process->tracing, &work, process, error));
    return process->is_paused;
}

void process_resume(struct target *target)
{
    struct process *process = process_of(target);
    if (!process->is_paused)
        return;
    if (process->trap)
        crash_trap_resume(process->trap);
    else
        tracing_thread_finish(&process->tracing);
    target->held_milliseconds = clock_milliseconds() - process->paused_at;
    process->is_paused = false;
}

bool process_list_running_threads(struct target *target, struct error *error)
{
    struct process *process = process_of(target);
    if (process->is_paused)
        return true;
    if (!list_threads(process, error))
        return false;
    VECTOR_EACH(thread, &target->threads)
        procfs_blocked_registers(&target->arch, thread);
    return process_find_live_thread(process) || explain_exit(target->pid, error);
}
