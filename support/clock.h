#ifndef SUPPORT_CLOCK_H
#define SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_read_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// Since some moment in the past; it never jumps.
static inline uint64_t clock_nanoseconds(void)
{
    return clock_read_nanoseconds(CLOCK_MONOTONIC);
}

// Since 1970.
static inline uint64_t clock_calendar_nanoseconds(void)
{
    return clock_read_nanoseconds(CLOCK_REALTIME);
}

// For less than a second. A signal ends it early.
static inline void clock_sleep(long nanoseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

static inline double clock_milliseconds(void)
{
    return (double)clock_nanoseconds() / 1e6;
}

#endif
