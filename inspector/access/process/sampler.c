#include "inspector/access/process/sampler.h"

#include "inspector/access/process/perf_events.h"
#include "inspector/access/process/permission.h"
#include "inspector/access/process/process.h"
#include "support/clock.h"
#include "support/map.h"
#include "support/sort.h"

#include <errno.h>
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
    TURNING_ON_HITS = 2, // what it costs to turn a probe on and off, in hits
    LISTING_INTERVAL_MS = 10,
    LONGEST_TURN_MS = 50,
    LONGEST_LAPSE_MS = 250,
};

struct thread_probe {
    int fd; // -1 if it has no function yet
    address_t function;
    size_t turn;
    double credit;     // hits that the thread can afford
    unsigned given;    // hits that the kernel has yet to spend; the probe is on while any are left
    double changed_ms; // when it was last turned on or seen to be off
    uint64_t running_ns; // of the thread with the probe on, at its last hit
    uint64_t unseen_ns;  // with the probe off, as reported so far
};

struct sampled_thread {
    struct sampler *sampler;
    pid_t tid;
    struct perf_ring ring;
    double last_hit_ms;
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
    VECTOR(struct sampled_thread) threads;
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
    if (!perf_ring_open(&ring, 0, ring_size))
        return false;
    struct perf_event_attr event =
        sampling_breakpoint(sampler->arch, &ring, (uintptr_t)calibration_point);
    int fd = perf_ring_add(&ring, &event, 0), cause = errno;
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
    return sampler->probes[index].most_hits * min_u64(room, wanted) / max_u64(wanted, 1);
}

// Giving 0 would turn the probe on without a limit.
static void give_hits(struct thread_probe *probe, unsigned hits)
{
    if (hits && ioctl(probe->fd, PERF_EVENT_IOC_REFRESH, hits) == 0) {
        probe->given += hits;
        probe->credit -= hits;
    }
}

// Moves the probe on to the next of its functions, turned off. False with errno set.
static bool take_turn(struct sampled_thread *thread, unsigned index)
{
    const address_list *functions = &thread->sampler->probes[index].functions;
    struct thread_probe *probe = &thread->probes[index];
    if (probe->fd >= 0)
        close(probe->fd);
    *probe = (struct thread_probe){.function = functions->items[probe->turn % functions->count],
                                   .turn = probe->turn + 1,
                                   .credit = probe->credit + probe->given,
                                   .changed_ms = thread->sampler->now_ms};
    struct perf_event_attr event =
        sampling_breakpoint(thread->sampler->arch, &thread->ring, probe->function);
    probe->fd = perf_ring_add(&thread->ring, &event, thread->tid);
    return probe->fd >= 0;
}

static void disarm(struct sampled_thread *thread)
{
    for (size_t i = 0; i < MAX_SAMPLER_PROBES; i++)
        if (thread->probes[i].fd >= 0)
            close(thread->probes[i].fd);
    perf_ring_close(&thread->ring);
}

// False with errno set.
static bool arm(struct sampler *sampler, pid_t tid, size_t ring_size)
{
    struct sampled_thread thread = {.sampler = sampler, .tid = tid};
    for (size_t i = 0; i < MAX_SAMPLER_PROBES; i++)
        thread.probes[i].fd = -1;
    bool is_armed = perf_ring_open(&thread.ring, tid, ring_size);
    for (unsigned i = 0; is_armed && i < sampler->probe_count; i++)
        is_armed = !sampler->probes[i].functions.count || take_turn(&thread, i);
    if (!is_armed) {
        int cause = errno;
        disarm(&thread);
        errno = cause;
        return false;
    }
    for (unsigned i = 0; i < sampler->probe_count; i++) {
        thread.probes[i].credit = most_hits(&thread, i);
        give_hits(&thread.probes[i], most_hits(&thread, i));
    }
    vector_push(&sampler->threads, thread);
    return true;
}

static void report_hit(void *context, struct perf_sample *sample)
{
    struct sampled_thread *thread = context;
    const struct sampler *sampler = thread->sampler;
    for (unsigned i = 0; i < sampler->probe_count; i++) {
        struct thread_probe *probe = &thread->probes[i];
        if (probe->function != sample->hit.registers.pc || !probe->given)
            continue;
        if (!--probe->given)
            probe->changed_ms = sampler->now_ms;
        thread->last_hit_ms = sampler->now_ms;
        sample->hit.probe = i;
        sampler->listener.hit(sampler->listener.context, &sample->hit,
                              sample->running_ns - probe->running_ns);
        probe->running_ns = sample->running_ns;
    }
}

static void report_lapse(struct sampled_thread *thread, unsigned index, uint64_t thread_ns)
{
    const struct sampler_listener *listener = &thread->sampler->listener;
    struct thread_probe *probe = &thread->probes[index];
    uint64_t accounted_ns = probe->running_ns + probe->unseen_ns;
    uint64_t unseen_ns = thread_ns > accounted_ns ? thread_ns - accounted_ns : 0;
    probe->unseen_ns += unseen_ns;
    listener->lapse(listener->context, thread->tid, index, unseen_ns);
}

static void retire(struct sampled_thread *thread)
{
    const struct sampler *sampler = thread->sampler;
    drain(sampler->arch, &thread->ring, report_hit, thread);
    for (unsigned i = 0; i < sampler->probe_count; i++)
        if (thread->probes[i].fd >= 0 && !thread->probes[i].given)
            report_lapse(thread, i, perf_ring_thread_time(&thread->ring));
    sampler->listener.end(sampler->listener.context, thread->tid);
    disarm(thread);
}

static bool is_running(pid_t tid)
{
    struct task_status status;
    return procfs_status(tid, &status) && status.state == 'R';
}

static void renew(struct sampled_thread *thread, unsigned index, double elapsed_ms)
{
    const struct sampler *sampler = thread->sampler;
    const struct sampler_probe *wanted = &sampler->probes[index];
    struct thread_probe *probe = &thread->probes[index];
    unsigned most = most_hits(thread, index);
    double cost_ms = (double)max_u64(sampler->hit_cost_ns, LEAST_BUDGETED_COST_NS) / 1e6;
    double full = most + TURNING_ON_HITS, unchanged_ms = sampler->now_ms - probe->changed_ms;
    probe->credit += elapsed_ms * wanted->time_share / cost_ms;
    probe->credit = probe->credit < full ? probe->credit : full;

    bool takes_turns = wanted->functions.count > 1;
    if (probe->given && !takes_turns) {
        give_hits(probe, min_u64((uint64_t)probe->credit, most - probe->given));
        return;
    }
    if (probe->given &&
        (unchanged_ms < LONGEST_TURN_MS || thread->last_hit_ms <= probe->changed_ms))
        return;
    if (probe->credit + probe->given <
        (double)(min_u64(wanted->fewest_hits, most) + TURNING_ON_HITS))
        return;
    // Turned on while the thread sleeps, a probe would see only what it does first on waking.
    if (unchanged_ms < LONGEST_LAPSE_MS && !is_running(thread->tid))
        return;
    report_lapse(thread, index, takes_turns ? 0 : perf_ring_thread_time(&thread->ring));
    if (takes_turns)
        take_turn(thread, index);
    probe->credit -= TURNING_ON_HITS;
    probe->changed_ms = sampler->now_ms;
    give_hits(probe, min_u64((uint64_t)probe->credit, most));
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
            retire(thread);
            *thread = sampler->threads.items[--sampler->threads.count];
        }
    }
    size_t ring_size = 0;
    VECTOR_EACH(tid, &tids) {
        if (map_find(&armed, *tid))
            continue;
        if (!ring_size)
            ring_size = perf_ring_size(tids.count, SMALLEST_RING, LARGEST_RING);
        bool is_armed = arm(sampler, *tid, ring_size) ||
                        (errno == ENOBUFS &&
                         arm(sampler, *tid, perf_ring_size(0, SMALLEST_RING, SMALLEST_RING)));
        int cause = errno;
        if (is_armed || cause == ESRCH || (cause == EACCES && procfs_is_dead(*tid)))
            continue;
        sampler->refusal = cause;
        sampler->threads_at_refusal = tids.count;
        if (cause != ENOSPC) // the others would fare no better
            break;
    }
    sampler->listed_ms = sampler->now_ms;
    map_free(&listed);
    map_free(&armed);
    vector_free(&tids);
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
                                .threads_at_refusal = 1};
    perf_raise_descriptor_limit();
    if (measure_hit_cost(sampler, perf_ring_size(0, SMALLEST_RING, LARGEST_RING)))
        follow_threads(sampler);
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
    double elapsed_ms = clock_milliseconds() - sampler->now_ms;
    sampler->now_ms += elapsed_ms;
    VECTOR_EACH(thread, &sampler->threads) {
        drain(sampler->arch, &thread->ring, report_hit, thread);
        for (unsigned i = 0; i < sampler->probe_count; i++)
            if (sampler->probes[i].functions.count)
                renew(thread, i, elapsed_ms);
    }
    if (sampler->now_ms - sampler->listed_ms >= LISTING_INTERVAL_MS)
        follow_threads(sampler);
    return true;
}

bool sampler_stop(struct sampler *sampler, struct error *error)
{
    VECTOR_EACH(thread, &sampler->threads)
        retire(thread);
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
