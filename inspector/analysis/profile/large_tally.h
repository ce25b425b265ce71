// How many large objects are allocated, found by watching the collector's count of them rise.
//
// Hits alone can be far out: reusing memory takes less time than a hit does, and one run of such
// hits would stand for a flood.
#ifndef INSPECTOR_ANALYSIS_PROFILE_LARGE_TALLY_H
#define INSPECTOR_ANALYSIS_PROFILE_LARGE_TALLY_H

#include "inspector/model/probes.h"

// Zero-initialise. A step goes from one look at the collector to the next, and is blind if
// a collection in it may have freed large objects.
struct large_tally {
    double objects; // allocated in the clear steps
    double growth;  // of their space, in all the steps in which it grew; in bytes
    double blind_steps;
    double clear_ns, blind_ns; // outside collections
    bool was_blind;            // the latest step
};

// True if the step was blind.
bool large_tally_add_step(struct large_tally *tally, const struct nursery_use *before,
                          const struct nursery_use *after);
// The number nearest to `objects` that agrees with the tally.
double large_tally_clamp(const struct large_tally *tally, double objects);

#endif
