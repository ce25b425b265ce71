#include "inspector/access/process/probe_runs.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum {
    // Where hits are cheaper than this, more of them would only keep us busy.
    LEAST_BUDGETED_COST_NS = 5000,
    TURNING_ON_HITS = 5, // what the interrupts that begin and end a run cost, in hits
    LONGEST_TURN_MS = 50,
    LONGEST_ALARM_NS = 5000000,
    // Probes that are on make each of a thread's context switches dearer. Where that takes more
    // than one part in the first of these, rests bring it down to one in the second. They may hide
    // rare hits, so a lesser cost is borne.
    BEARABLE_PARTS = 40,
    RESTED_PARTS = 200,
    SWITCHES_PER_HIT = 3,
    SPELL_MS = 50,
    LONGEST_REST_MS = 400,
};

static void begin_spell(struct sampled_thread *thread)
{
    thread->spell_ms = thread->sampling->now_ms;
    thread->spell_turns = thread->activity.turns;
    thread->spell_ns = thread->activity.processor_ns;
}

// A run that is cut short has seen all the time until now, and not only that up to its last hit.
static void begin_rest(struct sampled_thread *thread, double length_ms)
{
    uint64_t now_ns = perf_ring_thread_time(&thread->ring);
    for (unsigned i = 0; i < thread->sampling->probe_count; i++) {
        struct thread_probe *probe = &thread->probes[i];
        uint64_t run_ns = max_u64(excess(now_ns, probe->began_ns), probe->running_ns + 1);
        probe->unseen_ns = probe->hits_left ? 0 : run_ns - probe->running_ns;
        probe->share_of_rest = probe->hits_left ? (double)probe->running_ns / (double)run_ns : 1;
    }
    probes_turn_off(thread);
    thread->rests_until_ms = thread->sampling->now_ms + length_ms;
}

static void end_rest(struct sampled_thread *thread)
{
    const struct sampling *sampling = thread->sampling;
    thread_activity_read(&thread->activity, sampling->pid, thread->tid);
    double rested_ns = (double)(thread->activity.processor_ns - thread->spell_ns);
    for (unsigned i = 0; i < sampling->probe_count; i++) {
        const struct thread_probe *probe = &thread->probes[i];
        uint64_t unseen_ns = probe->unseen_ns + (uint64_t)(rested_ns * probe->share_of_rest);
        if (probe->running_ns)
            sampling->listener.off_time(sampling->listener.context, thread->tid, i,
                                        sampling->probes[i].functions.count == 1 ? unseen_ns : 0);
    }
    thread->rests_until_ms = 0;
    thread->observed_ms = sampling->now_ms;
    begin_spell(thread);
}

void sampled_thread_finish(struct sampled_thread *thread)
{
    const struct sampling *sampling = thread->sampling;
    if (thread->rests_until_ms > 0)
        end_rest(thread);
    if (probes_are_on(thread))
        probes_report_hits(thread);
    for (unsigned i = 0; probes_are_on(thread) && i < sampling->probe_count; i++)
        if (thread->probes[i].runs && !thread->probes[i].hits_left)
            probe_report_off_time(thread, i, &thread->probes[i]);
    sampling->listener.end(sampling->listener.context, thread->tid);
    probes_turn_off(thread);
    thread_activity_close(&thread->activity);
}

static double full_credit(const struct sampled_thread *thread, unsigned index)
{
    return probe_most_hits(thread, index) + TURNING_ON_HITS;
}

static double budgeted_cost_ns(const struct sampling *sampling)
{
    return (double)max_u64(sampling->hit_cost_ns, LEAST_BUDGETED_COST_NS);
}

static void note_waking(struct sampled_thread *thread)
{
    if (thread->activity.is_running || thread->activity.processor_ns <= thread->asleep_ns)
        return;
    thread->waking_ns = thread->activity.processor_ns - thread->asleep_ns;
    thread->asleep_ns = thread->activity.processor_ns;
}

// A thread can afford a share of the time that it runs or sleeps, but none of the time that it
// waits for a processor.
static void add_credit(struct sampled_thread *thread)
{
    const struct sampling *sampling = thread->sampling;
    uint64_t before_ns = thread->activity.processor_ns;
    thread_activity_read(&thread->activity, sampling->pid, thread->tid);
    double earning_ns = thread->activity.is_running && before_ns
                            ? (double)(thread->activity.processor_ns - before_ns)
                            : (sampling->now_ms - thread->observed_ms) * 1e6;
    thread->observed_ms = sampling->now_ms;
    note_waking(thread);
    double hits = earning_ns / budgeted_cost_ns(sampling);
    for (unsigned i = 0; i < sampling->probe_count; i++) {
        struct thread_probe *probe = &thread->probes[i];
        probe->credit =
            fmin(probe->credit + hits * sampling->probes[i].time_share, full_credit(thread, i));
    }
}

static bool is_run_over(const struct sampled_thread *thread, unsigned index)
{
    const struct thread_probe *probe = &thread->probes[index];
    bool is_turn_over = thread->sampling->probes[index].functions.count > 1 &&
                        thread->sampling->now_ms - probe->changed_ms >= LONGEST_TURN_MS &&
                        thread->last_hit_ms > probe->changed_ms;
    // Too few hits would show only the start of the next burst.
    bool is_too_short =
        probe->began_asleep && probe->running_ns && probe->hits_left < probe->longest_burst;
    return probe->runs && (!probe->hits_left || is_too_short || is_turn_over);
}

static bool is_run_due(struct sampled_thread *thread, unsigned index)
{
    if (thread->probes[index].is_prepared || !is_run_over(thread, index))
        return false;
    if (thread->observed_ms < thread->sampling->now_ms)
        add_credit(thread);
    const struct thread_probe *probe = &thread->probes[index];
    uint64_t hits =
        min_u64(thread->sampling->probes[index].fewest_hits, probe_most_hits(thread, index));
    return probe->credit + probe->hits_left >= (double)hits + TURNING_ON_HITS;
}

// The new run comes first, since the thread may soon sleep again.
static bool renew_run(struct sampled_thread *thread, unsigned index)
{
    struct thread_probe ended = thread->probes[index];
    thread->probes[index].credit -= TURNING_ON_HITS;
    if (!probe_begin_run(thread, index))
        return false;
    probe_report_off_time(thread, index, &ended);
    return true;
}

// A run that begins while its thread sleeps sees only what the thread does first on waking. Where
// that is not all, it begins at a random moment of the thread's work instead.
static bool must_await_work(const struct sampled_thread *thread, unsigned index)
{
    const struct thread_probe *probe = &thread->probes[index];
    return !thread->activity.is_running && !probe->hits_left &&
           2 * probe->longest_burst >= probe_most_hits(thread, index);
}

static bool set_alarm(struct sampled_thread *thread)
{
    // The sum of two falls evenly over a waking even if that is shorter than the last.
    double after_ns = (erand48(thread->random) + erand48(thread->random)) *
                      (double)min_u64(thread->waking_ns, LONGEST_ALARM_NS);
    return thread->alarm.header ||
           perf_ring_open_alarm(&thread->alarm, thread->tid, (uint64_t)after_ns);
}

bool sampled_thread_take_alarm(struct sampled_thread *thread)
{
    bool succeeded = true;
    for (unsigned i = 0; succeeded && i < thread->sampling->probe_count; i++)
        if (thread->probes[i].is_prepared)
            succeeded = renew_run(thread, i);
    int cause = errno;
    perf_ring_close(&thread->alarm);
    errno = cause;
    return succeeded;
}

static void end_spell(struct sampled_thread *thread)
{
    const struct sampling *sampling = thread->sampling;
    add_credit(thread);
    double spell_ms = sampling->now_ms - thread->spell_ms;
    double cost_ms = (double)(thread->activity.turns - thread->spell_turns) *
                     budgeted_cost_ns(sampling) / SWITCHES_PER_HIT / 1e6;
    if (thread->spell_ms > 0 && cost_ms * BEARABLE_PARTS >= spell_ms)
        begin_rest(thread, fmin(cost_ms * RESTED_PARTS - spell_ms, LONGEST_REST_MS));
    begin_spell(thread);
}

bool sampled_thread_poll(struct sampled_thread *thread)
{
    const struct sampling *sampling = thread->sampling;
    if (thread->rests_until_ms > 0 && sampling->now_ms >= thread->rests_until_ms) {
        end_rest(thread);
        if (!probes_turn_on(thread))
            return false;
    }
    if (!probes_are_on(thread))
        return true;
    probes_report_hits(thread);
    if (thread->last_hit_ms > 0 && sampling->now_ms - thread->spell_ms >= SPELL_MS)
        end_spell(thread);
    for (unsigned i = 0; probes_are_on(thread) && i < sampling->probe_count; i++) {
        if (!is_run_due(thread, i))
            continue;
        // Where no alarm can be had, a run that sees the start is better than none.
        bool waits = must_await_work(thread, i) && set_alarm(thread);
        if (!(waits ? probe_prepare_run(thread, i) : renew_run(thread, i)))
            return false;
    }
    return true;
}

bool sampled_thread_switch(struct sampled_thread *thread, bool turns_off)
{
    if (turns_off)
        probes_turn_off(thread);
    return turns_off || probes_are_on(thread) || thread->rests_until_ms > 0 ||
           probes_turn_on(thread);
}

struct sampled_thread sampled_thread_make(const struct sampling *sampling, pid_t tid)
{
    struct sampled_thread thread = {sampling, tid, .random = {tid},
                                    .observed_ms = sampling->now_ms};
    for (size_t i = 0; i < MAX_SAMPLER_PROBES; i++)
        thread.probes[i].fd = -1;
    return thread;
}
