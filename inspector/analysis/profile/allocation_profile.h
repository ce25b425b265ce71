// Who allocates what in a running target, estimated from samples. The target is never stopped.
#ifndef INSPECTOR_ANALYSIS_PROFILE_ALLOCATION_PROFILE_H
#define INSPECTOR_ANALYSIS_PROFILE_ALLOCATION_PROFILE_H

#include "inspector/analysis/profile/stack_table.h"
#include "inspector/analysis/walk/class_pattern.h"
#include "inspector/model/decoder.h"

// All the allocations of one class from one call stack.
struct profiled_site {
    const char *class_name;
    const struct call_stack *stack;
    uint64_t objects, bytes, samples;
};

struct profiled_class {
    const char *name;
    uint64_t objects, bytes;
};

struct allocation_profile {
    struct heap *heap;    // owns the names and the stacks, and says what was missed
    struct error refusal; // why some threads were not sampled; its cause is empty if all were
    bool was_degraded;    // at times the nursery had no room
    // Where shares rest on the time between hits, which is the roughest of the measures.
    bool has_rough_sites, has_rough_large_objects;
    const char *never_sampled; // see struct probe_operations
    bool lacks_large_objects;  // the collector counted far more than the sites account for
    uint64_t sampled_ns, samples;
    uint64_t objects, bytes, bytes_per_second;
    const char *only_class;                // if the other classes were dropped
    uint64_t all_bytes;                    // from before that
    VECTOR(struct profiled_site) sites;    // most bytes first
    VECTOR(struct profiled_class) classes; // likewise
};

struct profiler;

struct profiler *profiler_start(struct decoder *decoder, struct error *error);
// Samples until `span_ns` have passed, the target is gone or the user cancels. Frees the profiler.
struct allocation_profile profiler_run(struct profiler *profiler, uint64_t span_ns);
void allocation_profile_keep(struct allocation_profile *profile, struct class_pattern classes);
void allocation_profile_free(struct allocation_profile *profile);

#endif
