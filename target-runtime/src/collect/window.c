#include "target-runtime/src/collect/policy.h"

#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/spaces/quarantine.h"

/* A smaller window would tenure much that is about to die. */
#define MIN_WINDOW (2 * MIB)
/* Survival can rise at any time, so a window is no more than can all be copied within the goal. */
#define COPIED_BYTES_PER_US 840
/* Or up to twice that, if a pause that tenured this much shows that half the goal will do. */
#define LEAST_MEASURED (1 * MIB)
/* Or larger still, if roots take so long to visit that a small window would be spent on them. */
#define BYTES_PER_ROOT_NS 24
/* Of the goal, since a pause does more than copy. */
#define AIM_PERCENT 70
#define MARKER_TIME_DIVISOR 3

/*
 * Pretenuring also puts the garbage in blocks, so it pays only if so many percent survive. Fewer
 * will do if old objects hold them through many strips, since each copy then waits for memory.
 */
#define PRETENURING_PERCENT 96
#define SCATTERED_PERCENT 50
#define SCATTERED_BYTES_PER_STRIP KIB
/* It starts after a window and a half of that, for twice as long, and at most so many windows. */
#define MOST_PRETENURED_WINDOWS 32
/* Meanwhile a sample of each window is made in the nursery. If it mostly dies, that is the end. */
#define SAMPLE_SHARE 128
#define SAMPLE_PERCENT 40

static struct window_state {
    uint64_t pause_goal_ns;
    size_t size;
    size_t tenured_before;
    size_t filled_before;
    size_t pretenured_before;
    size_t streak; /* bytes in a row that were pretenured, or had better have been */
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
    set_size(pause_goal_ns ? MIN_WINDOW : SIZE_MAX, 0);
}

size_t tenure_window_size(void)
{
    return state.size;
}

size_t tenure_window_usual(void)
{
    size_t for_goal = max_size(state.pause_goal_ns / 1000 * COPIED_BYTES_PER_US, MIN_WINDOW);
    return min_size(for_goal, nursery_size());
}

size_t tenure_window_sample(void)
{
    return tenure_window_usual() / SAMPLE_SHARE;
}

size_t tenure_window_expected_tenured(size_t allocated)
{
    return allocated / 100 * state.tenured_percent;
}

uint64_t tenure_window_marker_time(void)
{
    uint64_t marker_ns = state.pause_goal_ns / MARKER_TIME_DIVISOR;
    /* While most survive, a marker that pauses keep waiting falls behind, and the heap grows. */
    return state.copying_ns < (most_survive() ? 2 * marker_ns : marker_ns) ? marker_ns : 0;
}

/* Takes the pause to be in proportion to the window, but grows slowly. */
static size_t size_for_goal(void)
{
    size_t percent = state.pause_goal_ns * AIM_PERCENT / state.copying_ns;
    percent = percent < 100 ? max_size(percent, 50) : min_size(100 + (percent - 100) / 3, 200);
    return state.size / 100 * percent;
}

static size_t largest_safe_size(size_t tenured)
{
    size_t usual = tenure_window_usual();
    size_t proven = state.size;
    if (tenured >= LEAST_MEASURED)
        proven = state.pause_goal_ns / 2 * KIB / state.copying_ns * (tenured / KIB);
    return state.streak ? usual : max_size(usual, min_size(proven, 2 * usual));
}

/* The record of promotions is about copies, and a quarantine needs objects to move. */
static bool may_pretenure(void)
{
    return state.pause_goal_ns && nursery_size() >= MIN_WINDOW && !tenure_quarantine &&
           !tenure_heap.records.promotions_enabled;
}

static void judge_window(size_t young, size_t tenured)
{
    bool is_scattered = tenure_tracer_strips_scanned() > young / SCATTERED_BYTES_PER_STRIP;
    bool pays = tenured >= young / 100 * (is_scattered ? SCATTERED_PERCENT : PRETENURING_PERCENT);
    size_t usual = tenure_window_usual();
    state.streak = pays ? min_size(state.streak + young, usual * (MOST_PRETENURED_WINDOWS / 2)) : 0;
    if (state.streak >= usual + usual / 2 && may_pretenure())
        tenure_heap.nursery.bytes_to_pretenure = 2 * state.streak;
}

static void judge_sample(size_t young, size_t tenured)
{
    if (young >= tenure_window_sample() / 2 && tenured < young / 100 * SAMPLE_PERCENT) {
        tenure_heap.nursery.bytes_to_pretenure = 0;
        state.streak /= 4;
    }
}

static size_t growth_of(size_t total, size_t *before)
{
    size_t growth = total - *before;
    *before = total;
    return growth;
}

void tenure_window_resize(size_t young, struct pause_costs costs)
{
    size_t tenured = growth_of(tenure_heap.stats.bytes_tenured, &state.tenured_before);
    size_t filled = growth_of(tenure_nursery_filled_bytes(), &state.filled_before);
    state.streak += growth_of(tenure_heap.stats.bytes_pretenured, &state.pretenured_before);
    if (costs.copying_ns && tenure_heap.nursery.bytes_to_pretenure)
        judge_sample(filled, tenured);
    else if (costs.copying_ns && filled >= MIN_WINDOW / 2)
        judge_window(filled, tenured);
    size_t size = state.size;
    size_t for_roots = 0;
    if (costs.copying_ns && young >= size / 2) {
        /* The lesser of two, since one may have been stretched by the scheduler. */
        for_roots = min_size(costs.roots_ns, state.roots_ns) * BYTES_PER_ROOT_NS;
        state.roots_ns = costs.roots_ns;
        state.copying_ns = costs.copying_ns;
        state.tenured_percent = min_size(tenured * 100 / young, 100);
        if (state.pause_goal_ns)
            size = min_size(size_for_goal(), max_size(largest_safe_size(tenured), for_roots));
    }
    /* The window after pretenuring is likely to be copied whole. */
    if (tenure_heap.nursery.bytes_to_pretenure && state.pause_goal_ns) {
        size = MIN_WINDOW;
        if (state.size > size)
            tenure_nursery_trim(size);
    }
    set_size(size, state.pause_goal_ns ? for_roots : 0);
}
