#include "inspector/analysis/profile/large_tally.h"

#include <math.h>

// A blind step also waits for the world to stop and for the marker, so it allocates at between this
// share and all of the clear steps' rate.
static const double LEAST_BLIND_RATE = 0.7;

bool large_tally_add_step(struct large_tally *tally, const struct nursery_use *before,
                          const struct nursery_use *after)
{
    bool is_blind = after->untimely_collections != before->untimely_collections ||
                    after->large_objects < before->large_objects;
    *(is_blind ? &tally->blind_ns : &tally->clear_ns) += (double)(after->time_ns - before->time_ns);
    // A collection adds its time to the total last of all, which may be a step late.
    *(is_blind || tally->was_blind ? &tally->blind_ns : &tally->clear_ns) -=
        (double)after->collecting_ns - (double)before->collecting_ns;
    if (is_blind)
        tally->blind_steps++;
    else
        tally->objects += (double)(after->large_objects - before->large_objects);
    tally->growth += fmax((double)after->large_bytes - (double)before->large_bytes, 0);
    tally->was_blind = is_blind;
    return is_blind;
}

double large_tally_clamp(const struct large_tally *tally, double objects)
{
    if (tally->objects == 0 || tally->clear_ns <= fmax(tally->blind_ns, 0))
        return fmax(objects, tally->objects);
    double unseen = fmax(tally->blind_ns, 0) * tally->objects / tally->clear_ns;
    double least = tally->objects + unseen * LEAST_BLIND_RATE;
    // However rare large objects are, one of them may have set off each collection.
    double most = tally->objects + unseen + tally->blind_steps;
    return fmin(fmax(objects, least), most);
}
