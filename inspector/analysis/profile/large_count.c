#include "inspector/analysis/profile/large_count.h"

#include <math.h>

// A swept step also waits for the world to stop and for the marker, so it allocates at between this
// share and all of the other steps' rate.
static const double LEAST_SWEPT_RATE = 0.7;

bool large_count_add_step(struct large_count *count, const struct nursery_use *before,
                          const struct nursery_use *after)
{
    bool is_swept = after->early_collections != before->early_collections ||
                    after->large_objects < before->large_objects;
    *(is_swept ? &count->swept_ns : &count->counted_ns) +=
        (double)(after->time_ns - before->time_ns);
    // A collection adds its time to the total last of all, which may be a step late.
    *(is_swept || count->was_swept ? &count->swept_ns : &count->counted_ns) -=
        (double)after->collecting_ns - (double)before->collecting_ns;
    if (is_swept)
        count->swept_steps++;
    else
        count->objects += (double)(after->large_objects - before->large_objects);
    count->growth += fmax((double)after->large_bytes - (double)before->large_bytes, 0);
    count->was_swept = is_swept;
    return is_swept;
}

double large_count_clamp(const struct large_count *count, double objects)
{
    if (count->objects == 0 || count->counted_ns <= fmax(count->swept_ns, 0))
        return fmax(objects, count->objects);
    double unseen = fmax(count->swept_ns, 0) * count->objects / count->counted_ns;
    double least = count->objects + unseen * LEAST_SWEPT_RATE;
    // However rare large objects are, one of them may have set off each collection.
    double most = count->objects + unseen + count->swept_steps;
    return fmin(fmax(objects, least), most);
}
