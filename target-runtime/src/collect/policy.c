#include "target-runtime/src/collect/policy.h"

#include "target-runtime/src/collect/marking.h"
#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/collect/steps.h"
#include "target-runtime/src/mutator/sleepers.h"

/*
 * Between major collections the old generation grows by an allowance: a share of all that is live,
 * and a further share of what has references, since that is what marking costs.
 */
#define GROWTH_PERCENT 25
#define SCANNED_PERCENT 45
#define MIN_ALLOWANCE (16 * MIB)
/*
 * The allowance is stretched by a step after each round in which threads lost more than this share
 * of the time to the marker, and shrinks by half a step after any other.
 */
#define DELAYED_SHARE 12
#define STRETCH_STEP_PERCENT 30
#define MOST_STRETCH_PERCENT 45
/* Once marking has used this much of the allowance, threads wait for it as they allocate. */
#define PACE_PERCENT 75
/* At this multiple of the allowance, waiting for the marker costs more than a longer pause. */
#define OVERSHOOT 4
/* Old objects die even while none are added, so this much allocation per old byte starts marking.
 */
#define TURNOVER 10
/* Only major collections visit dormant objects and sleeping stacks. Each costs as so many bytes. */
#define DORMANT_WEIGHT 512
#define SLEEPER_WEIGHT 2048
/* Shares of the pause goal: for one wait, and for catching up at most and at first. */
#define DELAY_SHARE 10
#define CATCH_UP_SHARE 5
#define FIRST_TRY_SHARE 50
/* What the final pause may be left for each card to rescan, with room to spare. */
#define FINAL_NS_PER_CARD 600
/*
 * A dead object with a finalizer holds entries in two tables, and whatever the finalizer frees. So
 * a collection comes after one is added for every so many bytes of the window, or of the old heap.
 */
#define WINDOW_PER_FINALIZER (2 * KIB)
#define OLD_PER_FINALIZER 512
/* Resident ahead of threads that pretenure. */
#define PRETENURING_SPARE (2 * MIB)

/* How far concurrent marking has come, under a pause goal. */
enum marking_stage {
    MARKING_OBJECTS,
    MARKING_CARDS, /* only cards are left, but too many for the final pause */
    MARKING_DONE,
};

/* Of one old space, as of the last sweep. */
struct demand {
    size_t claimed; /* ever */
    size_t recent;  /* in one round */
};

static struct policy_state {
    uint64_t pause_goal_ns;
    size_t allocated;     /* since the last collection, in any space */
    size_t allocated_old; /* the part of it outside the nursery */
    bool has_pretenured;  /* some of it */
    size_t allocated_since_marking;
    size_t large_claimed;      /* ever */
    size_t claimed_at_marking; /* the value of old_claimed() when marking last began */
    struct demand for_blocks;
    struct demand for_large;
    size_t allowance;
    size_t stretch_percent;
    uint64_t round_began_ns; /* when marking last ended */
    uint64_t delayed_ns;     /* since then */
    size_t processors;
    bool is_crowded; /* the last pause stopped a thread for each processor */
    enum marking_stage stage;
    uint64_t catch_up_ns; /* that the next pause may spend on it */
    bool marker_was_idle; /* when this pause began */
} state;

static size_t old_claimed(void)
{
    return tenure_major_allocator.claimed_bytes + state.large_claimed;
}

static size_t old_growth(void)
{
    return old_claimed() - min_size(old_claimed(), state.claimed_at_marking);
}

static bool has_outgrown(size_t about_to_be_added)
{
    return old_growth() + about_to_be_added > state.allowance;
}

static size_t allocated_young(void)
{
    return state.allocated - state.allocated_old;
}

void tenure_policy_init(uint64_t pause_goal_ns)
{
    state = (struct policy_state){.pause_goal_ns = pause_goal_ns,
                                  .processors = tenure_processor_count()};
    tenure_window_init(pause_goal_ns);
    tenure_policy_marking_ended((struct live_bytes){0});
}

static void prepare_room_for_tenuring(size_t spare)
{
    const struct tenure_extent *blocks = &tenure_heap.major.extent;
    if (blocks->committed_bytes - blocks->used_bytes >= spare)
        return;
    struct tenure_range fresh = tenure_major_commit_ahead(spare, tenure_pager_step());
    if (fresh.end)
        tenure_pager_populate(fresh);
}

void tenure_policy_note_allocation(size_t size, tenure_space space)
{
    state.allocated += size;
    state.allocated_since_marking += size;
    if (space != TENURE_SPACE_NURSERY)
        state.allocated_old += size;
    if (space == TENURE_SPACE_LARGE)
        state.large_claimed += size;
    if (state.pause_goal_ns && space == TENURE_SPACE_NURSERY)
        prepare_room_for_tenuring(max_size(
            tenure_window_expected_tenured(allocated_young()) / 4 * 5, allocated_young() / 2));
}

/* A thread that allocates little would leave its blocks nearly empty. */
bool tenure_policy_pretenures(const struct tenure_mutator *mutator)
{
    return tenure_heap.nursery.bytes_to_pretenure && allocated_young() >= tenure_window_sample() &&
           mutator->tlab_end - mutator->tlab_start > tenure_heap.nursery.tlab_size / 2;
}

void tenure_policy_note_pretenuring(size_t size)
{
    size_t *left = &tenure_heap.nursery.bytes_to_pretenure;
    *left -= min_size(size, *left);
    state.has_pretenured = true;
    tenure_policy_note_allocation(size, TENURE_SPACE_MAJOR);
    if (state.pause_goal_ns)
        prepare_room_for_tenuring(PRETENURING_SPARE);
}

uint64_t tenure_policy_delay(void)
{
    if (!tenure_marking_is_open() || state.stage == MARKING_DONE || tenure_marker_is_idle())
        return 0;
    bool is_behind =
        state.stage == MARKING_CARDS || old_growth() > state.allowance / 100 * PACE_PERCENT;
    /* Pauses cost more while marking is open, so it should not wait for a free processor. */
    if (!is_behind && !(state.is_crowded && tenure_marker_is_stalled()))
        return 0;
    state.delayed_ns += state.pause_goal_ns / DELAY_SHARE;
    return state.pause_goal_ns / DELAY_SHARE;
}

/* The pauses that end marking have work of their own, so they should not also have a full window.
 */
static bool marking_wants_pause(void)
{
    size_t least = tenure_window_size() / (state.stage == MARKING_OBJECTS ? 2 : 64);
    return state.allocated >= least && (state.stage == MARKING_DONE || tenure_marker_is_idle());
}

static size_t old_size(void)
{
    return tenure_heap.major.extent.used_bytes + tenure_heap.large.extent.used_bytes;
}

static bool has_many_new_finalizers(void)
{
    return state.pause_goal_ns &&
           tenure_finalizers_added() >= max_size(tenure_window_size() / WINDOW_PER_FINALIZER,
                                                 old_size() / OLD_PER_FINALIZER);
}

bool tenure_policy_is_due(size_t size, bool young)
{
    if (has_many_new_finalizers())
        return true;
    bool marking = tenure_marking_is_open();
    if (marking && state.pause_goal_ns && marking_wants_pause())
        return true;
    /* If pins leave little room, collecting again at once would not help: allocation degrades. */
    bool is_worthwhile = state.allocated >= tenure_window_size() / 4;
    if ((!young || state.has_pretenured) && !marking && has_outgrown(0))
        return is_worthwhile;
    if (state.has_pretenured && state.allocated >= tenure_window_usual())
        return true;
    if (young)
        return is_worthwhile && !tenure_nursery_has_room(size);
    return state.allocated_old && state.allocated_old + size > nursery_size();
}

static size_t sleeping_weight(void)
{
    return tenure_nursery_dormant_count() * DORMANT_WEIGHT +
           tenure_sleepers_count() * SLEEPER_WEIGHT;
}

static bool should_start_marking(void)
{
    bool holds_memory = old_size() || state.for_blocks.recent + state.for_large.recent > MIB;
    return has_outgrown(tenure_window_expected_tenured(allocated_young())) ||
           (holds_memory && state.allocated_since_marking / TURNOVER >
                                max_size(old_size(), nursery_size()) + sleeping_weight());
}

tenure_collection tenure_policy_choose(void)
{
    state.marker_was_idle = tenure_marker_is_idle();
    if (!tenure_marking_is_open())
        return should_start_marking() ? TENURE_START_MARKING : TENURE_MINOR;
    bool done = state.pause_goal_ns ? state.stage == MARKING_DONE : state.marker_was_idle;
    return done || old_growth() / OVERSHOOT > state.allowance ? TENURE_FINISH_MARKING
                                                              : TENURE_MINOR;
}

void tenure_policy_advance_marking(void)
{
    uint64_t goal_ns = state.pause_goal_ns;
    if (!goal_ns || !(state.marker_was_idle || tenure_marker_is_idle()))
        return;
    /* Much work is better left to the marker, so the tries start short. */
    uint64_t budget_ns = state.catch_up_ns;
    state.catch_up_ns = min_size(budget_ns * 2, goal_ns / CATCH_UP_SHARE);
    bool is_longest = budget_ns == state.catch_up_ns;
    if (!tenure_marking_catch_up(budget_ns, is_longest))
        state.stage = MARKING_OBJECTS;
    else if (tenure_marking_cards_left() >
             max_size(goal_ns / FINAL_NS_PER_CARD, MAX_CATCH_UP_CARDS))
        state.stage = MARKING_CARDS;
    else
        state.stage = MARKING_DONE;
}

size_t tenure_policy_marking_began(void)
{
    size_t growth = old_growth();
    state.claimed_at_marking = old_claimed();
    state.allocated_since_marking = 0;
    state.stage = MARKING_OBJECTS;
    state.catch_up_ns = state.pause_goal_ns / FIRST_TRY_SHARE;
    return growth;
}

/* A space is expected to need about what it took in the last round, or in a busier recent one. */
static size_t spare_for(size_t claimed, struct demand *demand)
{
    size_t latest = claimed - min_size(claimed, demand->claimed);
    *demand = (struct demand){claimed, max_size(latest, demand->recent / 4 * 3)};
    return min_size(demand->recent + demand->recent / 2, 3 * state.allowance);
}

/* Memory is spent only where it buys time. */
static void adapt_stretch(void)
{
    uint64_t now_ns = tenure_now_ns();
    if (state.delayed_ns > (now_ns - state.round_began_ns) / DELAYED_SHARE)
        state.stretch_percent =
            min_size(state.stretch_percent + STRETCH_STEP_PERCENT, MOST_STRETCH_PERCENT);
    else
        state.stretch_percent -= min_size(state.stretch_percent, STRETCH_STEP_PERCENT / 2);
    state.round_began_ns = now_ns;
    state.delayed_ns = 0;
}

struct spare tenure_policy_marking_ended(struct live_bytes found)
{
    /* What arrived during marking is not known to be live, and counts against the allowance. */
    size_t live = found.all - min_size(found.all, old_growth());
    size_t percent = GROWTH_PERCENT + SCANNED_PERCENT * found.with_references / (found.all + 1);
    size_t least = state.pause_goal_ns ? MIN_ALLOWANCE : max_size(nursery_size(), 4 * MIB);
    size_t wanted = max_size(live / 100 * percent + sleeping_weight() / TURNOVER, least);
    adapt_stretch();
    wanted += wanted / 100 * state.stretch_percent;
    /* Near the heap's limit, leave room for what is tenured while marking runs. */
    size_t limit = tenure_heap.max_heap_size - tenure_heap.nursery.committed_bytes;
    state.allowance = min_size(wanted, (limit - min_size(live, limit)) / 2);
    return (struct spare){
        .blocks = spare_for(tenure_major_allocator.claimed_bytes, &state.for_blocks),
        .large = spare_for(state.large_claimed, &state.for_large),
    };
}

static size_t threads_stopped(void)
{
    size_t count = 0;
    for (const struct tenure_mutator *mutator = tenure_heap.threads; mutator;
         mutator = mutator->next)
        count += __atomic_load_n(&mutator->state, __ATOMIC_RELAXED) == TENURE_THREAD_PARKED;
    return count;
}

void tenure_policy_pause_ended(struct pause_costs costs)
{
    state.is_crowded = threads_stopped() >= state.processors;
    tenure_window_resize(allocated_young(), costs);
    state.allocated = 0;
    state.allocated_old = 0;
    state.has_pretenured = false;
}
