#include "support/memory_watch.h"

#include "support/address.h"
#include "support/allowance.h"
#include "support/clock.h"
#include "support/memory.h"
#include "support/pages.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    STACK_SIZE = 256 << 10,
    BYTES_PER_NANOSECOND = 16, // the fastest that resident memory is taken to grow
    SHORTEST_POLL = 100000,
    SHORTEST_WAIT = 500000,
    LONGEST_WAIT = 100000000,
    IDLE_DIVISOR = 4, // below this share of a processor, nothing grows fast
    IDLE_WAITS = 50,
    LAST_SHARE_DIVISOR = 32, // of the ceiling
    LEAST_TRIMMED = 8 << 20,
    MOST_HEADROOM = 256 << 20,
};

static const char SCORE_FILE[] = "/proc/self/oom_score_adj";
static char inherited_score[16];
static atomic_bool is_yielding;
static atomic_uint_least64_t mapped_limit = UINT64_MAX;
static atomic_uint_least64_t poll_at; // 0 while memory is plentiful

static pthread_mutex_t check_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t untrimmed; // what stays mapped after a trim: the program and its libraries

static void set_score(bool is_first_victim)
{
    int fd = open(SCORE_FILE, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    if (*inherited_score || read(fd, inherited_score, sizeof inherited_score - 1) > 0)
        dprintf(fd, "%s", is_first_victim ? "1000" : inherited_score);
    close(fd);
}

void memory_set_yielding(bool yields)
{
    is_yielding = yields;
    set_score(yields);
}

FILE *memory_watch_popen(const char *command)
{
    set_score(false);
    FILE *pipe = popen(command, "we");
    int failure = errno;
    set_score(is_yielding);
    errno = failure;
    return pipe;
}

static bool is_at_ceiling(struct allowance allowance, struct memory_use use)
{
    return use.held > allowance.ceiling - allowance.ceiling / LAST_SHARE_DIVISOR;
}

// Returns how much resident memory may grow before the next check.
static uint64_t check(void)
{
    struct allowance allowance = memory_allowance();
    struct memory_use use = memory_use();
    if (is_yielding && is_at_ceiling(allowance, use) &&
        is_at_ceiling(memory_allowance_now(), memory_use())) {
        struct error error;
        memory_refuse(&error);
        memory_give_up(&error);
    }
    // Trimming starts half way, since one fault may map megabytes.
    uint64_t window = excess(allowance.preferred, use.held + untrimmed);
    uint64_t share = min_u64(window - min_u64(window / 2, MOST_HEADROOM), mapped_limit);
    uint64_t most_mapped = untrimmed + max_u64(share, LEAST_TRIMMED);
    if (use.mapped <= most_mapped)
        return min_u64(most_mapped - use.mapped, window);
    pages_trim();
    uint64_t left = memory_use().mapped;
    untrimmed = untrimmed ? min_u64(untrimmed, left) : left;
    return 0;
}

// Returns the nanoseconds until the next check. The caller holds `check_lock`.
static uint64_t check_and_schedule(void)
{
    uint64_t wait = min_u64(max_u64(check() / BYTES_PER_NANOSECOND, SHORTEST_POLL), LONGEST_WAIT);
    poll_at = wait < LONGEST_WAIT ? clock_nanoseconds() + wait : 0;
    return wait;
}

void memory_watch_poll(void)
{
    uint64_t due = poll_at;
    if (!due || clock_nanoseconds() < due)
        return;
    // The others wait, so that they map no more during a trim.
    pthread_mutex_lock(&check_lock);
    if (poll_at == due)
        check_and_schedule();
    pthread_mutex_unlock(&check_lock);
}

void memory_limit_mapped(uint64_t bytes)
{
    mapped_limit = bytes;
    poll_at = 1;
}

static void *watch(void *unused)
{
    for (unsigned idle_waits = 0;;) {
        pthread_mutex_lock(&check_lock);
        uint64_t wait = max_u64(check_and_schedule(), SHORTEST_WAIT);
        pthread_mutex_unlock(&check_lock);
        uint64_t worked = clock_read_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
        clock_sleep((long)wait);
        worked = clock_read_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - worked;
        idle_waits = worked < wait / IDLE_DIVISOR ? idle_waits + 1 : 0;
        // At a prompt or between samples, this sleeps until the process works again.
        if (idle_waits > IDLE_WAITS)
            clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &(struct timespec){.tv_nsec = (long)wait},
                            NULL);
    }
    return unused;
}

void memory_watch_start(void)
{
    memory_set_yielding(true);
    memory_count_file(STDOUT_FILENO);
    // Signals are for the other threads: the job-control ones wait while the target does.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, watch, NULL) == 0)
        pthread_detach(thread);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
