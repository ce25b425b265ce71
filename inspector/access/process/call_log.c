#include "inspector/access/process/call_log.h"

#include "inspector/access/process/perf_events.h"
#include "inspector/access/process/permission.h"
#include "inspector/access/process/procfs.h"
#include "support/clock.h"
#include "support/map.h"
#include "support/sort.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    SMALLEST_RING = 128 << 10,
    LARGEST_RING = 512 << 10,
    MAX_ATTEMPTS = 20,
    MAX_GROUP_ATTEMPTS = 100,
};

struct breakpoint_event {
    int fd;
    pid_t tid;
    bool is_leader, is_off; // of the thread's breakpoints on one processor
};

struct call_log {
    struct target *target;
    address_list functions;
    VECTOR(struct perf_ring) rings;
    VECTOR(struct breakpoint_event) events;
    size_t thread_count;
    struct map tid_by_event_id;
    struct map callers; // armed threads that have called, or whose descendants have
    probe_hit_list unread;
    uint64_t latest_ns; // in the ring that is being read
};

// A leader goes last, since the others would be turned on by its end.
static void disarm_from(struct call_log *log, size_t first)
{
    while (log->events.count > first)
        close(log->events.items[--log->events.count].fd);
}

static void disarm_all(struct call_log *log)
{
    disarm_from(log, 0);
    vector_free(&log->events);
    map_free(&log->tid_by_event_id);
}

static struct perf_event_attr logging_breakpoint(const struct call_log *log, address_t function)
{
    struct perf_event_attr event = perf_recording_breakpoint(target_arch(log->target), function);
    event.sample_type |= PERF_SAMPLE_ID;
    return event;
}

// Debian 11's headers have no name for this bit of the flags that follow read_format.
static struct perf_event_attr with_inherit_thread(struct perf_event_attr event)
{
    uint8_t *flags = (uint8_t *)&event + offsetof(struct perf_event_attr, read_format) +
                     sizeof event.read_format;
    uint64_t bits = load_u64(flags) | UINT64_C(1) << 35;
    memcpy(flags, &bits, sizeof bits);
    return event;
}

// A new thread inherits the breakpoints of the one that starts it, so it is never seen too late.
static int add_breakpoint(const struct call_log *log, const struct perf_ring *ring, pid_t tid,
                          address_t function, int leader)
{
    struct perf_event_attr event = logging_breakpoint(log, function);
    event.disabled = leader == NO_LEADER; // so that one interrupt turns all of them on
    event.inherit = true;
    event.wakeup_events = function == log->functions.items[log->functions.count - 1];
    struct perf_event_attr threads_only = with_inherit_thread(event);
    int fd = perf_ring_add(ring, &threads_only, tid, leader);
    if (fd >= 0 || errno != EINVAL)
        return fd;
    // Before Linux 5.13 child processes inherit them too, and their calls have to be left out.
    return perf_ring_add(ring, &event, tid, leader);
}

// Only an event that is tied to one processor can be both inherited and recorded.
static bool open_rings(struct call_log *log)
{
    int processors = (int)sysconf(_SC_NPROCESSORS_CONF);
    size_t size = perf_ring_size(processors, SMALLEST_RING, LARGEST_RING);
    for (int cpu = 0; cpu < processors; cpu++) {
        struct perf_ring ring;
        if (perf_ring_open(&ring, 0, cpu, size))
            vector_push(&log->rings, ring);
        else if (errno != ENODEV) // it is offline
            return false;
    }
    return true;
}

// A thread's breakpoints on one processor. Returns 0, or the cause of a refusal.
static int add_group(struct call_log *log, const struct perf_ring *ring, pid_t tid)
{
    size_t first = log->events.count;
    int leader = NO_LEADER;
    VECTOR_EACH(function, &log->functions) {
        if (!*function)
            continue;
        int fd = add_breakpoint(log, ring, tid, *function, leader), cause = errno;
        if (fd < 0) {
            disarm_from(log, first);
            return cause;
        }
        vector_push(&log->events, (struct breakpoint_event){fd, tid, leader == NO_LEADER, true});
        if (leader == NO_LEADER)
            leader = fd;
        uint64_t id = 0;
        ioctl(fd, PERF_EVENT_IOC_ID, &id);
        *map_at(&log->tid_by_event_id, id) = tid;
    }
    return 0;
}

// If the thread starts another meanwhile, the kernel may swap their events. The leader is then
// another thread's, or has exited with it, and its group takes no more.
static int arm_thread(struct call_log *log, pid_t tid)
{
    VECTOR_EACH(ring, &log->rings) {
        int cause, attempts = 0;
        do
            cause = add_group(log, ring, tid);
        while ((cause == EINVAL || cause == ENODEV) && ++attempts < MAX_GROUP_ATTEMPTS);
        if (cause)
            return cause;
    }
    return 0;
}

static bool arm_all(struct call_log *log, const tid_list *tids, struct error *error)
{
    if (!log->rings.count && !open_rings(log))
        return perf_explain_refusal(errno, tids->count, error);
    VECTOR_EACH(tid, tids) {
        int cause = arm_thread(log, *tid);
        if (cause && !perf_is_thread_gone(cause, *tid))
            return perf_explain_refusal(cause, tids->count, error);
    }
    log->thread_count = tids->count;
    return log->events.count || explain_exit(target_pid(log->target), error);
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
    if (!is_armed) {
        call_log_stop(log);
        return NULL;
    }
    call_log_switch_idle(log, false);
    return log;
}

void call_log_stop(struct call_log *log)
{
    if (!log)
        return;
    disarm_all(log);
    VECTOR_EACH(ring, &log->rings)
        perf_ring_close(ring);
    vector_free(&log->rings);
    vector_free(&log->functions);
    vector_free(&log->unread);
    map_free(&log->callers);
    free(log);
}

void call_log_wait(const struct call_log *log, int milliseconds)
{
    struct pollfd *rings = memory_new(log->rings.count, sizeof *rings);
    for (size_t i = 0; i < log->rings.count; i++)
        rings[i] = (struct pollfd){.fd = log->rings.items[i].fd, .events = POLLIN};
    poll(rings, log->rings.count, milliseconds);
    free(rings);
}

size_t call_log_count_callers(const struct call_log *log)
{
    return log->callers.count;
}

size_t call_log_count_idle(const struct call_log *log)
{
    return log->thread_count - log->callers.count;
}

void call_log_switch_idle(struct call_log *log, bool turns_off)
{
    VECTOR_EACH(event, &log->events) {
        if (!event->is_leader)
            continue;
        bool is_off = turns_off && !map_find(&log->callers, event->tid);
        if (is_off != event->is_off)
            ioctl(event->fd, is_off ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
        event->is_off = is_off;
    }
}

static void add_call(void *context, struct perf_sample *sample)
{
    struct call_log *log = context;
    log->latest_ns = sample->hit.time_ns;
    const uint64_t *armed_tid = map_find(&log->tid_by_event_id, sample->event_id);
    if (armed_tid)
        map_add(&log->callers, *armed_tid);
    for (unsigned i = 0; i < log->functions.count; i++) {
        sample->hit.probe = i;
        if (log->functions.items[i] == sample->hit.registers.pc &&
            sample->hit.pid == target_pid(log->target))
            vector_push(&log->unread, sample->hit);
    }
}

COMPARATOR(compare_times, struct probe_hit, ASCENDING(time_ns))

bool call_log_read(struct call_log *log, probe_hit_list *calls)
{
    const struct arch *arch = target_arch(log->target);
    uint64_t sample_type = logging_breakpoint(log, 0).sample_type;
    uint64_t now_ns = clock_nanoseconds(), whole_until_ns = UINT64_MAX;
    VECTOR_EACH(ring, &log->rings) {
        log->latest_ns = 0;
        if (!perf_ring_drain(ring, arch, sample_type, add_call, log))
            whole_until_ns = min_u64(whole_until_ns, log->latest_ns);
    }
    vector_sort(&log->unread, compare_times);
    // A later call has to wait, since one before it may have gone to a ring that we had just read.
    size_t kept = calls->count = 0;
    VECTOR_EACH(call, &log->unread) {
        if (call->time_ns > whole_until_ns)
            break;
        if (call->time_ns <= now_ns)
            vector_push(calls, *call);
        else
            log->unread.items[kept++] = *call;
    }
    log->unread.count = kept;
    return whole_until_ns == UINT64_MAX;
}
