#include "inspector/access/process/sampler.h"

#include "inspector/access/process/crowd_timer.h"
#include "inspector/access/process/permission.h"
#include "inspector/access/process/process.h"
#include "inspector/access/process/sampled_thread.h"
#include "support/clock.h"
#include "support/map.h"

#include <errno.h>
#include <poll.h>

enum {
    LISTING_INTERVAL_MS = 8,
    THREADS_LISTED_PER_MS = 1, // while their number stays the same
    // Each thread makes a poll dearer, and each pause of the target longer.
    WAIT_PER_THREAD_NS = 25000,
    LONGEST_EXTRA_WAIT_NS = 100000000,
};

struct listed_thread {
    struct sampled_thread sampled;
    struct crowd_member idle;
};

struct sampler {
    struct sampling sampling;
    struct process *process;
    double listed_ms;
    bool has_started;
    size_t listed_count;
    VECTOR(struct listed_thread) threads;
    struct crowd_timer crowd;
    int refusal; // the errno with which a thread was left out, or 0
    size_t threads_at_refusal;
};

// Follows a failure that has set errno.
static void note_refusal(struct sampler *sampler, const struct sampled_thread *thread)
{
    int cause = errno;
    if (perf_is_thread_gone(cause, thread->tid))
        return;
    sampler->refusal = cause;
    sampler->threads_at_refusal = sampler->listed_count;
}

static void switch_thread(struct sampler *sampler, struct sampled_thread *thread, bool turns_off)
{
    if (!sampled_thread_switch(thread, turns_off))
        note_refusal(sampler, thread);
}

static void poll_thread(struct sampler *sampler, struct listed_thread *thread)
{
    bool was_idle = thread->sampled.last_hit_ms == 0;
    if (!sampled_thread_poll(&thread->sampled))
        note_refusal(sampler, &thread->sampled);
    if (was_idle && thread->sampled.last_hit_ms > 0)
        crowd_timer_see_hit(&sampler->crowd, &thread->idle, sampler->sampling.now_ms);
}

static void add_thread(struct sampler *sampler, pid_t tid)
{
    struct sampled_thread thread = sampled_thread_make(&sampler->sampling, tid);
    switch_thread(sampler, &thread, !sampler->has_started);
    vector_push(&sampler->threads, (struct listed_thread){.sampled = thread});
}

static void time_idle_threads(struct sampler *sampler)
{
    VECTOR_EACH(thread, &sampler->threads) {
        if (thread->sampled.last_hit_ms > 0 || sampler->threads.count < SMALLEST_CROWD)
            continue;
        thread_activity_update_time(&thread->sampled.activity, sampler->sampling.pid,
                                    thread->sampled.tid);
        crowd_timer_add(&sampler->crowd, &thread->idle, thread->sampled.activity.processor_ns);
    }
    crowd_timer_end_round(&sampler->crowd, clock_milliseconds());
}

static void end_crowd_round(struct sampler *sampler)
{
    time_idle_threads(sampler);
    VECTOR_EACH(thread, &sampler->threads)
        switch_thread(sampler, &thread->sampled,
                      thread->sampled.last_hit_ms == 0 &&
                          crowd_timer_spares(&sampler->crowd, &thread->idle));
}

static void follow_threads(struct sampler *sampler)
{
    tid_list tids = {0};
    procfs_list_threads(sampler->sampling.pid, &tids);
    struct map listed = {0}, armed = {0};
    VECTOR_EACH(tid, &tids)
        map_add(&listed, *tid);
    for (size_t i = sampler->threads.count; i-- > 0;) {
        struct sampled_thread *thread = &sampler->threads.items[i].sampled;
        map_add(&armed, thread->tid);
        // A listing can skip a thread while others exit.
        if (!map_find(&listed, thread->tid) && procfs_is_dead(thread->tid)) {
            sampled_thread_finish(thread);
            sampler->threads.items[i] = sampler->threads.items[--sampler->threads.count];
        }
    }
    if (tids.count != sampler->listed_count)
        sampling_expect_threads(&sampler->sampling, tids.count);
    sampler->listed_ms = sampler->sampling.now_ms;
    sampler->listed_count = tids.count;
    VECTOR_EACH(tid, &tids)
        if (!map_find(&armed, *tid))
            add_thread(sampler, *tid);
    map_free(&listed);
    map_free(&armed);
    vector_free(&tids);
}

static bool is_listing_due(const struct sampler *sampler)
{
    double since_ms = sampler->sampling.now_ms - sampler->listed_ms;
    return since_ms >= LISTING_INTERVAL_MS &&
           (since_ms * THREADS_LISTED_PER_MS >= (double)sampler->listed_count ||
            procfs_count_threads(sampler->sampling.pid) != sampler->listed_count);
}

// A crowd is watched for a round first, so that its idle threads need never be turned on.
static void start_threads(struct sampler *sampler)
{
    follow_threads(sampler);
    time_idle_threads(sampler);
    if (sampler->crowd.count >= SMALLEST_CROWD)
        clock_sleep(SHORTEST_ROUND_MS * 1000000L);
    sampler->sampling.now_ms = clock_milliseconds();
    end_crowd_round(sampler);
    sampler->has_started = true;
}

struct sampler *sampler_start(struct target *target, const struct sampler_probe *probes,
                              size_t count, struct sampler_listener listener, struct error *error)
{
    struct sampler *sampler = memory_new(1, sizeof *sampler);
    *sampler = (struct sampler){.sampling = {target_arch(target), target_pid(target), probes, count,
                                             listener, .now_ms = clock_milliseconds()},
                                .process = process_of(target),
                                .crowd = {.crowd = {.patience = 1}},
                                .threads_at_refusal = 1};
    perf_raise_descriptor_limit();
    if (sampling_measure_hit_cost(&sampler->sampling))
        start_threads(sampler);
    else
        sampler->refusal = errno;
    if (sampler->threads.count && !sampler->refusal)
        return sampler;
    if (sampler_stop(sampler, error))
        explain_exit(target_pid(target), error);
    return NULL;
}

bool sampler_poll(struct sampler *sampler, struct error *error)
{
    if (!process_check_unchanged(sampler->process, error))
        return false;
    sampler->sampling.now_ms = clock_milliseconds();
    VECTOR_EACH(thread, &sampler->threads)
        poll_thread(sampler, thread);
    if (is_listing_due(sampler))
        follow_threads(sampler);
    if (sampler->sampling.now_ms - sampler->crowd.began_ms >= crowd_timer_round_ms(&sampler->crowd))
        end_crowd_round(sampler);
    return true;
}

// False once the time is up, or a signal has come.
static bool await_alarms(struct sampler *sampler, uint64_t wait_ns)
{
    VECTOR(struct pollfd) alarms = {0};
    VECTOR(struct sampled_thread *) waiting = {0};
    VECTOR_EACH(thread, &sampler->threads) {
        if (!thread->sampled.alarm.header)
            continue;
        vector_push(&alarms, (struct pollfd){thread->sampled.alarm.fd, .events = POLLIN});
        vector_push(&waiting, &thread->sampled);
    }
    bool has_rung =
        ppoll(alarms.items, alarms.count, &(struct timespec){.tv_nsec = (long)wait_ns}, NULL) > 0;
    for (size_t i = 0; i < alarms.count; i++)
        if (alarms.items[i].revents && !sampled_thread_take_alarm(waiting.items[i]))
            note_refusal(sampler, waiting.items[i]);
    vector_free(&waiting);
    vector_free(&alarms);
    return has_rung;
}

uint64_t sampler_extra_wait_ns(const struct sampler *sampler)
{
    return min_u64(excess(sampler->threads.count, SMALLEST_CROWD) * WAIT_PER_THREAD_NS,
                   LONGEST_EXTRA_WAIT_NS);
}

void sampler_wait(struct sampler *sampler, uint64_t wait_ns)
{
    uint64_t now_ns = clock_nanoseconds(), end_ns = now_ns + wait_ns;
    while (now_ns < end_ns && await_alarms(sampler, end_ns - now_ns))
        now_ns = clock_nanoseconds();
}

bool sampler_stop(struct sampler *sampler, struct error *error)
{
    VECTOR_EACH(thread, &sampler->threads)
        sampled_thread_finish(&thread->sampled);
    bool was_whole = !sampler->refusal ||
                     perf_explain_refusal(sampler->refusal, sampler->threads_at_refusal, error);
    vector_free(&sampler->threads);
    free(sampler);
    return was_whole;
}

uint64_t sampler_hit_cost_ns(const struct sampler *sampler)
{
    return sampler->sampling.hit_cost_ns;
}
