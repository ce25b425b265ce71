#include "inspector/access/process/call_log.h"

#include "inspector/access/process/perf_events.h"
#include "inspector/access/process/permission.h"
#include "inspector/access/process/process.h"
#include "support/sort.h"

#include <errno.h>
#include <unistd.h>

enum {
    SMALLEST_RING = 8 << 10,
    LARGEST_RING = 512 << 10,
    MAX_ATTEMPTS = 20,
};

struct call_log {
    struct target *target;
    address_list functions;
    VECTOR(struct perf_ring) rings;
    VECTOR(int) descriptors;
    probe_hit_list *calls; // during call_log_read
};

static void disarm_all(struct call_log *log)
{
    VECTOR_EACH(fd, &log->descriptors)
        close(*fd);
    VECTOR_EACH(ring, &log->rings)
        perf_ring_close(ring);
    vector_free(&log->descriptors);
    vector_free(&log->rings);
}

// A new thread inherits the breakpoints of the one that starts it, so it is never seen too late.
static int add_breakpoint(const struct call_log *log, const struct perf_ring *ring, pid_t tid,
                          address_t function)
{
    struct perf_event_attr event = perf_recording_breakpoint(target_arch(log->target), function);
    event.inherit = event.inherit_thread = true;
    int fd = perf_ring_add(ring, &event, tid);
    if (fd >= 0 || errno != EINVAL)
        return fd;
    // Before Linux 5.13 child processes inherit them too, and their calls have to be left out.
    event.inherit_thread = false;
    return perf_ring_add(ring, &event, tid);
}

// False with errno set.
static bool arm_thread(struct call_log *log, pid_t tid, size_t ring_size)
{
    struct perf_ring ring;
    if (!perf_ring_open(&ring, tid, ring_size))
        return false;
    vector_push(&log->rings, ring);
    VECTOR_EACH(function, &log->functions) {
        if (!*function)
            continue;
        int fd = add_breakpoint(log, &ring, tid, *function);
        if (fd < 0)
            return false;
        vector_push(&log->descriptors, fd);
    }
    return true;
}

static bool arm_all(struct call_log *log, const tid_list *tids, struct error *error)
{
    size_t ring_size = perf_ring_size(tids->count, SMALLEST_RING, LARGEST_RING);
    VECTOR_EACH(tid, tids)
        if (!arm_thread(log, *tid, ring_size) && errno != ESRCH)
            return perf_explain_refusal(errno, tids->count, error);
    return log->descriptors.count || explain_exit(target_pid(log->target), error);
}

// Threads are listed in the order in which they started.
static bool has_new_thread(pid_t pid, const tid_list *known)
{
    tid_list now = {0};
    procfs_list_threads(pid, &now);
    bool is_new = now.count > 0;
    VECTOR_EACH(tid, known)
        is_new = is_new && *tid != now.items[now.count - 1];
    vector_free(&now);
    return is_new;
}

struct call_log *call_log_start(struct target *target, const address_t *functions, size_t count,
                                struct error *error)
{
    struct call_log *log = memory_new(1, sizeof *log);
    log->target = target;
    for (size_t i = 0; i < count; i++)
        vector_push(&log->functions, functions[i]);
    perf_raise_descriptor_limit();
    // There is no telling what a thread that started meanwhile has inherited, so we begin again.
    tid_list tids = {0};
    bool is_armed;
    int attempts = 0;
    do {
        disarm_all(log);
        procfs_list_threads(target_pid(target), &tids);
        is_armed = arm_all(log, &tids, error);
    } while (is_armed && ++attempts < MAX_ATTEMPTS && has_new_thread(target_pid(target), &tids));
    vector_free(&tids);
    if (is_armed)
        return log;
    call_log_stop(log);
    return NULL;
}

void call_log_stop(struct call_log *log)
{
    if (!log)
        return;
    disarm_all(log);
    vector_free(&log->functions);
    free(log);
}

bool call_log_check(const struct call_log *log, struct error *error)
{
    return process_check_unchanged(process_of(log->target), error);
}

static void add_call(void *context, struct perf_sample *sample)
{
    struct call_log *log = context;
    for (unsigned i = 0; i < log->functions.count; i++) {
        sample->hit.probe = i;
        if (log->functions.items[i] == sample->hit.registers.pc &&
            sample->hit.pid == target_pid(log->target))
            vector_push(log->calls, sample->hit);
    }
}

static int compare_times(const void *a, const void *b)
{
    const struct probe_hit *left = a, *right = b;
    return compare_u64(left->time_ns, right->time_ns);
}

void call_log_read(struct call_log *log, probe_hit_list *calls)
{
    const struct arch *arch = target_arch(log->target);
    uint64_t sample_type = perf_recording_breakpoint(arch, 0).sample_type;
    log->calls = calls;
    calls->count = 0;
    VECTOR_EACH(ring, &log->rings)
        perf_ring_drain(ring, arch, sample_type, add_call, log);
    vector_sort(calls, compare_times);
}
