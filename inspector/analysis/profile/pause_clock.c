#include "inspector/analysis/profile/pause_clock.h"

enum {
    FEWEST_THREADS = 500,
    LEAST_SUSPEND_NS_PER_THREAD = 2000,
    LONGEST_INTERVAL_NS = 20000000,
    READING_ATTEMPTS = 3,
};

// A reading fails if the pause moves on to its next step meanwhile.
static bool read_times(struct decoder *decoder, struct pause_times *times)
{
    bool is_read = false;
    for (int i = 0; i < READING_ATTEMPTS && !is_read; i++)
        is_read = decoder->operations->probes->read_pause_times(decoder, times);
    return is_read;
}

bool pause_clock_start(struct pause_clock *clock, struct decoder *decoder)
{
    const struct probe_operations *probes = decoder->operations->probes;
    size_t threads = probes->count_woken_threads ? probes->count_woken_threads(decoder) : 0;
    struct pause_times now;
    if (threads < FEWEST_THREADS || !read_times(decoder, &now))
        return false;
    *clock = (struct pause_clock){
        .decoder = decoder,
        .interval_ns = (long)min_u64(threads * LEAST_SUSPEND_NS_PER_THREAD, LONGEST_INTERVAL_NS),
        .latest = now,
        .settled = now,
        .began_in_pause = pause_is_under_way(now),
    };
    return true;
}

static uint32_t pauses_between(struct pause_times before, struct pause_times after)
{
    return after.stops - pause_is_under_way(after) - (before.stops - pause_is_under_way(before));
}

static bool advance(struct pause_clock *clock, struct pause_times now, struct pause *pause)
{
    struct pause_times latest = clock->latest, settled = clock->settled;
    clock->latest = now;
    if (now.ended_ns == latest.ended_ns)
        return false;
    uint64_t pauses = max_u64(pauses_between(settled, now), 1);
    uint64_t collections = excess(now.collections, settled.collections);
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

// The target's clock may be set off from ours, but what is new happened between two readings.
static uint64_t our_time(uint64_t time_ns, struct pause_times before, struct pause_times now)
{
    return min_u64(max_u64(time_ns, before.read_ns), now.read_ns);
}

bool pause_clock_read(struct pause_clock *clock, struct pause *pause)
{
    struct pause_times before = clock->latest, now;
    if (!read_times(clock->decoder, &now) || now.ended_ns < before.ended_ns) // it may be gone
        return false;
    if (!pause_is_under_way(now))
        clock->begun_ns = 0;
    else if (now.began_ns != before.began_ns || !clock->begun_ns)
        clock->begun_ns = our_time(now.began_ns, before, now);
    if (!advance(clock, now, pause))
        return false;
    pause->began_ns = our_time(now.ended_ns, before, now) - pause->pause_ns;
    return true;
}
