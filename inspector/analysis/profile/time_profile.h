// Where a running target's time goes, estimated from samples.
#ifndef INSPECTOR_ANALYSIS_PROFILE_TIME_PROFILE_H
#define INSPECTOR_ANALYSIS_PROFILE_TIME_PROFILE_H

#include "inspector/access/process/time_sampler.h"
#include "inspector/analysis/profile/stack_table.h"
#include "inspector/model/decoder.h"

struct timed_stack {
    const struct call_stack *stack;
    bool is_wait; // its innermost frame then names the wait
    uint64_t ns;
    uint64_t samples; // its part of the profile's, in proportion to `ns`
};

typedef VECTOR(struct timed_stack) timed_stack_list;

// `self_ns` is where it was the innermost frame, and `total_ns` where it was any.
struct timed_line {
    struct source_place source;
    uint64_t self_ns, total_ns;
};

struct timed_method {
    const char *name;
    bool is_users; // neither the runtime's nor the class library's
    bool is_wait;  // no method, but the name of a wait
    uint64_t self_ns, total_ns;
    VECTOR(struct timed_line) lines; // most total time first
};

struct timed_wait {
    const char *name;
    const struct sampled_frame *caller; // the user's nearest method, or else the library's
    uint64_t ns;
};

struct profiled_thread {
    int32_t tid; // 0 for all short-lived threads together
    const char *name;
    uint64_t ns, processor_ns;
};

// Each list has the most time first.
struct time_profile {
    struct heap *heap; // owns the names and the stacks, and says what was missed
    bool counts_waits;
    struct sampling_summary summary;
    uint64_t samples;
    uint64_t ns; // the whole, of which all else is a share
    // Parts of it.
    uint64_t waiting_ns, queued_ns, cut_ns;
    uint64_t rough_ns;       // of brief threads, if few samples caught them
    uint64_t idle_ns;        // left out: the runtime's own threads, while they wait for work
    timed_stack_list stacks; // told apart by their names
    VECTOR(struct timed_method) methods; // by self time
    VECTOR(struct timed_wait) waits;
    VECTOR(struct profiled_thread) threads;
};

struct time_profiler;

struct time_profiler *time_profiler_start(struct decoder *decoder, bool counts_waits,
                                          struct error *error);
enum sampling_method time_profiler_method(const struct time_profiler *profiler);
// Samples until `span_ns` have passed, the target is gone or the user cancels. Frees the profiler.
struct time_profile time_profiler_run(struct time_profiler *profiler, uint64_t span_ns);
void time_profile_free(struct time_profile *profile);

#endif
