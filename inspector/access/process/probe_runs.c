#include "inspector/access/process/probe_runs.h"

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
    SHORTEST_LULL_NS = 300000,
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
unsigned probe_most_hits(const struct sampled_thread *thread, unsigned index)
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

bool probe_prepare_run(struct sampled_thread *thread, unsigned index)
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

bool probe_begin_run(struct sampled_thread *thread, unsigned index)
{
    struct thread_probe *probe = &thread->probes[index];
    probe->began_asleep = !thread->activity.is_running && !probe->is_prepared;
    if (!probe->is_prepared && !probe_prepare_run(thread, index))
        return false;
    probe->is_prepared = false;
    probe->changed_ms = thread->sampling->now_ms;
    probe->running_ns = 0;
    // A limit of 0 would be none.
    unsigned hits = max_u64(1, min_u64((uint64_t)probe->credit, probe_most_hits(thread, index)));
    if (ioctl(probe->fd, PERF_EVENT_IOC_REFRESH, hits) != 0)
        return false;
    probe->hits_left = hits;
    probe->credit -= hits;
    return true;
}

bool probes_are_on(const struct sampled_thread *thread)
{
    return thread->ring.header;
}

void probes_turn_off(struct sampled_thread *thread)
{
    for (size_t i = 0; i < MAX_SAMPLER_PROBES; i++)
        close_probe(&thread->probes[i]);
    perf_ring_close(&thread->ring);
    perf_ring_close(&thread->alarm);
}

bool probes_turn_on(struct sampled_thread *thread)
{
    const struct sampling *sampling = thread->sampling;
    bool succeeded =
        perf_ring_open_at_most(&thread->ring, thread->tid, sampling->ring_size, SMALLEST_RING);
    for (unsigned i = 0; succeeded && i < sampling->probe_count; i++) {
        thread->probes[i].credit = probe_most_hits(thread, i);
        thread->probes[i].began_ns = 0;
        succeeded = !sampling->probes[i].functions.count || probe_begin_run(thread, i);
    }
    int cause = errno;
    if (!succeeded)
        probes_turn_off(thread);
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

void probes_report_hits(struct sampled_thread *thread)
{
    drain(thread->sampling->arch, &thread->ring, report_hit, thread);
}

void probe_report_off_time(struct sampled_thread *thread, unsigned index,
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
