#include "inspector/access/process/sampler.h"

#include "inspector/access/process/crowd_timer.h"
#include "inspector/access/process/perf_events.h"
#include "inspector/access/process/permission.h"
#include "inspector/access/process/process.h"
#include "inspector/access/process/thread_activity.h"
#include "support/clock.h"
#include "support/map.h"
#include "support/sort.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    SMALLEST_RING = 32 << 10,
    LARGEST_RING = 512 << 10,
    SMALLEST_STACK = 4 << 10,
    LARGEST_STACK = 16 << 10,
    STACKS_IN_A_RING = 16,
    RECORD_OVERHEAD = 384, // a sample but for its stack
    CALIBRATION_HITS = 15,
    // Where hits are cheaper than this, more of them would only keep us busy.
    LEAST_BUDGETED_COST_NS = 5000,
    TURNING_ON_HITS = 5, // what the interrupts that begin and end a run cost, in hits
    LISTING_INTERVAL_MS = 8,
    THREADS_LISTED_PER_MS = 2, // while their number stays the same
    LONGEST_TURN_MS = 50,
    LONGEST_OFF_MS = 250,
    // Probes that are on make each of a thread's context switches dearer. If that is more than one
    // part in so many of its time, it gets a rest from them after each spell.
    SWITCHES_PER_HIT = 3,
    SWITCHING_PARTS = 200,
    SPELL_MS = 50,
    LONGEST_REST_MS = 400,
};

// Each run of hits has an event of its own. One that has spent its hits must not be given more:
// recent kernels then trap at every hit and count none, so nothing would ever turn it off.
struct thread_probe {
    int fd; // -1 if there is none
    address_t function;
    size_t runs;
    double credit;       // hits that the thread can afford
    unsigned hits_left;  // the probe is on while there are any
    double changed_ms;   // when it was last turned on or seen to be off
    uint64_t began_ns;   // the thread's processor time when the run began
    uint64_t running_ns; // from then to the last hit
    // While the thread rests: the run stands for so much time, and for this share of the rest.
    uint64_t unseen_ns;
    double share_of_rest;
};

struct sampled_thread {
    struct sampler *sampler;
    pid_t tid;
    struct perf_ring ring; // closed while it is off
    double last_hit_ms;    // 0 while it is idle
    struct crowd_member idle;
    struct thread_activity activity;
    // As of when its probes last earned credit.
    double observed_ms;
    // Its present spell, or rest, began then and with so many turns and so much processor time.
    double spell_ms;
    uint64_t spell_turns, spell_ns;
    double rests_until_ms; // 0 unless it rests
    struct thread_probe probes[MAX_SAMPLER_PROBES];
};

struct sampler {
    const struct arch *arch;
    struct process *process;
    const struct sampler_probe *probes;
    size_t probe_count;
    struct sampler_listener listener;
    uint64_t hit_cost_ns;
    double now_ms, listed_ms;
    bool has_started;
    size_t listed_count, ring_size;
    VECTOR(struct sampled_thread) threads;
    struct crowd_timer crowd;
    int refusal; // the errno with which a thread was left out, or 0
    size_t threads_at_refusal;
};

static size_t stack_size(const struct perf_ring *ring)
{
    return min_u64(LARGEST_STACK, max_u64(SMALLEST_STACK, ring->size / STACKS_IN_A_RING));
}

static struct perf_event_attr sampling_breakpoint(const struct arch *arch,
                                                  const struct perf_ring *ring, address_t function)
{
    struct perf_event_attr event = perf_recording_breakpoint(arch, function);
    event.disabled = true;
    event.sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_STACK_USER;
    event.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    event.sample_stack_user = stack_size(ring);
    return event;
}

static void drain(const struct arch *arch, struct perf_ring *ring, perf_sample_visitor *visit,
                  void *context)
{
    perf_ring_drain(ring, arch, sampling_breakpoint(arch, ring, 0).sample_type, visit, context);
}

__attribute__((noinline)) static void calibration_point(void)
{
    __asm__ volatile("nop" ::: "memory");
}

static void note_running_time(void *context, struct perf_sample *sample)
{
    vector_push((address_list *)context, sample->running_ns);
}

static uint64_t median_interval(address_list *times)
{
    if (times->count < 2)
        return 0;
    times->count--;
    for (size_t i = 0; i < times->count; i++)
        times->items[i] = times->items[i + 1] - times->items[i];
    vector_sort(times, compare_leading_address);
    return times->items[times->count / 2];
}

// A hit costs ten times more under some hypervisors than on bare metal. False with errno set.
static bool measure_hit_cost(struct sampler *sampler, size_t ring_size)
{
    struct perf_ring ring;
    if (!perf_ring_open(&ring, 0, ANY_CPU, ring_size))
        return false;
    struct perf_event_attr event =
        sampling_breakpoint(sampler->arch, &ring, (uintptr_t)calibration_point);
    int fd = perf_ring_add(&ring, &event, 0, NO_LEADER), cause = errno;
    address_list times = {0};
    if (fd >= 0) {
        ioctl(fd, PERF_EVENT_IOC_REFRESH, CALIBRATION_HITS);
        for (int i = 0; i < CALIBRATION_HITS; i++)
            calibration_point();
        drain(sampler->arch, &ring, note_running_time, &times);
        close(fd);
        cause = EOPNOTSUPP; // some emulators accept breakpoints and never report a hit
    }
    sampler->hit_cost_ns = median_interval(&times);
    vector_free(&times);
    perf_ring_close(&ring);
    errno = cause;
    return sampler->hit_cost_ns;
}

// The probes share the ring in proportion, so that it can never overflow.
static unsigned most_hits(const struct sampled_thread *thread, unsigned index)
{
    const struct sampler *sampler = thread->sampler;
    size_t room = thread->ring.size / (stack_size(&thread->ring) + RECORD_OVERHEAD), wanted = 0;
    for (size_t i = 0; i < sampler->probe_count; i++)
        wanted += sampler->probes[i].most_hits;
    return max_u64(1,
                   sampler->probes[index].most_hits * min_u64(room, wanted) / max_u64(wanted, 1));
}

static void close_probe(struct thread_probe *probe)
{
    if (probe->fd >= 0)
        close(probe->fd);
    probe->fd = -1;
    probe->credit += probe->hits_left;
    probe->hits_left = 0;
}

// Turns the probe on at the next of its functions. False with errno set.
static bool begin_run(struct sampled_thread *thread, unsigned index)
{
    const struct sampler *sampler = thread->sampler;
    const address_list *functions = &sampler->probes[index].functions;
    struct thread_probe *probe = &thread->probes[index];
    close_probe(probe);
    probe->function = functions->items[probe->runs++ % functions->count];
    probe->changed_ms = sampler->now_ms;
    probe->running_ns = 0;
    struct perf_event_attr event =
        sampling_breakpoint(sampler->arch, &thread->ring, probe->function);
    probe->fd = perf_ring_add(&thread->ring, &event, thread->tid, NO_LEADER);
    // A limit of 0 would be none.
    unsigned hits = max_u64(1, min_u64((uint64_t)probe->credit, most_hits(thread, index)));
    if (probe->fd < 0 || ioctl(probe->fd, PERF_EVENT_IOC_REFRESH, hits) != 0)
        return false;
    probe->hits_left = hits;
    probe->credit -= hits;
    return true;
}

static bool is_on(const struct sampled_thread *thread)
{
    return thread->ring.header;
}

static void turn_off(struct sampled_thread *thread)
{
    for (size_t i = 0; i < MAX_SAMPLER_PROBES; i++)
        close_probe(&thread->probes[i]);
    perf_ring_close(&thread->ring);
}

// False with errno set.
static bool turn_on(struct sampled_thread *thread)
{
    const struct sampler *sampler = thread->sampler;
    bool succeeded =
        perf_ring_open_at_most(&thread->ring, thread->tid, sampler->ring_size, SMALLEST_RING);
    for (unsigned i = 0; succeeded && i < sampler->probe_count; i++) {
        thread->probes[i].credit = most_hits(thread, i);
        thread->probes[i].began_ns = 0;
        succeeded = !sampler->probes[i].functions.count || begin_run(thread, i);
    }
    int cause = errno;
    if (!succeeded)
        turn_off(thread);
    errno = cause;
    return succeeded;
}

static void report_hit(void *context, struct perf_sample *sample)
{
    struct sampled_thread *thread = context;
    struct sampler *sampler = thread->sampler;
    if (thread->last_hit_ms == 0)
        crowd_timer_see_hit(&sampler->crowd, &thread->idle, sampler->now_ms);
    for (unsigned i = 0; i < sampler->probe_count; i++) {
        struct thread_probe *probe = &thread->probes[i];
        if (probe->function != sample->hit.registers.pc || !probe->hits_left)
            continue;
        if (!--probe->hits_left)
            probe->changed_ms = sampler->now_ms;
        thread->last_hit_ms = sampler->now_ms;
        sample->hit.probe = i;
        uint64_t interval_ns = sample->running_ns - min_u64(probe->running_ns, sample->running_ns);
        sampler->listener.hit(sampler->listener.context, &sample->hit, interval_ns);
        probe->running_ns = sample->running_ns;
    }
}

static void report_off_time(struct sampled_thread *thread, unsigned index)
{
    const struct sampler *sampler = thread->sampler;
    struct thread_probe *probe = &thread->probes[index];
    uint64_t unseen_ns = 0;
    if (sampler->probes[index].functions.count == 1) {
        uint64_t now_ns = perf_ring_thread_time(&thread->ring);
        unseen_ns = now_ns - min_u64(now_ns, probe->began_ns + probe->running_ns);
        probe->began_ns = now_ns;
    }
    sampler->listener.off_time(sampler->listener.context, thread->tid, index, unseen_ns);
}

static void begin_spell(struct sampled_thread *thread)
{
    thread->spell_ms = thread->sampler->now_ms;
    thread->spell_turns = thread->activity.turns;
    thread->spell_ns = thread->activity.processor_ns;
}

// A run that is cut short has seen all the time until now, and not only that up to its last hit.
static void begin_rest(struct sampled_thread *thread, double length_ms)
{
    uint64_t now_ns = perf_ring_thread_time(&thread->ring);
    for (unsigned i = 0; i < thread->sampler->probe_count; i++) {
        struct thread_probe *probe = &thread->probes[i];
        uint64_t run_ns = max_u64(now_ns - min_u64(now_ns, probe->began_ns), probe->running_ns + 1);
        probe->unseen_ns = probe->hits_left ? 0 : run_ns - probe->running_ns;
        probe->share_of_rest = probe->hits_left ? (double)probe->running_ns / (double)run_ns : 1;
    }
    turn_off(thread);
    thread->rests_until_ms = thread->sampler->now_ms + length_ms;
}

static void end_rest(struct sampled_thread *thread)
{
    const struct sampler *sampler = thread->sampler;
    thread_activity_read(&thread->activity, sampler->process->target.pid, thread->tid);
    double rested_ns = (double)(thread->activity.processor_ns - thread->spell_ns);
    for (unsigned i = 0; i < sampler->probe_count; i++) {
        const struct thread_probe *probe = &thread->probes[i];
        uint64_t unseen_ns = probe->unseen_ns + (uint64_t)(rested_ns * probe->share_of_rest);
        if (probe->running_ns)
            sampler->listener.off_time(sampler->listener.context, thread->tid, i,
                                       sampler->probes[i].functions.count == 1 ? unseen_ns : 0);
    }
    thread->rests_until_ms = 0;
    thread->observed_ms = sampler->now_ms;
    begin_spell(thread);
}

static void finish_thread(struct sampled_thread *thread)
{
    const struct sampler *sampler = thread->sampler;
    if (thread->rests_until_ms > 0)
        end_rest(thread);
    if (is_on(thread))
        drain(sampler->arch, &thread->ring, report_hit, thread);
    for (unsigned i = 0; is_on(thread) && i < sampler->probe_count; i++)
        if (thread->probes[i].runs && !thread->probes[i].hits_left)
            report_off_time(thread, i);
    sampler->listener.end(sampler->listener.context, thread->tid);
    turn_off(thread);
    thread_activity_close(&thread->activity);
}

static double full_credit(const struct sampled_thread *thread, unsigned index)
{
    return most_hits(thread, index) + TURNING_ON_HITS;
}

// A thread can afford a share of the time that it runs or sleeps, but none of the time that it
// waits for a processor.
static void add_credit(struct sampled_thread *thread)
{
    const struct sampler *sampler = thread->sampler;
    uint64_t before_ns = thread->activity.processor_ns;
    thread_activity_read(&thread->activity, sampler->process->target.pid, thread->tid);
    double earning_ns = thread->activity.is_running && before_ns
                            ? (double)(thread->activity.processor_ns - before_ns)
                            : (sampler->now_ms - thread->observed_ms) * 1e6;
    thread->observed_ms = sampler->now_ms;
    double hits = earning_ns / (double)max_u64(sampler->hit_cost_ns, LEAST_BUDGETED_COST_NS);
    for (unsigned i = 0; i < sampler->probe_count; i++) {
        struct thread_probe *probe = &thread->probes[i];
        probe->credit =
            fmin(probe->credit + hits * sampler->probes[i].time_share, full_credit(thread, i));
    }
}

static bool is_run_over(const struct sampled_thread *thread, unsigned index)
{
    const struct thread_probe *probe = &thread->probes[index];
    bool is_turn_over = thread->sampler->probes[index].functions.count > 1 &&
                        thread->sampler->now_ms - probe->changed_ms >= LONGEST_TURN_MS &&
                        thread->last_hit_ms > probe->changed_ms;
    return probe->runs && (!probe->hits_left || is_turn_over);
}

static bool may_begin_run(const struct sampled_thread *thread, unsigned index)
{
    const struct thread_probe *probe = &thread->probes[index];
    uint64_t hits = min_u64(thread->sampler->probes[index].fewest_hits, most_hits(thread, index));
    if (probe->credit + probe->hits_left < (double)hits + TURNING_ON_HITS)
        return false;
    // A run that begins while a busy thread sleeps sees only what it does first on waking. A thread
    // whose run has only just ended, and has paid for the next already, is not busy.
    double off_ms = thread->sampler->now_ms - probe->changed_ms;
    return thread->activity.is_running || off_ms >= LONGEST_OFF_MS ||
           (off_ms == 0 && probe->credit >= full_credit(thread, index));
}

static void note_refusal(struct sampler *sampler, int cause, pid_t tid, size_t threads)
{
    if (perf_is_thread_gone(cause, tid))
        return;
    sampler->refusal = cause;
    sampler->threads_at_refusal = threads;
}

static void switch_thread(struct sampled_thread *thread, bool turns_off)
{
    struct sampler *sampler = thread->sampler;
    if (turns_off)
        turn_off(thread);
    else if (!is_on(thread) && thread->rests_until_ms == 0 && !turn_on(thread))
        note_refusal(sampler, errno, thread->tid, sampler->listed_count);
}

static void end_spell(struct sampled_thread *thread)
{
    const struct sampler *sampler = thread->sampler;
    add_credit(thread);
    uint64_t cost_ns =
        (thread->activity.turns - thread->spell_turns) * sampler->hit_cost_ns / SWITCHES_PER_HIT;
    double rest_ms = (double)cost_ns / 1e6 * SWITCHING_PARTS - (sampler->now_ms - thread->spell_ms);
    if (thread->spell_ms > 0 && rest_ms >= SPELL_MS)
        begin_rest(thread, fmin(rest_ms, LONGEST_REST_MS));
    begin_spell(thread);
}

static void poll_thread(struct sampled_thread *thread)
{
    struct sampler *sampler = thread->sampler;
    if (thread->rests_until_ms > 0 && sampler->now_ms >= thread->rests_until_ms) {
        end_rest(thread);
        switch_thread(thread, false);
    }
    if (!is_on(thread))
        return;
    drain(sampler->arch, &thread->ring, report_hit, thread);
    if (thread->last_hit_ms > 0 && sampler->now_ms - thread->spell_ms >= SPELL_MS)
        end_spell(thread);
    for (unsigned i = 0; is_on(thread) && i < sampler->probe_count; i++) {
        if (!is_run_over(thread, i))
            continue;
        if (thread->observed_ms < sampler->now_ms)
            add_credit(thread);
        if (!may_begin_run(thread, i))
            continue;
        report_off_time(thread, i);
        thread->probes[i].credit -= TURNING_ON_HITS;
        if (!begin_run(thread, i))
            note_refusal(sampler, errno, thread->tid, sampler->threads.count);
    }
}

static void add_thread(struct sampler *sampler, pid_t tid)
{
    struct sampled_thread thread = {.sampler = sampler, .tid = tid, .observed_ms = sampler->now_ms};
    for (size_t i = 0; i < MAX_SAMPLER_PROBES; i++)
        thread.probes[i].fd = -1;
    switch_thread(&thread, !sampler->has_started);
    vector_push(&sampler->threads, thread);
}

static void time_idle_threads(struct sampler *sampler)
{
    VECTOR_EACH(thread, &sampler->threads) {
        if (thread->last_hit_ms > 0 || sampler->threads.count < SMALLEST_CROWD)
            continue;
        thread_activity_update_time(&thread->activity, sampler->process->target.pid, thread->tid);
        crowd_timer_add(&sampler->crowd, &thread->idle, thread->activity.processor_ns);
    }
    crowd_timer_end_round(&sampler->crowd, clock_milliseconds());
}

static void end_crowd_round(struct sampler *sampler)
{
    time_idle_threads(sampler);
    VECTOR_EACH(thread, &sampler->threads)
        switch_thread(thread, thread->last_hit_ms == 0 &&
                                  crowd_timer_spares(&sampler->crowd, &thread->idle));
}

static void follow_threads(struct sampler *sampler)
{
    tid_list tids = {0};
    procfs_list_threads(sampler->process->target.pid, &tids);
    struct map listed = {0}, armed = {0};
    VECTOR_EACH(tid, &tids)
        map_add(&listed, *tid);
    for (size_t i = sampler->threads.count; i-- > 0;) {
        struct sampled_thread *thread = &sampler->threads.items[i];
        map_add(&armed, thread->tid);
        // A listing can skip a thread while others exit.
        if (!map_find(&listed, thread->tid) && procfs_is_dead(thread->tid)) {
            finish_thread(thread);
            *thread = sampler->threads.items[--sampler->threads.count];
        }
    }
    if (tids.count != sampler->listed_count)
        sampler->ring_size = perf_ring_size(tids.count, SMALLEST_RING, LARGEST_RING);
    sampler->listed_ms = sampler->now_ms;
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
    double since_ms = sampler->now_ms - sampler->listed_ms;
    return since_ms >= LISTING_INTERVAL_MS &&
           (since_ms * THREADS_LISTED_PER_MS >= (double)sampler->listed_count ||
            procfs_count_threads(sampler->process->target.pid) != sampler->listed_count);
}

// A crowd is watched for a round first, so that its idle threads need never be turned on.
static void start_threads(struct sampler *sampler)
{
    follow_threads(sampler);
    time_idle_threads(sampler);
    if (sampler->crowd.count >= SMALLEST_CROWD)
        clock_sleep(SHORTEST_ROUND_MS * 1000000L);
    sampler->now_ms = clock_milliseconds();
    end_crowd_round(sampler);
    sampler->has_started = true;
}

struct sampler *sampler_start(struct target *target, const struct sampler_probe *probes,
                              size_t count, struct sampler_listener listener, struct error *error)
{
    struct sampler *sampler = memory_new(1, sizeof *sampler);
    *sampler = (struct sampler){.arch = target_arch(target),
                                .process = process_of(target),
                                .probes = probes,
                                .probe_count = count,
                                .listener = listener,
                                .now_ms = clock_milliseconds(),
                                .crowd = {.crowd = {.patience = 1}},
                                .threads_at_refusal = 1};
    perf_raise_descriptor_limit();
    if (measure_hit_cost(sampler, perf_ring_size(0, SMALLEST_RING, LARGEST_RING)))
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
    sampler->now_ms = clock_milliseconds();
    VECTOR_EACH(thread, &sampler->threads)
        poll_thread(thread);
    if (is_listing_due(sampler))
        follow_threads(sampler);
    if (sampler->now_ms - sampler->crowd.began_ms >= crowd_timer_round_ms(&sampler->crowd))
        end_crowd_round(sampler);
    return true;
}

bool sampler_stop(struct sampler *sampler, struct error *error)
{
    VECTOR_EACH(thread, &sampler->threads)
        finish_thread(thread);
    bool was_whole = !sampler->refusal ||
                     perf_explain_refusal(sampler->refusal, sampler->threads_at_refusal, error);
    vector_free(&sampler->threads);
    free(sampler);
    return was_whole;
}

uint64_t sampler_hit_cost_ns(const struct sampler *sampler)
{
    return sampler->hit_cost_ns;
}
