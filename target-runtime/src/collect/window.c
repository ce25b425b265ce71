#include "target-runtime/src/collect/policy.h"

/* A smaller window would tenure much that is about to die. */
#define MIN_WINDOW (2 * MIB)
#define FIRST_WINDOW (4 * MIB)
/* Survival can rise at any time, so a window is no more than can all be copied within the goal. */
#define COPIED_BYTES_PER_US 840
/* Unless roots take so long to visit that a small window would spend its time on them. */
#define BYTES_PER_ROOT_NS 24
/* When nearly all survive the smallest window, every so many are larger, to see if that helps. */
#define TRIAL_PERIOD 16
/* Of the goal, since a pause does more than copy. */
#define AIM_PERCENT 70
#define MARKER_TIME_DIVISOR 3

static struct window_state {
    uint64_t pause_goal_ns;
    size_t size;
    size_t tenured_before;
    size_t measured; /* full windows so far */
    /* These describe the last collection of a full window. */
    uint64_t copying_ns;
    uint64_t roots_ns;
    size_t tenured_percent;
} state;

/* Then keeping survivors young would only copy them twice. */
static bool most_survive(void)
{
    return state.pause_goal_ns && state.copying_ns && state.tenured_percent > 50;
}

/* Only costly roots are a reason to go beyond the nursery's size. */
static void set_size(size_t wanted, size_t for_roots)
{
    size_t most = min_size(max_size(nursery_size(), for_roots), tenure_nursery_largest_window());
    state.size = min_size(max_size(wanted, MIN_WINDOW), most);
    tenure_nursery_set_window(state.size, !most_survive());
}

void tenure_window_init(uint64_t pause_goal_ns)
{
    state = (struct window_state){.pause_goal_ns = pause_goal_ns, .tenured_percent = 100};
    set_size(pause_goal_ns ? FIRST_WINDOW : SIZE_MAX, 0);
}

size_t tenure_window_size(void)
{
    return state.size;
}

size_t tenure_window_expected_tenured(size_t allocated)
{
    return allocated / 100 * state.tenured_percent;
}

uint64_t tenure_window_marker_time(void)
{
    uint64_t marker_ns = state.pause_goal_ns / MARKER_TIME_DIVISOR;
    return state.copying_ns < marker_ns ? marker_ns : 0;
}

/* Takes the pause to be in proportion to the window, but grows slowly. */
static size_t size_for_goal(void)
{
    size_t percent = state.pause_goal_ns * AIM_PERCENT / state.copying_ns;
    percent = percent < 100 ? max_size(percent, 50) : min_size(100 + (percent - 100) / 3, 200);
    return state.size / 100 * percent;
}

/* What must be copied anyway is cheapest to copy while it is still in the cache. */
static size_t largest_useful_size(void)
{
    if (state.tenured_percent < 85)
        return state.pause_goal_ns / 1000 * COPIED_BYTES_PER_US;
    return state.measured % TRIAL_PERIOD ? MIN_WINDOW : 2 * MIN_WINDOW;
}

void tenure_window_resize(size_t allocated, struct pause_costs costs)
{
    size_t tenured = tenure_heap.stats.bytes_tenured - state.tenured_before;
    state.tenured_before = tenure_heap.stats.bytes_tenured;
    size_t size = state.size;
    size_t for_roots = 0;
    if (costs.copying_ns && allocated >= size / 2) {
        /* The lesser of two, since one may have been stretched by the scheduler. */
        for_roots = min_size(costs.roots_ns, state.roots_ns) * BYTES_PER_ROOT_NS;
        state.measured++;
        state.roots_ns = costs.roots_ns;
        state.copying_ns = costs.copying_ns;
        state.tenured_percent = min_size(tenured * 100 / allocated, 100);
        if (state.pause_goal_ns)
            size = min_size(size_for_goal(), max_size(largest_useful_size(), for_roots));
    }
    set_size(size, state.pause_goal_ns ? for_roots : 0);
}
