#include "target-runtime/src/collect/tracer.h"

#include "target-runtime/src/collect/marking.h"
#include "target-runtime/src/collect/move.h"
#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/collect/tracing.h"

/* Items. Any batch of cards fits in half of this, so even a stack that cannot grow makes progress.
 */
#define MIN_STACK 32768

static struct tracer tracers[MAX_WORKERS];
static struct tracer *const leader = &tracers[0];
static bool has_spare_processor;
static bool marker_is_running; /* during this minor collection */
static uint64_t marker_deadline;
static size_t strips_scanned;
static void (*shared_task)(uintptr_t item); /* while the items on the stacks are not tracing */

static work_stack *stack_of(size_t member)
{
    return TABLE_RESERVE(tracers[member].work, MIN_STACK) ? &tracers[member].work : NULL;
}

static void do_some(size_t member, bool shared)
{
    struct tracer *tracer = &tracers[member];
    tracer->shared = shared;
    if (shared_task)
        shared_task(tracer->work.items[--tracer->work.count]);
    else
        tenure_drain_some(tracer);
}

static void let_marker_run(bool runs)
{
    if (!runs)
        tenure_marker_suspend();
    marker_is_running = runs;
    if (runs)
        tenure_marker_resume(true);
}

/* A processor does more good marking than helping with a short pause, but not with a long one. */
static bool wants_help(void)
{
    if (marker_is_running && (tenure_marker_is_idle() || tenure_now_ns() > marker_deadline))
        let_marker_run(false);
    return !marker_is_running;
}

bool tenure_tracer_init(size_t threads)
{
    static const struct workers_job job = {stack_of, do_some, wants_help};
    tenure_tracing = (struct tracing){
        .old_start = tenure_inline_state.old_start,
        .unusual = tenure_heap.records.promotions_enabled ? UINT64_MAX : HASH_TAKEN,
        .recording = tenure_heap.records.promotions_enabled,
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
    };
    has_spare_processor = tenure_processor_count() > 1;
    memset(tracers, 0, sizeof tracers);
    /* The record of promotions lists copies in the order of one thread. */
    tenure_workers_init(&job, tenure_tracing.recording ? 1 : threads);
    return stack_of(0);
}

void tenure_tracer_begin(enum trace_mode mode, bool evacuating)
{
    strips_scanned = 0;
    tenure_tracing.mode = mode;
    tenure_tracing.evacuating = evacuating;
    tenure_tracing.settled = settled_bit();
    tenure_tracing.major_is_full = false;
    for (size_t i = 0; i < MAX_WORKERS; i++)
        tracers[i].tenuring_header = (tenure_heap.nursery.tenuring_age - 1) * ONE_YEAR;
}

void tenure_tracer_keep_young(void)
{
    for (size_t i = 0; i < MAX_WORKERS; i++)
        if (tracers[i].tenuring_header)
            tracers[i].tenuring_header = TENURE_MAX_AGE * ONE_YEAR;
}

/* Afterwards the blocks can be walked. */
static void close_cursors(void)
{
    for (struct tracer *tracer = tracers; tracer < tracers + MAX_WORKERS; tracer++) {
        for (size_t i = 0; tracer->bytes_tenured && i < BINS; i++)
            if (tracer->cursors[i].block || tracer->cursors[i].filled)
                tenure_major_close(&tracer->cursors[i], tenure_tracing.mode == TRACE_SHADING);
        tenure_heap.stats.bytes_tenured += tracer->bytes_tenured;
        tracer->bytes_tenured = 0;
    }
}

static void close_plabs(void)
{
    for (size_t i = 0; i < MAX_WORKERS; i++)
        tenure_nursery_close_plab(&tracers[i].plab);
}

bool tenure_tracer_end(void)
{
    close_plabs();
    for (struct tracer *tracer = tracers; tracer < tracers + MAX_WORKERS; tracer++) {
        TABLE_EACH(shading, tracer->shadings)
            tenure_marking_shade(shading->object, shading->slot);
        tracer->shadings.count = 0;
    }
    return !tenure_tracing.major_is_full;
}

static void work_together(void)
{
    tenure_workers_run();
    leader->shared = false;
    if (marker_is_running)
        let_marker_run(false);
    close_cursors();
}

/* If the stack cannot grow, the cards so far are scanned to make room for the rest. */
static void queue_cards(struct strip_set set, struct strip_set unmarked)
{
    if (tenure_tracing.mode == TRACE_MAJOR)
        set.members |= unmarked.members;
    else if (tenure_tracing.mode == TRACE_SHADING && unmarked.members)
        tenure_marking_remember(unmarked);
    if (!set.members)
        return;
    strips_scanned += strip_count(set);
    bool has_room = TABLE_RESERVE(leader->work, leader->work.count + MIN_STACK / 2);
    push_item(leader, strip_set_item(set));
    if (!has_room)
        work_together();
}

void tenure_tracer_cards(void)
{
    size_t before = leader->work.count;
    /* Pins ascend, so what was made first is copied first. */
    reverse_from(&leader->work, 0);
    tenure_cards_consume(tenure_tracing.mode != TRACE_MINOR, queue_cards);
    /* The processor prefetches best upwards. */
    reverse_from(&leader->work, min_size(before, leader->work.count));
}

size_t tenure_tracer_strips_scanned(void)
{
    return strips_scanned;
}

static void scan_again(void *unused, char *object)
{
    (void)unused;
    push_work(leader, object, WORK_OBJECT);
    work_together();
}

/* What did not fit on a stack is in the nursery or on a dirty card, and scanning is repeatable. */
static void recover_from_overflow(void)
{
    while (tenure_tracing.overflowed) {
        tenure_tracing.overflowed = false;
        close_plabs();
        tenure_nursery_each_kept(scan_again, NULL);
        tenure_tracer_cards();
        work_together();
    }
}

void tenure_tracer_drain_beside_marker(uint64_t marker_ns)
{
    if (!has_spare_processor)
        return;
    marker_deadline = tenure_now_ns() + marker_ns;
    let_marker_run(true);
    work_together();
}

void tenure_tracer_drain(void)
{
    work_together();
    recover_from_overflow();
}

void tenure_tracer_share(void (*task)(uintptr_t item), size_t count)
{
    shared_task = task;
    for (size_t done = 0; done < count;) {
        size_t batch = min_size(count - done, leader->work.capacity);
        for (done += batch; leader->work.count < batch; leader->work.count++)
            leader->work.items[leader->work.count] = done - 1 - leader->work.count;
        work_together();
    }
    shared_task = NULL;
}

void tenure_tracer_drain_watching(void (*watch)(char *object))
{
    while (leader->work.count)
        tenure_drain_one(leader, watch);
}

group_list *tenure_tracer_deferred(size_t member, tenure_type type)
{
    return &tracers[member].deferred[type - TENURE_WEAK_REFERENCE];
}

void tenure_tracer_pin(char *object)
{
    if (is_young(object)) {
        tenure_keep_in_place(leader, object, header_of(object));
        return;
    }
    if (!is_large(object)) {
        struct tenure_block *block = block_of(object);
        block->has_pinned = true;
        if (block->evacuation == TENURE_EVACUATION_PLANNED)
            block->evacuation = TENURE_EVACUATION_STOPPED;
    }
    mark(leader, object);
}

void tenure_tracer_scan(char *object)
{
    if (descriptor_of(object)->has_references)
        push_work(leader, object, WORK_OBJECT);
}

void *tenure_tracer_root(void *object)
{
    if (!in_heap(object))
        return object;
    if (is_young(object)) {
        const struct tenure_descriptor *descriptor = NULL;
        char *copy = promote(leader, object, tenure_tracing.mode, &descriptor);
        if (descriptor && descriptor->has_references)
            push_work(leader, copy, WORK_OBJECT);
        return copy;
    }
    if (tenure_tracing.mode == TRACE_MAJOR)
        return mark(leader, object);
    if (tenure_tracing.mode == TRACE_SHADING)
        tenure_marking_shade(object, NULL);
    return object;
}

void *tenure_tracer_survivor(void *object)
{
    return in_heap(object) ? survivor_of(object) : object;
}
