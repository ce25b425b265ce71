// Samples the calls of functions that are called too often to see them all, with their stacks.
//
// Each hit costs the thread some microseconds, so a probe is given a run of a few hits at a time,
// and the kernel turns it off when they are spent. That bounds the cost even if we are stopped.
#ifndef INSPECTOR_ACCESS_PROCESS_SAMPLER_H
#define INSPECTOR_ACCESS_PROCESS_SAMPLER_H

#include "inspector/access/process/probe_hit.h"
#include "inspector/access/target.h"

enum {
    MAX_SAMPLER_PROBES = 3,
    MAX_PROBE_HITS = 12,
};

struct sampler;

struct sampler_probe {
    address_list functions; // several take turns at one debug register
    double time_share;      // of each thread's time, which its hits may cost
    // How many hits a run has; at most MAX_PROBE_HITS.
    unsigned fewest_hits, most_hits;
};

struct sampler_listener {
    // `interval_ns` is since the run's beginning or its previous hit, in the thread's processor
    // time.
    void (*hit)(void *context, const struct probe_hit *hit, uint64_t interval_ns);
    // A run is over, and the probe was off for `unseen_ns` after its last hit. That is 0 for one
    // whose functions take turns.
    void (*off_time)(void *context, pid_t tid, unsigned probe, uint64_t unseen_ns);
    // The thread or the sampling has ended, and its last off times were reported.
    void (*end)(void *context, pid_t tid);
    void *context;
};

// `probes` must outlast the sampler.
struct sampler *sampler_start(struct target *target, const struct sampler_probe *probes,
                              size_t count, struct sampler_listener listener, struct error *error);
// To be called every few milliseconds: reports the hits, gives out new ones, and finds new threads.
// False if the target has exited or runs another program.
bool sampler_poll(struct sampler *sampler, struct error *error);
// How much further apart polls should be, for the number of threads.
uint64_t sampler_extra_wait_ns(const struct sampler *sampler);
// For the time between polls, which is less than a second. A signal ends it early.
void sampler_wait(struct sampler *sampler, uint64_t wait_ns);
// Reports what is left. False, with the cause, if some thread that started later was not sampled.
bool sampler_stop(struct sampler *sampler, struct error *error);

// What one hit costs a thread on this machine, as measured on our own.
uint64_t sampler_hit_cost_ns(const struct sampler *sampler);

#endif
