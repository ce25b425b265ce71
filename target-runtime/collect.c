#include "target-runtime/collect.h"

#include "target-runtime/evacuation.h"
#include "target-runtime/finalizers.h"
#include "target-runtime/marker.h"
#include "target-runtime/nursery.h"
#include "target-runtime/pin.h"
#include "target-runtime/probes.h"
#include "target-runtime/records.h"
#include "target-runtime/roots.h"
#include "target-runtime/verify.h"

/* Between major collections the old generation grows by this share of what is live in it. */
#define GROWTH_PERCENT 60
/* At this multiple of that allowance, waiting for the marker costs more than a longer pause. */
#define OVERSHOOT 4

static struct collect_state {
    bool verify;
    size_t allocated;          /* since the last collection, in any space */
    size_t allocated_old;      /* the part of it outside the nursery */
    size_t large_claimed;      /* ever */
    size_t claimed_at_marking; /* the value of old_claimed() when marking last began */
    size_t allowance;
} state;

static size_t nursery_size(void)
{
    return tenure_heap.nursery.end - tenure_heap.nursery.start;
}

static size_t old_claimed(void)
{
    return tenure_major_allocator.claimed_bytes + state.large_claimed;
}

static size_t old_growth(void)
{
    return old_claimed() - min_size(old_claimed(), state.claimed_at_marking);
}

/* Near the heap's limit, leaves room for what is tenured while marking runs. */
static void set_allowance(size_t live)
{
    size_t limit = tenure_heap.max_heap_size - nursery_size();
    size_t wanted = max_size(live / 100 * GROWTH_PERCENT, max_size(nursery_size(), 4 * MIB));
    state.allowance = min_size(wanted, (limit - min_size(live, limit)) / 2);
}

void tenure_collect_init(bool verify)
{
    state = (struct collect_state){.verify = verify};
    set_allowance(0);
}

void tenure_note_allocation(size_t size, tenure_space space)
{
    state.allocated += size;
    if (space != TENURE_SPACE_NURSERY)
        state.allocated_old += size;
    if (space == TENURE_SPACE_LARGE)
        state.large_claimed += size;
    /* Marking needs every block swept. Get there within half a nursery, and outside any pause. */
    if (old_growth() > state.allowance)
        tenure_major_sweep_some(1 + tenure_heap.major.blocks.count * min_size(size, GIB) /
                                        (nursery_size() / 2));
}

static void begin_marking(bool concurrent)
{
    bool restarting = tenure_marker_is_open();
    if (restarting) {
        tenure_marker_abandon();
        tenure_large_discard_marks();
    }
    tenure_major_begin_marking(restarting);
    state.claimed_at_marking = old_claimed();
    bool evacuating = tenure_heap.evacuation && tenure_evacuation_plan(concurrent);
    if (concurrent)
        tenure_marker_open(evacuating);
    else
        tenure_cards_clear();
}

/* Empty blocks go back to the system, except those that the next round is about to refill. */
static void end_marking(bool keep_spare)
{
    tenure_large_sweep();
    size_t large = tenure_heap.large.extent.used_bytes;
    size_t live = tenure_major_end_marking() + large;
    /* What arrived during marking is not known to be live, and counts against the allowance. */
    set_allowance(live - min_size(live, old_growth()));
    size_t spare = keep_spare ? state.allowance : 0;
    tenure_major_trim(spare);
    tenure_large_trim(spare);
}

static enum trace_mode prepare(tenure_collection kind)
{
    switch (kind) {
    case TENURE_MINOR:
        return tenure_marker_is_open() ? TRACE_SHADING : TRACE_MINOR;
    case TENURE_START_MARKING:
        begin_marking(true);
        return TRACE_SHADING;
    case TENURE_FINISH_MARKING:
        tenure_marker_close();
        tenure_heap.stats.concurrent_collections++;
        return TRACE_MAJOR;
    default:
        begin_marking(false);
        return TRACE_MAJOR;
    }
}

/* Returns whether all that was due to be tenured found room. */
static bool trace(enum trace_mode mode)
{
    tenure_tracer_begin(mode);
    tenure_pin_all(mode);
    tenure_update_precise_roots(tenure_tracer_root);
    tenure_tracer_cards();
    tenure_tracer_drain();
    tenure_update_handles(TENURE_WEAK, tenure_tracer_survivor);
    tenure_finalizers_collect(mode == TRACE_MAJOR);
    tenure_follow_traced(mode == TRACE_MAJOR);
    return tenure_tracer_end();
}

static bool run_collection(tenure_collection kind, bool keep_spare)
{
    bool major = kind == TENURE_MAJOR || kind == TENURE_FINISH_MARKING;
    tenure_heap.collection++;
    tenure_heap.generation = major;
    if (major)
        tenure_heap.stats.major_collections++;
    else
        tenure_heap.stats.minor_collections++;
    PROBE(collection__begin, (uint64_t)tenure_heap.collection, (int)major);

    tenure_nursery_begin();
    tenure_large_sort();
    if (state.verify)
        tenure_verify_heap("before");
    bool had_room = trace(prepare(kind));
    tenure_nursery_sweep();
    if (major)
        end_marking(keep_spare);
    state.allocated = 0;
    state.allocated_old = 0;
    if (state.verify)
        tenure_verify_heap("after");
    PROBE(collection__end, (uint64_t)tenure_heap.collection, (int)major);
    return had_room;
}

static tenure_collection kind_due(void)
{
    bool overshot = old_growth() / OVERSHOOT > state.allowance;
    if (tenure_marker_is_open())
        return tenure_marker_is_idle() || overshot ? TENURE_FINISH_MARKING : TENURE_MINOR;
    if (old_growth() <= state.allowance)
        return TENURE_MINOR;
    return tenure_major_is_swept() || overshot ? TENURE_START_MARKING : TENURE_MINOR;
}

static tenure_collection possible_kind(tenure_collection kind)
{
    if (kind == TENURE_START_MARKING && tenure_marker_is_open())
        return TENURE_MINOR;
    if (kind == TENURE_START_MARKING && !(tenure_heap.concurrent && tenure_marker_available()))
        return TENURE_MAJOR;
    if (kind == TENURE_FINISH_MARKING && !tenure_marker_is_open())
        return TENURE_MAJOR;
    return kind;
}

static void count_pause(uint64_t duration)
{
    tenure_heap.stats.last_pause_ns = duration;
    tenure_heap.stats.total_pause_ns += duration;
    if (duration > tenure_heap.stats.longest_pause_ns)
        tenure_heap.stats.longest_pause_ns = duration;
}

/* With no `request`, runs whichever kind is due. False if another thread collected instead. */
static bool pause_and_collect(struct tenure_mutator *mutator, const tenure_collection *request)
{
    uint64_t start = tenure_now_ns();
    if (!tenure_stop_world(mutator))
        return false;
    tenure_marker_suspend();
    PUBLISH(tenure_heap.phase, TENURE_PHASE_PAUSE);
    tenure_collection kind = possible_kind(request ? *request : kind_due());
    if (!run_collection(kind, !request) && !request && kind != TENURE_MAJOR)
        run_collection(TENURE_MAJOR, false);
    count_pause(tenure_now_ns() - start);
    PUBLISH(tenure_heap.phase, tenure_marker_is_open() ? TENURE_PHASE_MARKING : TENURE_PHASE_IDLE);
    tenure_marker_resume(!request || kind == TENURE_START_MARKING);
    tenure_resume_world(mutator);
    return true;
}

/* If pins leave little room, collecting again at once would not help: allocation degrades. */
static bool is_due(size_t size, bool young)
{
    if (young)
        return state.allocated >= nursery_size() / 4 && !tenure_nursery_has_room(size);
    return state.allocated_old && state.allocated_old + size > nursery_size();
}

void tenure_collect_if_due(struct tenure_mutator *mutator, size_t size, bool in_nursery)
{
    while (is_due(size, in_nursery) && !pause_and_collect(mutator, NULL))
        continue;
}

static void collect_on_request(struct tenure_mutator *mutator, tenure_collection kind)
{
    while (!pause_and_collect(mutator, &kind))
        continue;
}

void tenure_collect_fully(struct tenure_mutator *mutator)
{
    collect_on_request(mutator, TENURE_MAJOR);
}

SAFEPOINT_ENTRY(tenure_collect, "$0");
CALLED_FROM_ENTRY static void tenure_collect_from(tenure_thread *thread, tenure_collection kind,
                                                  uintptr_t third, const struct caller *caller)
{
    (void)third;
    collect_on_request(tenure_enter(thread, caller),
                       (unsigned)kind <= TENURE_FINISH_MARKING ? kind : TENURE_MAJOR);
    tenure_unlock();
}
