// How many bytes each of one thread's hits stands for.
//
// A probe sees a run of consecutive hits, and is then off for a while. The run stands for that
// off time too: exactly, if the collector keeps a total for the thread, and otherwise at the rate
// that the thread would have had in the run if the hits had cost it nothing.
#ifndef INSPECTOR_ANALYSIS_PROFILE_WEIGHTS_H
#define INSPECTOR_ANALYSIS_PROFILE_WEIGHTS_H

#include "inspector/access/process/sampler.h"
#include "inspector/analysis/profile/site_table.h"

struct weighed_hit {
    uint32_t site;
    uint64_t size, stands_for; // both 0 for a hit that was passed over, and only took time
    uint64_t interval_ns;
    bool has_thread_total;
    uint64_t thread_total;
};

struct hit_run {
    struct weighed_hit hits[MAX_PROBE_HITS];
    size_t count;
    bool has_ended;
    uint64_t unseen_ns; // after its end
    // All the thread's bytes before the run and after its off time; 0 if unknown.
    uint64_t bytes_before, bytes_after;
};

struct thread_weights {
    struct site_table *table;
    uint32_t number; // for struct site_sums
    address_t in_stack;
    uint64_t first_hit_ns;
    double hit_cost_ns;
    double lull_ns; // how long it usually works without allocating, when it does
    // Over the runs for which there were readings: all the bytes, those given to runs that could be
    // timed, those that followed the others, and the most that the others could stand for.
    double read_bytes, timed_bytes, untimed_bytes, most_untimed_bytes;
    struct hit_run runs[ALLOCATION_PROBE_COUNT];
};

// These follow struct sampler_listener, and add to the table's sums.
void weights_add_hit(struct thread_weights *thread, enum allocation_probe probe,
                     struct weighed_hit hit);
void weights_add_off_time(struct thread_weights *thread, enum allocation_probe probe,
                          uint64_t unseen_ns);
// All that the thread has allocated: at its first hit, and then just after an off time of
// PROBE_REFILL.
void weights_start_counting(struct thread_weights *thread, uint64_t bytes);
void weights_add_reading(struct thread_weights *thread, uint64_t bytes);
void weights_finish(struct thread_weights *thread);

#endif
