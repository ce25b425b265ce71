// Samples where a process's threads spend their time, with their stacks.
//
// The kernel's timer records a running thread without stopping it. Where that is forbidden, one
// thread at a time is stopped while its stack is copied. A sleeping thread's stack is only read.
// Samples say how a thread's time is divided; how much it had is measured, and told at its end.
#ifndef INSPECTOR_ACCESS_PROCESS_TIME_SAMPLER_H
#define INSPECTOR_ACCESS_PROCESS_TIME_SAMPLER_H

#include "inspector/access/process/probe_hit.h"
#include "inspector/access/target.h"

// What each hit's `probe` is.
enum thread_state {
    THREAD_RUNNING,
    THREAD_ASLEEP,
    THREAD_STATE_COUNT,
};

enum sampling_method {
    SAMPLING_BY_TIMER,
    SAMPLING_BY_USER_TIMER, // which sees no time in the kernel
    SAMPLING_BY_STOPS,
};

// What a thread or the process spent within the span.
struct time_spent {
    uint64_t processor_ns;
    uint64_t kernel_ns; // a part of that
    uint64_t queued_ns; // waiting for a processor
    uint64_t elapsed_ns;
};

struct followed_thread {
    pid_t tid;
    char name[16]; // the kernel's
    bool is_new;   // it started within the span
    bool has_exited;
    struct time_spent spent; // up to the last look at it
    // About how long it ran, or queued to go on running. Queuing to end a wait is not counted.
    uint64_t awake_ns;
};

struct time_listener {
    void (*hit)(void *context, const struct probe_hit *hit);
    // The thread is still asleep, where its last such hit showed it.
    void (*sleeps_on)(void *context, pid_t tid);
    // The thread or the sampling has ended.
    void (*end)(void *context, const struct followed_thread *thread);
    void *context;
};

struct sampling_summary {
    enum sampling_method method;
    struct time_spent spent;    // `queued_ns` is 0
    struct error timer_refusal; // why threads were stopped
    struct error refusal;       // why some thread was not sampled; its cause is empty if all were
};

struct time_sampler;

struct time_sampler *time_sampler_start(struct target *target, bool samples_sleepers,
                                        struct time_listener listener, struct error *error);
// Waits a few milliseconds and reports the hits. False if the target has exited or runs another
// program.
bool time_sampler_poll(struct time_sampler *sampler, struct error *error);
// So far.
const struct sampling_summary *time_sampler_summary(const struct time_sampler *sampler);
// Reports what is left.
struct sampling_summary time_sampler_stop(struct time_sampler *sampler);

#endif
