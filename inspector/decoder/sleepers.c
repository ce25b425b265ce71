// A thread that a signal has interrupted no longer shows the number of its system call, so a call
// is recognised by its arguments.
#include "inspector/decoder/sleepers.h"

#include <linux/futex.h>
#include <time.h>

enum {
    MUTEX_CONTENDED = 2
};

// How glibc's pthread_mutex_t begins.
struct mutex_start {
    int32_t lock, count, owner;
};

void sleepers_init(struct sleepers *sleepers, struct decoder *decoder)
{
    *sleepers = (struct sleepers){.decoder = decoder};
    VECTOR_EACH(thread, target_threads(decoder->target))
        *map_at(&sleepers->tid_by_inner_tid, thread->inner_tid) = thread->tid;
}

// A wrong guess about the call reads anywhere, which must not count as damage.
static bool try_read(struct sleepers *sleepers, address_t address, void *buffer, size_t size)
{
    struct reader *reader = sleepers->decoder->reader;
    uint64_t faults = reader->faults;
    bool was_read = reader_bytes(reader, address, buffer, size);
    reader->faults = faults;
    return was_read;
}

static uint64_t milliseconds_of(struct timespec time)
{
    return min_u64(time.tv_sec, UINT64_MAX / 2000) * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

static bool read_time(struct sleepers *sleepers, address_t address, uint64_t *milliseconds)
{
    struct timespec time;
    if (!try_read(sleepers, address, &time, sizeof time) || time.tv_sec < 0 || time.tv_nsec < 0 ||
        time.tv_nsec >= 1000000000)
        return false;
    *milliseconds = milliseconds_of(time);
    return true;
}

// The C library's own locks, such as malloc's, record no owner.
static void read_mutex(struct sleepers *sleepers, address_t futex, struct thread_wait *wait)
{
    struct mutex_start mutex;
    wait->resource = RESOURCE_NATIVE_MUTEX;
    if (!try_read(sleepers, futex, &mutex, sizeof mutex) || mutex.lock != MUTEX_CONTENDED)
        return;
    const uint64_t *owner = map_find(&sleepers->tid_by_inner_tid, mutex.owner);
    wait->holder = owner ? (int32_t)*owner : HOLDER_UNKNOWN;
}

// futex(address, operation, expected value, timeout)
static bool read_futex_wait(struct sleepers *sleepers, const uint64_t *arguments,
                            struct thread_wait *wait)
{
    uint32_t operation = arguments[1], command = operation & FUTEX_CMD_MASK;
    if (arguments[0] < PAGE_BYTES || arguments[1] > UINT32_MAX || command == operation ||
        (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
        return false;
    wait->limit = arguments[3] ? WAIT_TIMED : WAIT_FOREVER;
    uint64_t deadline;
    if (command == FUTEX_WAIT && (uint32_t)arguments[2] == MUTEX_CONTENDED)
        read_mutex(sleepers, arguments[0], wait);
    else if (command == FUTEX_WAIT_BITSET && arguments[3] &&
             read_time(sleepers, arguments[3], &deadline))
        vector_push(&sleepers->deadlines,
                    (struct deadline){wait, operation & FUTEX_CLOCK_REALTIME, deadline});
    return true;
}

// clock_nanosleep(clock, no flags, duration, ...)
static void read_sleep(struct sleepers *sleepers, const uint64_t *arguments,
                       struct thread_wait *wait)
{
    if (arguments[0] <= CLOCK_MONOTONIC && !arguments[1] &&
        read_time(sleepers, arguments[2], &wait->milliseconds))
        wait->limit = WAIT_TIMED;
}

address_t sleepers_read(struct sleepers *sleepers, const struct registers *registers,
                        struct heap_thread *thread)
{
    uint64_t arguments[ARGUMENT_REGISTERS];
    for (size_t i = 0; i < ARGUMENT_REGISTERS; i++)
        arguments[i] = registers->general[sleepers->decoder->arch->system_call_arguments[i]];
    thread->wait.is_asleep = true;
    thread->wait.argument = arguments[0];
    if (read_futex_wait(sleepers, arguments, &thread->wait))
        return arguments[0];
    read_sleep(sleepers, arguments, &thread->wait);
    return 0;
}

// A core does not say what time it was, but it was no later than the first deadline.
static uint64_t latest_possible_time(const struct sleepers *sleepers, bool is_wall_time)
{
    struct timespec now;
    if (target_is_live(sleepers->decoder->target) &&
        clock_gettime(is_wall_time ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now) == 0)
        return milliseconds_of(now);
    uint64_t first = UINT64_MAX;
    VECTOR_EACH(deadline, &sleepers->deadlines)
        if (deadline->is_wall_time == is_wall_time)
            first = min_u64(first, deadline->milliseconds);
    return first;
}

void sleepers_finish(struct sleepers *sleepers)
{
    const uint64_t now[] = {latest_possible_time(sleepers, false),
                            latest_possible_time(sleepers, true)};
    VECTOR_EACH(deadline, &sleepers->deadlines)
        deadline->wait->milliseconds = excess(deadline->milliseconds, now[deadline->is_wall_time]);
    vector_free(&sleepers->deadlines);
    map_free(&sleepers->tid_by_inner_tid);
}
