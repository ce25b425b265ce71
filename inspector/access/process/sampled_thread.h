// One thread's probes, and when it can afford them; see sampler.h.
#ifndef INSPECTOR_ACCESS_PROCESS_SAMPLED_THREAD_H
#define INSPECTOR_ACCESS_PROCESS_SAMPLED_THREAD_H

#include "inspector/access/process/perf_events.h"
#include "inspector/access/process/sampler.h"
#include "inspector/access/process/thread_activity.h"

// What all the threads share.
struct sampling {
    const struct arch *arch;
    pid_t pid;
    const struct sampler_probe *probes;
    size_t probe_count;
    struct sampler_listener listener;
    uint64_t hit_cost_ns;
    size_t ring_size;
    double now_ms;
};

// Sizes the rings that are opened from now on.
void sampling_expect_threads(struct sampling *sampling, size_t count);
// A hit costs ten times more under some hypervisors than on bare metal. False with errno set.
bool sampling_measure_hit_cost(struct sampling *sampling);

// Each run of hits has an event of its own. One that has spent its hits must not be given more:
// recent kernels then trap at every hit and count none, so nothing would ever turn it off.
struct thread_probe {
    int fd;           // -1 if there is none
    bool is_prepared; // `fd` is for the next run, which waits for the alarm
    address_t function;
    size_t runs;
    double credit;      // hits that the thread can afford
    unsigned hits_left; // the probe is on while there are any
    bool began_asleep;
    // Of the latest run that had hits: how many came close together, lately and at most.
    unsigned burst, longest_burst;
    uint64_t hit_ns;     // when the last came
    double changed_ms;   // when it was last turned on or seen to be off
    uint64_t began_ns;   // the thread's processor time when the run began
    uint64_t running_ns; // from then to the last hit
    // While the thread rests: the run stands for so much time, and for this share of the rest.
    uint64_t unseen_ns;
    double share_of_rest;
};

struct sampled_thread {
    const struct sampling *sampling;
    pid_t tid;
    struct perf_ring ring; // closed while it is off
    // Open while probes wait for the thread to be some way into its work.
    struct perf_ring alarm;
    unsigned short random[3];
    // Its processor time when it was last seen asleep, and what it had used since the time before.
    uint64_t asleep_ns, waking_ns;
    double last_hit_ms; // 0 while it is idle
    struct thread_activity activity;
    // As of when its probes last earned credit.
    double observed_ms;
    // Its present spell, or rest, began then and with so many turns and so much processor time.
    double spell_ms;
    uint64_t spell_turns, spell_ns;
    double rests_until_ms; // 0 unless it rests
    struct thread_probe probes[MAX_SAMPLER_PROBES];
};

// It is off at first.
struct sampled_thread sampled_thread_make(const struct sampling *sampling, pid_t tid);
// These are false, with errno set, if a probe was refused.
bool sampled_thread_switch(struct sampled_thread *thread, bool turns_off);
bool sampled_thread_poll(struct sampled_thread *thread);
// For when `alarm` has become readable.
bool sampled_thread_take_alarm(struct sampled_thread *thread);
// Reports what is left, and frees all.
void sampled_thread_finish(struct sampled_thread *thread);

#endif
