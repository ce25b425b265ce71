#include "inspector/access/process/sampled_thread.h"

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
    LONGEST_TURN_MS = 50,
    SHORTEST_LULL_NS = 300000,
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

void sampling_expect_threads(struct sampling *sampling, size_t count)
{
    sampling->ring_size = perf_ring_size(count, SMALLEST_RING, LARGEST_RING);
}

bool sampling_measure_hit_cost(struct sampling *sampling)
{
    struct perf_ring ring;
    if (!perf_ring_open(&ring, 0, ANY_CPU, perf_ring_size(0, SMALLEST_RING, LARGEST_RING)))
        return false;
    struct perf_event_attr event =
        sampling_breakpoint(sampling->arch, &ring, (uintptr_t)calibration_point);
    int fd = perf_ring_add(&ring, &event, 0, NO_LEADER), cause = errno;
    address_list times = {0};
    if (fd >= 0) {
        ioctl(fd, PERF_EVENT_IOC_REFRESH, CALIBRATION_HITS);
        for (int i = 0; i < CALIBRATION_HITS; i++)
            calibration_point();
        drain(sampling->arch, &ring, note_running_time, &times);
        close(fd);
        cause = EOPNOTSUPP; // some emulators accept breakpoints and never report a hit
    }
    sampling->hit_cost_ns = median_interval(&times);
    vector_free(&times);
    perf_ring_close(&ring);
    errno = cause;
    return sampling->hit_cost_ns;
}

// The probes share the ring in proportion, so that it can never overflow.
static unsigned most_hits(const struct sampled_thread *thread, unsigned index)
{
    const struct sampling *sampling = thread->sampling;
    size_t room = thread->ring.size / (stack_size(&thread->ring) + RECORD_OVERHEAD), wanted = 0;
    for (size_t i = 0; i < sampling->probe_count; i++)
        wanted += sampling->probes[i].most_hits;
    return max_u64(1,
                   sampling->probes[index].most_hits * min_u64(room, wanted) / max_u64(wanted, 1));
}

static void close_probe(struct thread_probe *probe)
{
    if (probe->fd >= 0)
        close(probe->fd);
    probe->fd = -1;
    probe->is_prepared = false;
    probe->credit += probe->hits_left;
    probe->hits_left = 0;
}

// Sets the probe, still off, at the next of its functions. False with errno set.
static bool prepare_run(struct sampled_thread *thread, unsigned index)
{
    const struct sampling *sampling = thread->sampling;
    const address_list *functions = &sampling->probes[index].functions;
    struct thread_probe *probe = &thread->probes[index];
    close_probe(probe);
    probe->function = functions->items[probe->runs++ % functions->count];
    struct perf_event_attr event =
        sampling_breakpoint(sampling->arch, &thread->ring, probe->function);
    probe->fd = perf_ring_add(&thread->ring, &event, thread->tid, NO_LEADER);
    return probe->is_prepared = probe->fd >= 0;
}

// False with errno set.
static bool begin_run(struct sampled_thread *thread, unsigned index)
{
    struct thread_probe *probe = &thread->probes[index];
    probe->began_asleep = !thread->activity.is_running && !probe->is_prepared;
    if (!probe->is_prepared && !prepare_run(thread, index))
        return false;
    probe->is_prepared = false;
    probe->changed_ms = thread->sampling->now_ms;
    probe->running_ns = 0;
    // A limit of 0 would be none.
    unsigned hits = max_u64(1, min_u64((uint64_t)probe->credit, most_hits(thread, index)));
    if (ioctl(probe->fd, PERF_EVENT_IOC_REFRESH, hits) != 0)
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
    perf_ring_close(&thread->alarm);
}

// False with errno set.
static bool turn_on(struct sampled_thread *thread)
{
    const struct sampling *sampling = thread->sampling;
    bool succeeded =
        perf_ring_open_at_most(&thread->ring, thread->tid, sampling->ring_size, SMALLEST_RING);
    for (unsigned i = 0; succeeded && i < sampling->probe_count; i++) {
        thread->probes[i].credit = most_hits(thread, i);
        thread->probes[i].began_ns = 0;
        succeeded = !sampling->probes[i].functions.count || begin_run(thread, i);
    }
    int cause = errno;
    if (!succeeded)
        turn_off(thread);
    errno = cause;
    return succeeded;
}

static void count_burst(struct thread_probe *probe, uint64_t hit_ns)
{
    if (!probe->running_ns)
        probe->burst = probe->longest_burst = 0;
    probe->burst = hit_ns - probe->hit_ns < SHORTEST_LULL_NS ? probe->burst + 1 : 1;
    probe->longest_burst = max_u64(probe->longest_burst, probe->burst);
    probe->hit_ns = hit_ns;
}

static void report_hit(void *context, struct perf_sample *sample)
{
    struct sampled_thread *thread = context;
    const struct sampling *sampling = thread->sampling;
    for (unsigned i = 0; i < sampling->probe_count; i++) {
        struct thread_probe *probe = &thread->probes[i];
        if (probe->function != sample->hit.registers.pc || !probe->hits_left)
            continue;
        if (!--probe->hits_left)
            probe->changed_ms = sampling->now_ms;
        thread->last_hit_ms = sampling->now_ms;
        sample->hit.probe = i;
        count_burst(probe, sample->hit.time_ns);
        uint64_t interval_ns = excess(sample->running_ns, probe->running_ns);
        sampling->listener.hit(sampling->listener.context, &sample->hit, interval_ns);
        probe->running_ns = sample->running_ns;
    }
}

static void report_hits(struct sampled_thread *thread)
{
    drain(thread->sampling->arch, &thread->ring, report_hit, thread);
}

// `run` is the probe as it was when its run ended.
static void report_off_time(struct sampled_thread *thread, unsigned index,
                            const struct thread_probe *run)
{
    const struct sampling *sampling = thread->sampling;
    uint64_t unseen_ns = 0;
    if (sampling->probes[index].functions.count == 1) {
        uint64_t now_ns = perf_ring_thread_time(&thread->ring);
        if (!run->hits_left)
            unseen_ns = excess(now_ns, run->began_ns + run->running_ns);
        thread->probes[index].began_ns = now_ns;
    }
    sampling->listener.off_time(sampling->listener.context, thread->tid, index, unseen_ns);
}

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
    turn_off(thread);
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
    if (is_on(thread))
        report_hits(thread);
    for (unsigned i = 0; is_on(thread) && i < sampling->probe_count; i++)
        if (thread->probes[i].runs && !thread->probes[i].hits_left)
            report_off_time(thread, i, &thread->probes[i]);
    sampling->listener.end(sampling->listener.context, thread->tid);
    turn_off(thread);
    thread_activity_close(&thread->activity);
}

static double full_credit(const struct sampled_thread *thread, unsigned index)
{
    return most_hits(thread, index) + TURNING_ON_HITS;
}

static double budgeted_cost_ns(const struct sampling *sampling)
{
    return (double)max_u64(sampling->hit_cost_ns, LEAST_BUDGETED_COST_NS);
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
    if (!thread->activity.is_running && thread->activity.processor_ns > thread->asleep_ns) {
        thread->waking_ns = thread->activity.processor_ns - thread->asleep_ns;
        thread->asleep_ns = thread->activity.processor_ns;
    }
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
    uint64_t hits = min_u64(thread->sampling->probes[index].fewest_hits, most_hits(thread, index));
    return probe->credit + probe->hits_left >= (double)hits + TURNING_ON_HITS;
}

// The new run comes first, since the thread may soon sleep again.
static bool renew_run(struct sampled_thread *thread, unsigned index)
{
    struct thread_probe ended = thread->probes[index];
    thread->probes[index].credit -= TURNING_ON_HITS;
    if (!begin_run(thread, index))
        return false;
    report_off_time(thread, index, &ended);
    return true;
}

// A run that begins while its thread sleeps sees only what the thread does first on waking. Where
// that is not all, it begins at a random moment of the thread's work instead.
static bool must_await_work(const struct sampled_thread *thread, unsigned index)
{
    const struct thread_probe *probe = &thread->probes[index];
    return !thread->activity.is_running && !probe->hits_left &&
           2 * probe->longest_burst >= most_hits(thread, index);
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
        if (!turn_on(thread))
            return false;
    }
    if (!is_on(thread))
        return true;
    report_hits(thread);
    if (thread->last_hit_ms > 0 && sampling->now_ms - thread->spell_ms >= SPELL_MS)
        end_spell(thread);
    for (unsigned i = 0; is_on(thread) && i < sampling->probe_count; i++) {
        if (!is_run_due(thread, i))
            continue;
        // Where no alarm can be had, a run that sees the start is better than none.
        bool waits = must_await_work(thread, i) && set_alarm(thread);
        if (!(waits ? prepare_run(thread, i) : renew_run(thread, i)))
            return false;
    }
    return true;
}

bool sampled_thread_switch(struct sampled_thread *thread, bool turns_off)
{
    if (turns_off)
        turn_off(thread);
    return turns_off || is_on(thread) || thread->rests_until_ms > 0 || turn_on(thread);
}

struct sampled_thread sampled_thread_make(const struct sampling *sampling, pid_t tid)
{
    struct sampled_thread thread = {sampling, tid, .random = {tid},
                                    .observed_ms = sampling->now_ms};
    for (size_t i = 0; i < MAX_SAMPLER_PROBES; i++)
        thread.probes[i].fd = -1;
    return thread;
}
