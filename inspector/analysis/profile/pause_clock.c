#include "inspector/analysis/profile/pause_clock.h"

static uint32_t pauses_between(struct pause_times before, struct pause_times after)
{
    return after.stops - pause_is_under_way(after) - (before.stops - pause_is_under_way(before));
}

struct pause_clock pause_clock_start(struct pause_times now)
{
    return (struct pause_clock){now, now, .began_in_pause = pause_is_under_way(now)};
}

bool pause_clock_advance(struct pause_clock *clock, struct pause_times now, struct pause *pause)
{
    struct pause_times latest = clock->latest, settled = clock->settled;
    clock->latest = now;
    if (now.ended_ns == latest.ended_ns)
        return false;
    uint64_t pauses = max_u64(pauses_between(settled, now), 1);
    uint64_t collections = now.collections - min_u64(settled.collections, now.collections);
    clock->missed_lately = min_u64(collections, pauses - clock->began_in_pause);
    // The total grows once a pause has stopped the world, and only then does it collect.
    if (pause_is_under_way(now) && now.suspended_ns != latest.suspended_ns)
        return false;
    bool is_seen = pauses == 1 && !clock->began_in_pause;
    if (!is_seen)
        clock->missed += clock->began_in_pause ? clock->missed_lately : collections;
    clock->missed_lately = 0;
    clock->began_in_pause = false;
    clock->settled = now;
    clock->mean_suspend_ns = (now.suspended_ns - settled.suspended_ns) / pauses;
    if (!is_seen)
        return false;
    uint64_t pause_ns = now.ended_ns - (pause_is_under_way(now) ? latest : now).began_ns;
    *pause = (struct pause){
        .collection = now.collections,
        .generation = now.major_collections != settled.major_collections,
        .collections = collections,
        .missed = clock->missed,
        .pause_ns = pause_ns,
        .suspend_ns = min_u64(clock->mean_suspend_ns, pause_ns),
    };
    clock->missed = 0;
    return true;
}
