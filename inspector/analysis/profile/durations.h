// Percentiles and a histogram of many durations.
#ifndef INSPECTOR_ANALYSIS_PROFILE_DURATIONS_H
#define INSPECTOR_ANALYSIS_PROFILE_DURATIONS_H

#include "support/vector.h"

typedef VECTOR(uint64_t) duration_list; // in nanoseconds

struct duration_bucket {
    uint64_t below_ns; // and at least the bound of the bucket before it
    uint64_t count, total_ns;
};

struct duration_summary {
    uint64_t count, total_ns;
    uint64_t median_ns, p90_ns, p99_ns, longest_ns;
    // Bounded by 1, 2 and 5 times the powers of ten, from the first that is not empty to the last.
    VECTOR(struct duration_bucket) buckets;
    uint64_t fullest_bucket; // its count
};

// Sorts the durations. The caller frees `buckets`.
struct duration_summary durations_summarize(duration_list *durations);

#endif
