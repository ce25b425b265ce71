// Each thread has a timer of its own. Inherited ones would have to be one for each processor, and
// each would start a whole period anew, which hides short threads and those that move about.
#include "inspector/access/process/time_sampler.h"

#include "inspector/access/errors.h"
#include "inspector/access/process/perf_events.h"
#include "inspector/access/process/permission.h"
#include "inspector/access/process/stack_copies.h"
#include "inspector/access/process/thread_activity.h"
#include "support/clock.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    // Of a thread's processor time, and no round numbers, which a program might keep step with. A
    // timer's sample costs the thread up to 25 microseconds, and a stop about four times that.
    TIMER_PERIOD_NS = 4730000,
    STOP_PERIOD_NS = 13700000,
    HITS_PER_PERIOD = 8,
    SOONEST_SAMPLE_NS = 50000,
    MEAN_POLL_NS = 4000000,
    LONGEST_POLL_NS = 250000000,
    REST_PER_LOOK = 4, // keeps a process of many threads from taking all our time
    SMALLEST_RING = 32 << 10,
    LARGEST_RING = 1 << 20,
    STACKS_IN_A_RING = 4,
};

struct timed_thread {
    struct time_sampler *sampler;
    struct followed_thread followed;
    struct thread_activity activity, first;
    uint64_t found_ns;
    bool has_run; // since the look before

    struct perf_ring ring; // only once it has run
    int timer;
    bool is_periodic, was_refused;
    unsigned hits;         // since the period was set
    uint64_t next_stop_ns; // in its processor time

    bool is_sleep_known; // the last hit still shows where it sleeps
};

struct time_sampler {
    struct process *process;
    struct time_listener listener;
    bool samples_sleepers;
    struct sampling_summary summary;
    VECTOR(struct timed_thread) threads;
    uint64_t started_ns, looked_ns, look_cost_ns;
    struct thread_activity whole, first_whole; // the process's
    unsigned short random[3];
    struct copied_stack copy;
};

static uint64_t random_below(struct time_sampler *sampler, uint64_t limit)
{
    return (uint64_t)(erand48(sampler->random) * (double)limit);
}

static struct perf_event_attr timer_event(const struct time_sampler *sampler, size_t ring_size,
                                          uint64_t period_ns)
{
    struct perf_event_attr event = perf_recording_timer(&sampler->process->target.arch, period_ns);
    event.exclude_kernel = sampler->summary.method == SAMPLING_BY_USER_TIMER;
    event.sample_type |= PERF_SAMPLE_STACK_USER;
    event.sample_stack_user = min_u64(ring_size / STACKS_IN_A_RING, MAX_COPIED_STACK);
    return event;
}

static void disarm(struct timed_thread *thread)
{
    if (thread->timer >= 0)
        close(thread->timer);
    thread->timer = -1;
    perf_ring_close(&thread->ring);
}

static void note_refusal(struct timed_thread *thread, int cause)
{
    struct time_sampler *sampler = thread->sampler;
    if (!perf_is_thread_gone(cause, thread->followed.tid))
        perf_explain_refusal(cause, sampler->threads.count, &sampler->summary.refusal);
    thread->was_refused = true;
    disarm(thread);
}

// Whether it has had a processor all the time since the last look. Otherwise it stood where
// threads queue, such as at its start.
static bool runs_on(struct timed_thread *thread)
{
    uint64_t turns = thread->activity.turns;
    bool is_running = perf_ring_thread_time(&thread->ring);
    thread_activity_read(&thread->activity, thread->sampler->process->target.pid,
                         thread->followed.tid);
    return is_running && thread->activity.turns == turns;
}

// A whole period might outlast the thread, so the first sample comes at a random part of one. A new
// thread that runs was found at a random moment of its life already.
static void arm(struct timed_thread *thread)
{
    struct time_sampler *sampler = thread->sampler;
    pid_t tid = thread->followed.tid;
    size_t size = perf_ring_size(sampler->threads.count, SMALLEST_RING, LARGEST_RING);
    if (!perf_ring_open_at_most(&thread->ring, tid, size, SMALLEST_RING)) {
        note_refusal(thread, errno);
        return;
    }
    bool is_due = thread->followed.is_new && runs_on(thread);
    uint64_t delay_ns = is_due ? 0 : random_below(sampler, TIMER_PERIOD_NS);
    struct perf_event_attr event =
        timer_event(sampler, thread->ring.size, SOONEST_SAMPLE_NS + delay_ns);
    event.disabled = true;
    thread->timer = perf_ring_add(&thread->ring, &event, tid, NO_LEADER);
    if (thread->timer < 0 || ioctl(thread->timer, PERF_EVENT_IOC_REFRESH, 1) != 0)
        note_refusal(thread, errno);
}

static void make_periodic(struct timed_thread *thread)
{
    struct perf_event_attr event = timer_event(thread->sampler, thread->ring.size, TIMER_PERIOD_NS);
    close(thread->timer);
    thread->timer = perf_ring_add(&thread->ring, &event, thread->followed.tid, NO_LEADER);
    thread->is_periodic = true;
    if (thread->timer < 0)
        note_refusal(thread, errno);
}

// A program that works in rounds could keep step with any fixed period.
static void vary_period(struct timed_thread *thread)
{
    uint64_t period_ns =
        TIMER_PERIOD_NS * 3 / 4 + random_below(thread->sampler, TIMER_PERIOD_NS / 2);
    ioctl(thread->timer, PERF_EVENT_IOC_PERIOD, &period_ns);
    thread->hits = 0;
}

static void report_hit(void *context, struct perf_sample *sample)
{
    struct timed_thread *thread = context;
    thread->hits++;
    sample->hit.probe = THREAD_RUNNING;
    sample->hit.tid = thread->followed.tid;
    thread->sampler->listener.hit(thread->sampler->listener.context, &sample->hit);
}

// A full ring loses samples but no time, since that is measured.
static void drain(struct timed_thread *thread)
{
    if (thread->ring.header)
        perf_ring_drain(&thread->ring, &thread->sampler->process->target.arch,
                        timer_event(thread->sampler, 0, 0).sample_type, report_hit, thread);
}

static void report_copy(struct time_sampler *sampler, enum thread_state state)
{
    sampler->copy.hit.probe = state;
    sampler->listener.hit(sampler->listener.context, &sampler->copy.hit);
}

static void sample_by_stop(struct timed_thread *thread)
{
    struct time_sampler *sampler = thread->sampler;
    // A thread that runs in bursts is behind with its samples, and is stopped whenever it is met.
    if (!thread->activity.is_running || thread->activity.processor_ns < thread->next_stop_ns)
        return;
    struct error error = {0};
    if (!copy_running_stack(sampler->process, thread->followed.tid, &sampler->copy, &error)) {
        sampler->summary.refusal = error;
    } else if (sampler->copy.hit.stack) {
        thread->next_stop_ns =
            max_u64(thread->next_stop_ns + STOP_PERIOD_NS, thread->activity.processor_ns);
        report_copy(sampler, THREAD_RUNNING);
    }
}

static void sample_sleeper(struct timed_thread *thread)
{
    struct time_sampler *sampler = thread->sampler;
    pid_t tid = thread->followed.tid;
    if (thread->is_sleep_known) {
        sampler->listener.sleeps_on(sampler->listener.context, tid);
        return;
    }
    uint64_t turns = thread->activity.turns;
    copy_sleeping_stack(sampler->process, tid, &sampler->copy);
    thread_activity_read(&thread->activity, sampler->process->target.pid, tid);
    if (!sampler->copy.hit.stack || thread->activity.turns != turns)
        return;
    thread->is_sleep_known = turns; // not every kernel counts them
    report_copy(sampler, THREAD_ASLEEP);
}

// The kernel's part is known only in ticks, which give its proportion.
static struct time_spent spent_between(const struct thread_activity *first,
                                       const struct thread_activity *last, uint64_t elapsed_ns)
{
    struct time_spent spent = {.processor_ns = last->processor_ns - first->processor_ns,
                               .queued_ns = last->queued_ns - first->queued_ns,
                               .elapsed_ns = elapsed_ns};
    uint64_t kernel = last->kernel_ticks - first->kernel_ticks;
    uint64_t ticks = kernel + last->user_ticks - first->user_ticks;
    if (ticks)
        spent.kernel_ns = (uint64_t)((double)spent.processor_ns * (double)kernel / (double)ticks);
    return spent;
}

static void look_at(struct timed_thread *thread)
{
    struct time_sampler *sampler = thread->sampler;
    struct thread_activity *activity = &thread->activity, before = *activity;
    thread_activity_update(activity, sampler->process->target.pid, thread->followed.tid);
    thread->followed.has_exited = activity->has_exited;
    if (activity->has_exited)
        return;
    thread->has_run = activity->is_running || activity->turns != before.turns ||
                      activity->processor_ns != before.processor_ns;
    thread->is_sleep_known &= !thread->has_run;
    uint64_t elapsed_ns = clock_nanoseconds() - thread->found_ns;
    if (activity->is_running)
        thread->followed.awake_ns += elapsed_ns - thread->followed.spent.elapsed_ns;
    thread->followed.spent = spent_between(&thread->first, activity, elapsed_ns);
    memcpy(thread->followed.name, activity->name, sizeof activity->name);
}

static void sample(struct timed_thread *thread)
{
    struct time_sampler *sampler = thread->sampler;
    if (sampler->samples_sleepers && !thread->activity.is_running)
        sample_sleeper(thread);
    if (sampler->summary.method == SAMPLING_BY_STOPS) {
        sample_by_stop(thread);
        return;
    }
    if (thread->has_run && !thread->ring.header && !thread->was_refused)
        arm(thread);
    drain(thread);
    if (thread->ring.header && thread->hits && !thread->is_periodic)
        make_periodic(thread);
    else if (thread->ring.header && thread->hits >= HITS_PER_PERIOD)
        vary_period(thread);
}

static void finish(struct timed_thread *thread)
{
    drain(thread);
    disarm(thread);
    thread_activity_close(&thread->activity);
    thread->sampler->listener.end(thread->sampler->listener.context, &thread->followed);
}

static void add_thread(struct time_sampler *sampler, pid_t tid, bool is_new)
{
    // A new one started at some time since the last look.
    uint64_t now_ns = clock_nanoseconds();
    struct timed_thread thread = {sampler,
                                  {tid, .is_new = is_new},
                                  .timer = -1,
                                  .found_ns = is_new ? (sampler->looked_ns + now_ns) / 2 : now_ns};
    if (!is_new) {
        thread_activity_read(&thread.activity, sampler->process->target.pid, tid);
        thread.first = thread.activity;
        thread.next_stop_ns = thread.first.processor_ns + random_below(sampler, STOP_PERIOD_NS);
    }
    vector_push(&sampler->threads, thread);
}

static void find_threads(struct time_sampler *sampler, bool are_new)
{
    tid_list tids = {0};
    struct map known = {0};
    procfs_list_threads(sampler->process->target.pid, &tids);
    VECTOR_EACH(thread, &sampler->threads)
        map_add(&known, thread->followed.tid);
    // A leader that has exited stays in the list.
    VECTOR_EACH(tid, &tids)
        if (!map_find(&known, *tid) && !(are_new && *tid == sampler->process->target.pid))
            add_thread(sampler, *tid, are_new);
    map_free(&known);
    vector_free(&tids);
}

static void measure_process(struct time_sampler *sampler)
{
    process_activity_read(&sampler->whole, sampler->process->target.pid);
    sampler->summary.spent = spent_between(&sampler->first_whole, &sampler->whole,
                                           clock_nanoseconds() - sampler->started_ns);
}

// The newest threads come first, since they may soon be gone.
static void look(struct time_sampler *sampler)
{
    uint64_t began_ns = clock_read_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    find_threads(sampler, true);
    sampler->looked_ns = clock_nanoseconds();
    measure_process(sampler);
    for (size_t i = sampler->threads.count; i-- > 0;) {
        struct timed_thread *thread = &sampler->threads.items[i];
        look_at(thread);
        if (!thread->followed.has_exited) {
            sample(thread);
            continue;
        }
        finish(thread);
        *thread = sampler->threads.items[--sampler->threads.count];
    }
    // The least of late, so that one slow look, which read a symbol file, makes no long pause.
    uint64_t cost_ns = clock_read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began_ns;
    sampler->look_cost_ns = min_u64(cost_ns, sampler->look_cost_ns * 2 + MEAN_POLL_NS / 8);
}

// False with errno set.
static bool may_use_timer(struct time_sampler *sampler, enum sampling_method method)
{
    sampler->summary.method = method;
    struct perf_ring ring;
    if (!perf_ring_open(&ring, sampler->process->live_tid, ANY_CPU,
                        perf_ring_size(0, SMALLEST_RING, SMALLEST_RING)))
        return false;
    struct perf_event_attr event = timer_event(sampler, ring.size, TIMER_PERIOD_NS);
    event.disabled = true;
    int fd = perf_ring_add(&ring, &event, sampler->process->live_tid, NO_LEADER), cause = errno;
    if (fd >= 0)
        close(fd);
    perf_ring_close(&ring);
    errno = cause;
    return fd >= 0;
}

static bool choose_method(struct time_sampler *sampler, struct error *error)
{
    if (may_use_timer(sampler, SAMPLING_BY_TIMER) || may_use_timer(sampler, SAMPLING_BY_USER_TIMER))
        return true;
    sampler->summary.method = SAMPLING_BY_STOPS;
    error_set(&sampler->summary.timer_refusal, "perf_event_open: %s", strerror(errno));
    struct task_status status;
    pid_t tid = sampler->process->live_tid;
    return !procfs_status(tid, &status) || !status.tracer ||
           permission_explain_seize(sampler->process->target.pid, tid, status.tracer, error) ||
           error->kind == ERROR_PAUSED_BY_ANOTHER;
}

struct time_sampler *time_sampler_start(struct target *target, bool samples_sleepers,
                                        struct time_listener listener, struct error *error)
{
    struct time_sampler *sampler = memory_new(1, sizeof *sampler);
    sampler->process = process_of(target);
    sampler->listener = listener;
    sampler->samples_sleepers = samples_sleepers;
    perf_raise_descriptor_limit();
    process_find_live_thread(sampler->process);
    if (!process_check_unchanged(sampler->process, error) || !choose_method(sampler, error)) {
        free(sampler);
        return NULL;
    }
    find_threads(sampler, false);
    process_activity_read(&sampler->whole, target->pid);
    sampler->first_whole = sampler->whole;
    sampler->started_ns = sampler->looked_ns = clock_nanoseconds();
    return sampler;
}

bool time_sampler_poll(struct time_sampler *sampler, struct error *error)
{
    // The time between looks varies, so that they cannot keep step with the program.
    uint64_t mean_ns = max_u64(MEAN_POLL_NS, sampler->look_cost_ns * REST_PER_LOOK);
    clock_sleep((long)min_u64(mean_ns / 2 + random_below(sampler, mean_ns), LONGEST_POLL_NS));
    if (!process_check_unchanged(sampler->process, error))
        return false;
    look(sampler);
    return true;
}

const struct sampling_summary *time_sampler_summary(const struct time_sampler *sampler)
{
    return &sampler->summary;
}

struct sampling_summary time_sampler_stop(struct time_sampler *sampler)
{
    // What is left in the rings of a process that has gone cannot be unwound.
    bool is_gone = !process_check_unchanged(sampler->process, &(struct error){0});
    VECTOR_EACH(thread, &sampler->threads) {
        if (is_gone)
            disarm(thread);
        finish(thread);
    }
    struct sampling_summary summary = sampler->summary;
    thread_activity_close(&sampler->whole);
    vector_free(&sampler->threads);
    free(sampler);
    return summary;
}
