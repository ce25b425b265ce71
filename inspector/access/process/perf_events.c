#include "inspector/access/process/perf_events.h"

#include "inspector/access/arch/kernel.h"
#include "inspector/access/errors.h"
#include "inspector/access/process/permission.h"
#include "inspector/access/process/procfs.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_LOCKED_BYTES = 256 << 20, // even where there is no limit
    SPARE_RINGS = 8,
    LARGEST_STACKLESS_RECORD = 512,
};

static struct perf_event_attr user_event(uint32_t type)
{
    return (struct perf_event_attr){
        .type = type,
        .size = sizeof(struct perf_event_attr),
        .exclude_kernel = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

struct perf_event_attr perf_breakpoint(const struct arch *arch, address_t function)
{
    struct perf_event_attr event = user_event(PERF_TYPE_BREAKPOINT);
    event.bp_type = HW_BREAKPOINT_X;
    event.bp_addr = function;
    event.bp_len = arch->breakpoint_length;
    event.sample_period = 1;
    return event;
}

static struct perf_event_attr recording(const struct arch *arch, struct perf_event_attr event)
{
    event.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER;
    event.sample_regs_user = kernel_abi(arch)->perf_register_mask;
    return event;
}

struct perf_event_attr perf_recording_breakpoint(const struct arch *arch, address_t function)
{
    return recording(arch, perf_breakpoint(arch, function));
}

static struct perf_event_attr thread_clock(uint64_t period_ns)
{
    struct perf_event_attr event = user_event(PERF_TYPE_SOFTWARE);
    event.config = PERF_COUNT_SW_TASK_CLOCK;
    event.sample_period = period_ns;
    return event;
}

struct perf_event_attr perf_recording_timer(const struct arch *arch, uint64_t period_ns)
{
    return recording(arch, thread_clock(period_ns));
}

static int open_in_group(const struct perf_event_attr *event, pid_t tid, int cpu, int leader)
{
    return (int)syscall(SYS_perf_event_open, event, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

int perf_open(const struct perf_event_attr *event, pid_t tid, int cpu)
{
    return open_in_group(event, tid, cpu, NO_LEADER);
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

static void raise_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void perf_raise_descriptor_limit(void)
{
    raise_limit(RLIMIT_NOFILE);
}

bool perf_is_thread_gone(int cause, pid_t tid)
{
    return cause == ESRCH || (cause == EACCES && procfs_is_dead(tid));
}

bool perf_explain_refusal(int cause, size_t threads, struct error *error)
{
    switch (cause) {
    case EACCES:
    case EPERM:
        return error_raise(
            error, ERROR_PERF_FORBIDDEN,
            "no permission to set a hardware breakpoint (kernel.perf_event_paranoid is %d)",
            procfs_kernel_setting("perf_event_paranoid"));
    case ENOSPC:
        return error_raise(error, ERROR_DEBUG_REGISTERS_IN_USE,
                           "cannot set a hardware breakpoint: the debug registers are all in use");
    case ENOBUFS:
        return error_raise(error, ERROR_LOCKED_MEMORY_LIMIT,
                           "the buffers for %zu threads do not fit the limit on locked memory, "
                           "which is %" PRIu64 " KiB",
                           threads, soft_limit(RLIMIT_MEMLOCK) / 1024);
    case ENOMEM:
        return error_raise(error, ERROR_OUT_OF_MEMORY,
                           "out of memory: the buffers for %zu threads do not fit", threads);
    case EMFILE:
    case ENFILE:
        return error_raise(error, ERROR_TOO_MANY_THREADS,
                           "the target has too many threads: the perf events of %zu do not fit "
                           "the limit of %" PRIu64 " open files",
                           threads, soft_limit(RLIMIT_NOFILE));
    default:
        return error_raise(error, ERROR_NO_BREAKPOINT, "cannot set a hardware breakpoint: %s",
                           strerror(cause));
    }
}

// Each user may lock an amount for each processor, and each process its own limit on top of that.
static uint64_t lockable_bytes(void)
{
    raise_limit(RLIMIT_MEMLOCK);
    if (has_capability(CAP_IPC_LOCK) || soft_limit(RLIMIT_MEMLOCK) >= MOST_LOCKED_BYTES)
        return MOST_LOCKED_BYTES;
    int64_t shared_kib =
        procfs_kernel_setting("perf_event_mlock_kb") * sysconf(_SC_NPROCESSORS_ONLN);
    return soft_limit(RLIMIT_MEMLOCK) + (shared_kib > 0 ? (uint64_t)shared_kib * 1024 : 0);
}

static size_t our_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t perf_ring_size(size_t rings, size_t least, size_t most)
{
    uint64_t each = lockable_bytes() / (2 * rings + SPARE_RINGS);
    size_t size = most;
    while (size > least && size > each)
        size /= 2;
    return max_u64(size, our_page_size());
}

static int close_keeping_errno(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static bool open_ring(struct perf_ring *ring, struct perf_event_attr event, pid_t tid, int cpu,
                      size_t size)
{
    int fd = perf_open(&event, tid, cpu);
    if (fd < 0)
        return false;
    // A writable ring is one in which the kernel never overwrites what we have not read.
    void *header = mmap(NULL, our_page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED) {
        errno = errno == EPERM ? ENOBUFS : errno;
        close_keeping_errno(fd);
        return false;
    }
    *ring = (struct perf_ring){fd, cpu, header, size};
    return true;
}

bool perf_ring_open(struct perf_ring *ring, pid_t tid, int cpu, size_t size)
{
    return open_ring(ring, thread_clock(0), tid, cpu, size);
}

bool perf_ring_open_alarm(struct perf_ring *ring, pid_t tid, uint64_t after_ns)
{
    struct perf_event_attr event = thread_clock(max_u64(after_ns, 1));
    event.disabled = true;
    event.wakeup_events = 1;
    if (!open_ring(ring, event, tid, ANY_CPU, our_page_size()))
        return false;
    ioctl(ring->fd, PERF_EVENT_IOC_REFRESH, 1);
    return true;
}

bool perf_ring_open_at_most(struct perf_ring *ring, pid_t tid, size_t size, size_t least)
{
    for (; !perf_ring_open(ring, tid, ANY_CPU, size); size /= 2)
        if (errno != ENOBUFS || size / 2 < max_u64(least, our_page_size()))
            return false;
    return true;
}

void perf_ring_close(struct perf_ring *ring)
{
    if (ring->header) {
        munmap(ring->header, our_page_size() + ring->size);
        close(ring->fd);
    }
    *ring = (struct perf_ring){0};
}

int perf_ring_add(const struct perf_ring *ring, const struct perf_event_attr *event, pid_t tid,
                  int leader)
{
    int fd = open_in_group(event, tid, ring->cpu, leader);
    if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
        return close_keeping_errno(fd);
    return fd;
}

uint64_t perf_ring_thread_time(const struct perf_ring *ring)
{
    uint64_t nanoseconds;
    return read(ring->fd, &nanoseconds, sizeof nanoseconds) > 0 ? nanoseconds : 0;
}

struct record_cursor {
    const uint8_t *next, *end;
};

// NULL if the record is shorter than that.
static const uint8_t *take_bytes(struct record_cursor *cursor, uint64_t size)
{
    if (!cursor->next || (uint64_t)(cursor->end - cursor->next) < size)
        return cursor->next = NULL;
    cursor->next += size;
    return cursor->next - size;
}

static uint64_t take_word(struct record_cursor *cursor)
{
    const uint8_t *bytes = take_bytes(cursor, sizeof(uint64_t));
    return bytes ? load_u64(bytes) : 0;
}

// The parts come in the order of perf_event_open(2).
static bool parse_sample(struct record_cursor *cursor, const struct arch *arch,
                         uint64_t sample_type, struct perf_sample *sample)
{
    struct probe_hit *hit = &sample->hit;
    uint64_t ids = take_word(cursor);
    hit->pid = (pid_t)(ids & UINT32_MAX);
    hit->tid = (pid_t)(ids >> 32);
    hit->time_ns = take_word(cursor);
    if (sample_type & PERF_SAMPLE_ID)
        sample->event_id = take_word(cursor);
    if (sample_type & PERF_SAMPLE_READ) {
        take_word(cursor); // the count of hits
        sample->running_ns = take_word(cursor);
    }
    if (take_word(cursor) != PERF_SAMPLE_REGS_ABI_64)
        return false;
    size_t register_count = __builtin_popcountll(kernel_abi(arch)->perf_register_mask);
    const uint8_t *registers = take_bytes(cursor, register_count * sizeof(uint64_t));
    if (!registers)
        return false;
    registers_from_perf(arch, registers, &hit->registers);
    uint64_t room = sample_type & PERF_SAMPLE_STACK_USER ? take_word(cursor) : 0;
    if (room) {
        hit->stack = take_bytes(cursor, room);
        hit->stack_size = min_u64(take_word(cursor), room);
    }
    return cursor->next;
}

bool perf_ring_drain(struct perf_ring *ring, const struct arch *arch, uint64_t sample_type,
                     perf_sample_visitor *visit, void *context)
{
    const uint8_t *records = (const uint8_t *)ring->header + our_page_size();
    uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
    uint8_t joined[UINT16_MAX];
    uint64_t first = ring->header->data_tail;
    for (uint64_t tail = first; tail < head;) {
        size_t offset = tail % ring->size, before_end = ring->size - offset;
        struct perf_event_header record;
        memcpy(&record, records + offset, sizeof record);
        if (record.size < sizeof record || record.size > min_u64(head - tail, ring->size))
            break;
        const uint8_t *bytes = records + offset;
        if (record.size > before_end) {
            memcpy(joined, bytes, before_end);
            memcpy(joined + before_end, records, record.size - before_end);
            bytes = joined;
        }
        struct record_cursor cursor = {bytes + sizeof record, bytes + record.size};
        struct perf_sample sample = {0};
        if (record.type == PERF_RECORD_SAMPLE && parse_sample(&cursor, arch, sample_type, &sample))
            visit(context, &sample);
        tail += record.size;
    }
    __atomic_store_n(&ring->header->data_tail, head, __ATOMIC_SEQ_CST);
    // The kernel's own notice of a loss comes only with the next sample, if there ever is one.
    head = __atomic_load_n(&ring->header->data_head, __ATOMIC_SEQ_CST);
    return head - first + LARGEST_STACKLESS_RECORD <= ring->size;
}
