#include "target-runtime/src/collect/collect.h"

#include "target-runtime/src/collect/cement.h"
#include "target-runtime/src/collect/marking.h"
#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/collect/policy.h"
#include "target-runtime/src/collect/steps.h"
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/mutator/tables.h"
#include "target-runtime/src/probes.h"
#include "target-runtime/src/records/hooks.h"
#include "target-runtime/src/records/records.h"
#include "target-runtime/src/spaces/nursery.h"
#include "target-runtime/src/spaces/pretenuring.h"
#include "target-runtime/src/spaces/quarantine.h"

static bool verifying;
static bool evacuating;          /* the major collection in progress has chosen blocks to empty */
static struct pause_costs costs; /* of the last collection */

bool tenure_collect_init(bool verify)
{
    verifying = verify;
    tenure_weak_init();
    return !verify || tenure_verify_init();
}

static void begin_marking(bool concurrent, bool automatic)
{
    bool restarting = tenure_marking_is_open();
    if (restarting) {
        tenure_marking_abandon();
        tenure_large_discard_marks();
    }
    tenure_major_begin_marking(restarting);
    size_t growth = tenure_policy_marking_began();
    tenure_cement_recount();
    evacuating =
        tenure_heap.evacuation && tenure_evacuation_plan(concurrent, automatic ? growth : 0);
    if (concurrent)
        tenure_marking_open(evacuating, tenure_tracer_strips_scanned());
    else
        tenure_cards_consume(restarting, NULL);
}

/* Empty blocks go back to the system, except those that the next round is about to refill. */
static void end_marking(bool keep_spare)
{
    struct live_bytes live = {0};
    tenure_large_sweep(&live);
    tenure_major_end_marking(&live);
    struct spare spare = tenure_policy_marking_ended(live);
    tenure_major_trim(keep_spare ? spare.blocks : 0);
    tenure_large_trim(keep_spare ? spare.large : 0);
    tenure_nursery_trim(nursery_size());
}

static enum trace_mode prepare(tenure_collection kind, bool automatic)
{
    switch (kind) {
    case TENURE_MINOR:
        return tenure_marking_is_open() ? TRACE_SHADING : TRACE_MINOR;
    case TENURE_START_MARKING:
        begin_marking(true, automatic);
        return TRACE_SHADING;
    case TENURE_FINISH_MARKING:
        evacuating = tenure_marking_close();
        tenure_heap.stats.concurrent_collections++;
        return TRACE_MAJOR;
    default:
        begin_marking(false, automatic);
        return TRACE_MAJOR;
    }
}

/* Returns whether all that was due to be tenured found room. */
static bool trace(enum trace_mode mode, bool automatic)
{
    uint64_t start = tenure_now_ns();
    tenure_tracer_begin(mode, evacuating && mode != TRACE_MINOR);
    uint64_t pinning_ns = tenure_pin_all(mode);
    tenure_update_precise_roots(tenure_tracer_root, mode == TRACE_MINOR);
    costs.roots_ns = tenure_now_ns() - start - pinning_ns;
    tenure_tracer_cards();
    if (mode == TRACE_SHADING && automatic)
        tenure_tracer_drain_beside_marker(tenure_window_marker_time());
    tenure_weak_drain();
    tenure_update_handles(TENURE_WEAK, tenure_tracer_survivor, mode != TRACE_MAJOR);
    tenure_weak_update_slots();
    tenure_finalizers_collect(mode == TRACE_MAJOR);
    tenure_weak_update_ephemerons();
    costs.copying_ns = tenure_now_ns() - start - costs.roots_ns;
    tenure_follow_traced(mode == TRACE_MAJOR);
    tenure_cement_end(mode == TRACE_MAJOR);
    return tenure_tracer_end();
}

static bool run_collection(tenure_collection kind, bool automatic)
{
    bool major = kind == TENURE_MAJOR || kind == TENURE_FINISH_MARKING;
    tenure_heap.collection++;
    tenure_heap.generation = major;
    if (major)
        tenure_heap.stats.major_collections++;
    else
        tenure_heap.stats.minor_collections++;
    PROBE(collection__begin, (uint64_t)tenure_heap.collection, (int)major);

    tenure_quarantine_check();
    tenure_pretenuring_stop(tenure_marking_is_open());
    tenure_nursery_begin();
    tenure_large_sort();
    if (verifying)
        tenure_verify_heap("before");
    bool had_room = trace(prepare(kind, automatic), automatic);
    tenure_nursery_sweep();
    if (tenure_quarantine) /* The nursery then moves on through a large range. */
        tenure_hashes_trim();
    if (major)
        end_marking(automatic);
    if (verifying)
        tenure_verify_heap("after");
    PROBE(collection__end, (uint64_t)tenure_heap.collection, (int)major);
    return had_room;
}

static tenure_collection possible_kind(tenure_collection kind)
{
    if (kind == TENURE_START_MARKING && tenure_marking_is_open())
        return TENURE_MINOR;
    if (kind == TENURE_START_MARKING && !(tenure_heap.concurrent && tenure_marker_available()))
        return TENURE_MAJOR;
    if (kind == TENURE_FINISH_MARKING && !tenure_marking_is_open())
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
    uint64_t suspend_ns = tenure_now_ns() - start;
    PUBLISH(tenure_heap.phase, TENURE_PHASE_PAUSE);
    tenure_collection kind = possible_kind(request ? *request : tenure_policy_choose());
    if (!run_collection(kind, !request) && !request && kind != TENURE_MAJOR)
        run_collection(TENURE_MAJOR, false);
    costs.roots_ns += suspend_ns;
    if (!request && tenure_marking_is_open())
        tenure_policy_advance_marking();
    tenure_policy_pause_ended(request || tenure_heap.generation ? (struct pause_costs){0} : costs);
    tenure_marking_update_barrier();
    count_pause(tenure_now_ns() - start);
    PUBLISH(tenure_heap.phase, tenure_marking_is_open() ? TENURE_PHASE_MARKING : TENURE_PHASE_IDLE);
    tenure_marker_resume(!request || kind == TENURE_START_MARKING);
    tenure_resume_world(mutator);
    tenure_pause_ended(tenure_heap.collection, tenure_heap.generation,
                       tenure_heap.stats.last_pause_ns, suspend_ns, committed_bytes());
    return true;
}

void tenure_collect_if_due(struct tenure_mutator *mutator, size_t size, bool young)
{
    uint64_t delay_ns = tenure_policy_delay();
    if (delay_ns) {
        tenure_unlock();
        tenure_marker_await_briefly(delay_ns);
        tenure_lock();
    }
    while (tenure_policy_is_due(size, young) && !pause_and_collect(mutator, NULL))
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

SAFEPOINT_ENTRY(tenure_collect);
CALLED_FROM_ENTRY static void tenure_collect_from(tenure_thread *thread, tenure_collection kind,
                                                  uintptr_t third, const struct caller *caller)
{
    (void)third;
    collect_on_request(tenure_enter(thread, caller),
                       (unsigned)kind <= TENURE_FINISH_MARKING ? kind : TENURE_MAJOR);
    tenure_unlock();
}
