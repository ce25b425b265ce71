#include "inspector/analysis/profile/large_tally.h"

#include <math.h>

// A blind step allocates about as much as a clear one, give or take this share.
static const double BLIND_DOUBT = 0.2;

bool large_tally_add_step(struct large_tally *tally, const struct nursery_use *before,
                          const struct nursery_use *after)
{
    if (after->untimely_collections != before->untimely_collections ||
        after->large_objects < before->large_objects) {
        tally->blind_steps++;
        return true;
    }
    tally->objects += (double)(after->large_objects - before->large_objects);
    tally->clear_steps++;
    return false;
}

double large_tally_clamp(const struct large_tally *tally, double objects)
{
    if (tally->objects == 0 || tally->clear_steps < tally->blind_steps)
        return objects;
    double unseen = tally->blind_steps * tally->objects / tally->clear_steps;
    double least = tally->objects + unseen * (1 - BLIND_DOUBT);
    // However rare large objects are, one of them may have set off each collection.
    double most = tally->objects + unseen * (1 + BLIND_DOUBT) + tally->blind_steps;
    return fmin(fmax(objects, least), most);
}
