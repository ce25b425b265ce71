/* The collector benchmarks. Each returns a checksum. Workloads.cs is the same work for Mono. */
#ifndef BENCH_COLLECTOR_WORKLOADS_H
#define BENCH_COLLECTOR_WORKLOADS_H

#include "bench/collector/adapter.h"

struct worker {
    mutator *thread;
    int64_t (*work)(struct worker *worker);
    uint64_t random;
    int64_t checksum;
    double last_tick;
    double longest_gap;
};

/* Reads the clock. Workloads call it every few microseconds, so a longer gap is a pause. */
void tick(struct worker *worker);

static inline uint32_t random_below(struct worker *worker, uint32_t limit)
{
    worker->random = worker->random * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)((worker->random >> 32) * limit >> 32);
}

int64_t binary_trees(struct worker *worker);
int64_t gcbench(struct worker *worker);
int64_t tree_walk(struct worker *worker);
int64_t cache(struct worker *worker);
int64_t fifo(struct worker *worker);
int64_t buffers(struct worker *worker);
int64_t rewire(struct worker *worker);
int64_t splay(struct worker *worker);

#endif
