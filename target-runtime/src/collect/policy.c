#include "target-runtime/src/collect/policy.h"

#include "target-runtime/src/collect/marker.h"
#include "target-runtime/src/spaces/nursery.h"

/* Between major collections the old generation grows by this share of what is live in it. */
#define GROWTH_PERCENT 60
#define MIN_ALLOWANCE (4 * MIB)
/* At this multiple of the allowance, waiting for the marker costs more than a longer pause. */
#define OVERSHOOT 4

/* Under a pause goal. A smaller window would tenure much that is about to die. */
#define MIN_WINDOW (2 * MIB)
#define FIRST_WINDOW (4 * MIB)

static struct policy_state {
    uint64_t pause_goal_ns;
    size_t window;          /* how much of the nursery is used between collections */
    size_t allocated;       /* since the last collection, in any space */
    size_t allocated_old;   /* the part of it outside the nursery */
    size_t tenured_percent; /* of the last window */
    size_t tenured_before;
    size_t large_claimed;      /* ever */
    size_t claimed_at_marking; /* the value of old_claimed() when marking last began */
    size_t allowance;
} state;

static size_t old_claimed(void)
{
    return tenure_major_allocator.claimed_bytes + state.large_claimed;
}

static size_t old_growth(void)
{
    return old_claimed() - min_size(old_claimed(), state.claimed_at_marking);
}

static void set_window(size_t wanted)
{
    state.window = min_size(max_size(wanted, MIN_WINDOW), nursery_size());
    tenure_nursery_set_window(state.window);
}

void tenure_policy_init(uint64_t pause_goal_ns)
{
    state = (struct policy_state){.pause_goal_ns = pause_goal_ns, .tenured_percent = 100};
    set_window(pause_goal_ns ? FIRST_WINDOW : SIZE_MAX);
    tenure_policy_marking_ended(0);
}

void tenure_policy_note_allocation(size_t size, tenure_space space)
{
    state.allocated += size;
    if (space != TENURE_SPACE_NURSERY)
        state.allocated_old += size;
    if (space == TENURE_SPACE_LARGE)
        state.large_claimed += size;
    /* Marking needs every block swept: get there within half a window. */
    if (old_growth() > state.allowance)
        tenure_major_sweep_some(1 + tenure_heap.major.blocks.count * min_size(size, GIB) /
                                        (state.window / 2));
    /* Page faults can cost more than all the copying, so take them now for what will be tenured. */
    if (state.pause_goal_ns && space == TENURE_SPACE_NURSERY)
        tenure_major_prefault((state.allocated - state.allocated_old) / 100 *
                              state.tenured_percent);
}

/* If pins leave little room, collecting again at once would not help: allocation degrades. */
bool tenure_policy_is_due(size_t size, bool young)
{
    if (!young)
        return state.allocated_old && state.allocated_old + size > nursery_size();
    if (state.allocated < state.window / 4)
        return false;
    /* The final pause has work of its own, so it should not also have a full window. */
    if (state.pause_goal_ns && tenure_marker_is_open() && tenure_marker_is_idle())
        return true;
    return !tenure_nursery_has_room(size);
}

tenure_collection tenure_policy_choose(void)
{
    bool overshot = old_growth() / OVERSHOOT > state.allowance;
    if (tenure_marker_is_open())
        return tenure_marker_is_idle() || overshot ? TENURE_FINISH_MARKING : TENURE_MINOR;
    if (old_growth() <= state.allowance)
        return TENURE_MINOR;
    return tenure_major_is_swept() || overshot ? TENURE_START_MARKING : TENURE_MINOR;
}

void tenure_policy_marking_began(void)
{
    state.claimed_at_marking = old_claimed();
}

size_t tenure_policy_marking_ended(size_t live_bytes)
{
    /* What arrived during marking is not known to be live, and counts against the allowance. */
    size_t live = live_bytes - min_size(live_bytes, old_growth());
    size_t wanted = max_size(live / 100 * GROWTH_PERCENT, max_size(nursery_size(), MIN_ALLOWANCE));
    /* Near the heap's limit, leave room for what is tenured while marking runs. */
    size_t limit = tenure_heap.max_heap_size - nursery_size();
    state.allowance = min_size(wanted, (limit - min_size(live, limit)) / 2);
    return state.allowance;
}

/* Takes the pause to be in proportion to the window, but moves by at most a factor of two. */
static size_t window_after(uint64_t duration_ns)
{
    if (!state.pause_goal_ns || !duration_ns)
        return state.window;
    size_t percent = min_size(max_size(state.pause_goal_ns * 100 / duration_ns, 50), 200);
    return state.window / 100 * percent;
}

void tenure_policy_pause_ended(uint64_t duration_ns)
{
    enum {
        MARGIN_PERCENT = 125
    };
    size_t tenured = tenure_heap.stats.bytes_tenured - state.tenured_before;
    size_t young = state.allocated - state.allocated_old;
    if (duration_ns && young)
        state.tenured_percent = min_size(tenured * MARGIN_PERCENT / young, MARGIN_PERCENT);
    state.tenured_before = tenure_heap.stats.bytes_tenured;
    state.allocated = 0;
    state.allocated_old = 0;
    set_window(window_after(duration_ns));
}
