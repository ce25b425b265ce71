/* The collector benchmarks. Each returns a checksum. Workloads.cs has the first nine for Mono. */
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
int64_t weak_table(struct worker *worker);
int64_t weak_map(struct worker *worker);
int64_t finalizers(struct worker *worker);
int64_t hash_trie(struct worker *worker);
int64_t closures(struct worker *worker);
int64_t strings(struct worker *worker);
int64_t tables(struct worker *worker);
int64_t objects(struct worker *worker);
int64_t compiler(struct worker *worker);
int64_t sleeping_fibers(struct worker *worker);
int64_t fiber_turns(struct worker *worker);
int64_t idle_threads(struct worker *worker);

#endif
