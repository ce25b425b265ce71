// How many large objects are allocated, found by watching the collector's count of them rise.
//
// Hits alone can be far out: reusing memory takes less time than a hit does, and one run of such
// hits would stand for a flood.
#ifndef INSPECTOR_ANALYSIS_PROFILE_LARGE_COUNT_H
#define INSPECTOR_ANALYSIS_PROFILE_LARGE_COUNT_H

#include "inspector/model/probes.h"

// Zero-initialise. A step goes from one look at the collector to the next, and is swept if
// a collection in it may have freed large objects.
struct large_count {
    double objects; // allocated in the other steps
    double growth;  // of their space, in all the steps in which it grew; in bytes
    double swept_steps;
    double counted_ns, swept_ns; // outside collections
    bool was_swept;              // the latest step
};

// True if the step was swept.
bool large_count_add_step(struct large_count *count, const struct nursery_use *before,
                          const struct nursery_use *after);
// The number nearest to `objects` that agrees with the count.
double large_count_clamp(const struct large_count *count, double objects);

#endif
