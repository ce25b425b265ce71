#include "inspector/analysis/profile/large_tally.h"

#include <math.h>

// A blind step also waits for the world to stop and for the marker, so it allocates at between this
// share and all of the clear steps' rate.
static const double LEAST_BLIND_RATE = 0.5;

bool large_tally_add_step(struct large_tally *tally, const struct nursery_use *before,
                          const struct nursery_use *after)
{
    double running_ns = fmax((double)(after->time_ns - before->time_ns) -
                                 ((double)after->collecting_ns - (double)before->collecting_ns),
                             0);
    if (after->untimely_collections != before->untimely_collections ||
        after->large_objects < before->large_objects) {
        tally->blind_steps++;
        tally->blind_ns += running_ns;
        return true;
    }
    tally->objects += (double)(after->large_objects - before->large_objects);
    tally->clear_ns += running_ns;
    return false;
}

double large_tally_clamp(const struct large_tally *tally, double objects)
{
    if (tally->objects == 0 || tally->clear_ns <= tally->blind_ns)
        return fmax(objects, tally->objects);
    double unseen = tally->blind_ns * tally->objects / tally->clear_ns;
    double least = tally->objects + unseen * LEAST_BLIND_RATE;
    // However rare large objects are, one of them may have set off each collection.
    double most = tally->objects + unseen + tally->blind_steps;
    return fmin(fmax(objects, least), most);
}
