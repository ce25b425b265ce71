// Who allocates what in a running target, estimated from samples. The target is never stopped.
#ifndef INSPECTOR_ANALYSIS_PROFILE_ALLOCATION_PROFILE_H
#define INSPECTOR_ANALYSIS_PROFILE_ALLOCATION_PROFILE_H

#include "inspector/model/decoder.h"
#include "inspector/model/probes.h"

struct call_stack {
    const struct sampled_frame *frames; // innermost first; none if no stack was sampled
    size_t frame_count;
    bool is_cut;          // the outermost frames are missing
    size_t method_index;  // of the nearest frame that is the program's, or else 0
    bool while_compiling; // one of the frames is the compilation of a method
};

static inline const char *call_stack_method(const struct call_stack *stack)
{
    return stack->frame_count ? stack->frames[stack->method_index].name : "(no stack sampled)";
}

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
    bool has_rough_threads, has_rough_large_objects;
    const char *never_sampled; // see struct probe_operations
    bool lacks_large_objects;  // the collector counted far more than the sites account for
    uint64_t sampled_ns, samples;
    uint64_t objects, bytes, bytes_per_second;
    VECTOR(struct profiled_site) sites;    // most bytes first
    VECTOR(struct profiled_class) classes; // likewise
};

struct profiler;

struct profiler *profiler_start(struct decoder *decoder, struct error *error);
// Samples until `span_ns` have passed, the target is gone or the user cancels. Frees the profiler.
struct allocation_profile profiler_run(struct profiler *profiler, uint64_t span_ns);
void allocation_profile_free(struct allocation_profile *profile);

#endif
