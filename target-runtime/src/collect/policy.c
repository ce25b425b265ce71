#include "target-runtime/src/collect/policy.h"

#include "target-runtime/src/collect/marker.h"
#include "target-runtime/src/collect/marking.h"
#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/spaces/nursery.h"

/* Between major collections the old generation grows by this share of what is live in it. */
#define GROWTH_PERCENT 40
#define MIN_ALLOWANCE (16 * MIB)
/* At this multiple of the allowance, waiting for the marker costs more than a longer pause. */
#define OVERSHOOT 4
/* Old objects also die while none are added, so this much allocation per old byte starts marking.
 */
#define TURNOVER 10
#define PACE_PERCENT 60
#define FINAL_CARDS 30000
#define PATIENCE_SHARE 3
#define AIM_PERCENT 80
#define SURVIVING_WINDOW (4 * MIB)

/* Under a pause goal. A smaller window would tenure much that is about to die. */
#define MIN_WINDOW (2 * MIB)
#define FIRST_WINDOW (4 * MIB)
#define USUAL_WINDOW (12 * MIB)

static struct policy_state {
    uint64_t pause_goal_ns;
    size_t window;        /* how much of the nursery is used between collections */
    size_t allocated;     /* since the last collection, in any space */
    size_t allocated_old; /* the part of it outside the nursery */
    size_t allocated_since_marking;
    size_t tenured_percent; /* of the last window */
    size_t tenured_before;
    size_t large_claimed;        /* ever */
    size_t claimed_at_marking;   /* the value of old_claimed() when marking last began */
    size_t blocks_at_last_sweep; /* how much each space had claimed then */
    size_t large_at_last_sweep;
    size_t allowance;
    size_t live;
    bool marking_caught_up;
    bool marker_was_idle;
    bool has_too_many_cards;
    uint64_t last_copying_ns;
    bool most_survive;
    bool cheap_survivors;
} state;

static size_t old_claimed(void)
{
    return tenure_major_allocator.claimed_bytes + state.large_claimed;
}

static size_t old_growth(void)
{
    return old_claimed() - min_size(old_claimed(), state.claimed_at_marking);
}

static size_t old_size(void)
{
    return tenure_heap.major.extent.used_bytes + tenure_heap.large.extent.used_bytes;
}

static void set_window(size_t wanted)
{
    if (state.pause_goal_ns)
        wanted = min_size(wanted, state.most_survive && state.cheap_survivors ? SURVIVING_WINDOW : max_size(USUAL_WINDOW, state.live / 16));
    state.window = min_size(max_size(wanted, MIN_WINDOW), nursery_size());
    tenure_nursery_set_window(state.window, !state.most_survive);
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
    state.allocated_since_marking += size;
    if (space != TENURE_SPACE_NURSERY)
        state.allocated_old += size;
    if (space == TENURE_SPACE_LARGE)
        state.large_claimed += size;
    /* Page faults can cost more than all the copying, so take them now for what will be tenured. */
    if (state.pause_goal_ns && space == TENURE_SPACE_NURSERY)
        tenure_major_prefault((state.allocated - state.allocated_old) / 100 *
                              state.tenured_percent);
}

/* The pauses that end marking have work of their own, so they should not also have a full window.
 */
static bool marking_wants_pause(void)
{
    if (state.marking_caught_up || state.has_too_many_cards)
        return state.allocated >= state.window / 64 && (!state.has_too_many_cards || tenure_marker_is_idle());
    return state.allocated >= state.window / 4 && tenure_marker_is_idle();
}

uint64_t tenure_policy_delay(void)
{
    if (!tenure_marking_is_open() || state.marking_caught_up || tenure_marker_is_idle())
        return 0;
    bool is_behind = state.has_too_many_cards || old_growth() > state.allowance / 100 * PACE_PERCENT;
    return is_behind ? state.pause_goal_ns / 10 : 0;
}

uint64_t tenure_policy_marker_patience(void)
{
    uint64_t patience = state.pause_goal_ns / PATIENCE_SHARE;
    return state.last_copying_ns < patience ? patience : 0;
}

/* If pins leave little room, collecting again at once would not help: allocation degrades. */
bool tenure_policy_is_due(size_t size, bool young)
{
    if (state.pause_goal_ns && tenure_marking_is_open() && marking_wants_pause())
        return true;
    if (young)
        return state.allocated >= state.window / 4 && !tenure_nursery_has_room(size);
    if (!tenure_marking_is_open() && old_growth() > state.allowance)
        return state.allocated >= state.window / 4;
    return state.allocated_old && state.allocated_old + size > nursery_size();
}

tenure_collection tenure_policy_choose(void)
{
    state.marker_was_idle = tenure_marker_is_idle();
    if (tenure_marking_is_open()) {
        bool overshot = old_growth() / OVERSHOOT > state.allowance;
        bool done = state.pause_goal_ns ? state.marking_caught_up && !state.has_too_many_cards : tenure_marker_is_idle();
        return done || overshot ? TENURE_FINISH_MARKING : TENURE_MINOR;
    }
    size_t expected =
        (state.allocated - state.allocated_old) / 100 * min_size(state.tenured_percent, 100);
    bool turned_over = old_size() && state.allocated_since_marking / TURNOVER >
                                         max_size(old_size(), nursery_size());
    return old_growth() + expected > state.allowance || turned_over ? TENURE_START_MARKING
                                                                    : TENURE_MINOR;
}

void tenure_policy_advance_marking(bool just_began)
{
    if (!state.pause_goal_ns || !(just_began || state.marker_was_idle || tenure_marker_is_idle()))
        return;
    bool done = tenure_marking_catch_up(state.pause_goal_ns / (just_began ? 50 : 5));
    state.has_too_many_cards = done && tenure_marking_cards_left() > FINAL_CARDS;
    state.marking_caught_up = done && !state.has_too_many_cards;
}

void tenure_policy_marking_began(void)
{
    state.claimed_at_marking = old_claimed();
    state.allocated_since_marking = 0;
    state.marking_caught_up = false;
    state.has_too_many_cards = false;
}

static size_t take_demand(size_t claimed, size_t *claimed_before)
{
    size_t demand = claimed - min_size(claimed, *claimed_before);
    *claimed_before = claimed;
    return min_size(demand + demand / 2, 3 * state.allowance);
}

struct spare tenure_policy_marking_ended(size_t live_bytes)
{
    /* What arrived during marking is not known to be live, and counts against the allowance. */
    size_t live = live_bytes - min_size(live_bytes, old_growth());
    state.live = live;
    size_t wanted =
        max_size(live / 100 * GROWTH_PERCENT,
                 state.pause_goal_ns ? MIN_ALLOWANCE : max_size(nursery_size(), 4 * MIB));
    /* Near the heap's limit, leave room for what is tenured while marking runs. */
    size_t limit = tenure_heap.max_heap_size - nursery_size();
    state.allowance = min_size(wanted, (limit - min_size(live, limit)) / 2);
    return (struct spare){
        .blocks = take_demand(tenure_major_allocator.claimed_bytes, &state.blocks_at_last_sweep),
        .large = take_demand(state.large_claimed, &state.large_at_last_sweep),
    };
}

/* Takes the pause to be in proportion to the window, but moves by at most a factor of two. */
static size_t window_after(uint64_t duration_ns)
{
    if (!state.pause_goal_ns || !duration_ns)
        return state.window;
    size_t percent = min_size(max_size(state.pause_goal_ns * AIM_PERCENT / duration_ns, 50), 200);
    return state.window / 100 * percent;
}

void tenure_policy_pause_ended(uint64_t duration_ns)
{
    enum {
        MARGIN_PERCENT = 125
    };
    size_t tenured = tenure_heap.stats.bytes_tenured - state.tenured_before;
    size_t young = state.allocated - state.allocated_old;
    state.last_copying_ns = duration_ns ? duration_ns : state.last_copying_ns;
    if (young < state.window / 2)
        duration_ns = 0;
    if (duration_ns) {
        state.tenured_percent = min_size(tenured * MARGIN_PERCENT / young, MARGIN_PERCENT);
        state.most_survive = state.pause_goal_ns && tenured > young / 2;
        state.cheap_survivors = tenure_tracer_cards_scanned() * TENURE_CARD_SIZE < young;
    }
    state.tenured_before = tenure_heap.stats.bytes_tenured;
    state.allocated = 0;
    state.allocated_old = 0;
    set_window(window_after(duration_ns));
}
