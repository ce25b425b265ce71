// What the kernel recorded when a thread passed a probe, which is a breakpoint that stops nothing.
#ifndef INSPECTOR_ACCESS_PROCESS_PROBE_HIT_H
#define INSPECTOR_ACCESS_PROCESS_PROBE_HIT_H

#include "symbols/arch/arch.h"

#include <sys/types.h>

struct probe_hit {
    unsigned probe; // its index among those that were asked for
    pid_t pid, tid;
    uint64_t time_ns; // by CLOCK_MONOTONIC
    struct registers registers;
    bool lacks_registers; // all but sp, pc and a system call's arguments: the thread was asleep
    // A copy of the stack from the stack pointer up, if one was asked for.
    const uint8_t *stack;
    size_t stack_size;
};

static inline uint64_t probe_argument(const struct arch *arch, const struct probe_hit *hit,
                                      unsigned index)
{
    return hit->registers.general[arch->arguments[index]];
}

#endif
