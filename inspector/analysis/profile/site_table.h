// The sums that sampling builds up, which stay small however long it runs.
#ifndef INSPECTOR_ANALYSIS_PROFILE_SITE_TABLE_H
#define INSPECTOR_ANALYSIS_PROFILE_SITE_TABLE_H

#include "inspector/analysis/profile/allocation_profile.h"
#include "inspector/analysis/profile/large_count.h"

struct estimate {
    double objects, bytes;
};

static inline void estimate_add(struct estimate *sum, struct estimate more, double factor)
{
    sum->objects += more.objects * factor;
    sum->bytes += more.bytes * factor;
}

// Objects of one type and of about one size, which the probes are equally likely to see.
struct object_kind {
    const struct heap_type *type;
    enum allocation_route route;
    struct estimate surveyed; // by looking at the nursery
};

// The allocations of one kind from one call stack, and by one thread if the runtime counts its
// bytes.
struct site_sums {
    uint32_t kind, stack; // indices in the table
    uint32_t thread;      // its number among the counted ones, from 1; otherwise 0
    uint64_t samples;
    uint64_t lone_samples;     // in runs that saw no other site
    struct estimate seen;      // the sampled objects themselves
    struct estimate estimated; // from the hits in the collector
    struct estimate untimed;   // the same for runs too quick to time, until their thread is done
    struct estimate inlined;   // from the hits in the inline path, on no particular scale
    // If it takes turns with others in a fixed pattern: one of those sites, as an index plus 1, and
    // how many of its hits showed the pattern.
    uint32_t loop, loop_hits;
};

// Zero-initialise.
struct site_table {
    VECTOR(struct object_kind) kinds;
    struct stack_table stacks;
    VECTOR(struct site_sums) sites;
    double degraded_bytes; // as surveyed
    struct large_count large;
    uint32_t counted_threads;
    bool has_uncounted_threads, has_ended_threads;
    struct map kind_by_key, place_by_key, site_by_key;
};

void site_table_free(struct site_table *table);

// These give an index, and add an entry if there is none.
uint32_t site_table_kind(struct site_table *table, const struct heap_type *type, uint64_t size,
                         enum allocation_route route);
// A new stack is allocated in the heap's arena.
uint32_t site_table_site(struct site_table *table, struct heap *heap, uint32_t thread,
                         const struct sampled_allocation *allocation);
// A number for one more thread whose bytes are counted, or 0 if there are too many.
uint32_t site_table_count_thread(struct site_table *table);
// For a thread whose count turned out to cover too little of what it allocated.
void site_table_uncount_thread(struct site_table *table, uint32_t thread);

#endif
