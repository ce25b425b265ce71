// All that happens while the target waits.
#include "inspector/analysis/capture/activity.h"
#include "inspector/analysis/capture/outside.h"
#include "inspector/analysis/capture/prefetch.h"
#include "inspector/analysis/roots/pins.h"
#include "inspector/analysis/spaces/cards.h"
#include "inspector/analysis/spaces/residency.h"

#include "support/clock.h"

#include <unistd.h>

enum {
    RETRY_BUDGET_MS = 10000,
    FIRST_RETRY_MICROSECONDS = 200,
    LONGEST_RETRY_MICROSECONDS = 50000,
};

static void resume(struct inspection *inspection)
{
    struct target *target = inspection->heap->decoder->target;
    target_resume(target);
    inspection->pause_ms += target_held_milliseconds(target);
}

// On success the target is held.
static bool stop_when_walkable(struct inspection *inspection, const struct prefetch *prefetch,
                               enum stop_quality *quality, struct error *error)
{
    struct decoder *decoder = inspection->heap->decoder;
    double deadline = clock_milliseconds() + RETRY_BUDGET_MS;
    for (useconds_t wait = FIRST_RETRY_MICROSECONDS;;
         wait = min_u64(wait + wait / 2, LONGEST_RETRY_MICROSECONDS)) {
        if (!target_pause(decoder->target, error))
            return false;
        inspection->stops++;
        reader_reload(decoder->reader, &prefetch->pages);
        *quality = decoder->operations->classify_stop(decoder);
        if (*quality == STOP_EXACT || !target_can_run(decoder->target) ||
            clock_milliseconds() > deadline)
            return true;
        resume(inspection);
        if (!progress_advance(0, error))
            return false;
        progress_begin("waiting for a collection to end", 0);
        usleep(wait);
    }
}

static void note_quality(struct inspection *inspection, enum stop_quality quality)
{
    struct heap *heap = inspection->heap;
    struct target *target = heap->decoder->target;
    inspection->quality = quality;
    inspection->is_exact = quality == STOP_EXACT;
    inspection->is_approximate = quality == STOP_NOT_MADE;
    if (target_damage(target))
        heap_add_gap(heap, "%s", target_damage(target));
    if (inspection->is_approximate)
        heap_add_gap(heap, "the answer is approximate: the target ran on while it was read");
    else if (quality == STOP_IN_COLLECTION)
        heap_add_gap(heap,
                     "a collection is in progress, so objects may be missing or counted twice");
    else if (quality == STOP_IN_ALLOCATOR)
        heap_add_gap(heap, "a thread is inside the allocator, so the newest objects may be wrong");
}

static void note_unknown_registers(struct heap *heap)
{
    VECTOR_EACH(thread, target_threads(heap->decoder->target))
        if (thread->lacks_some_registers)
            heap_add_gap(heap, "thread %d is stuck in the kernel, so its registers are unknown",
                         (int)thread->tid);
}

static void touch_named_objects(struct heap_bytes *heap_bytes, const struct plan *plan)
{
    if (plan->copies_nursery || (plan->parts & PART_LAST_PINS))
        heap_bytes_nursery(heap_bytes);
    if (plan->parts & (PART_PINNING_ROOTS | PART_ROOTS | PART_FINALIZERS))
        roots_prepare(heap_bytes);
    if (plan->parts & PART_CARDS)
        cards_prepare(heap_bytes);
    if (plan->parts & PART_LAST_PINS)
        pins_prepare_queue(heap_bytes, &heap_bytes->heap->last_pins);
}

static bool read_heap(struct inspection *inspection, const struct plan *plan,
                      struct prefetch *prefetch, struct error *error)
{
    struct heap *heap = inspection->heap;
    struct decoder *decoder = heap->decoder;
    heap->parts = plan->parts;
    if (!decoder->operations->read_spaces(decoder, heap, error))
        return false;
    prefetch_check_types(prefetch, heap);
    decoder->operations->read_parts(decoder, heap);
    struct heap_bytes *heap_bytes = inspection->heap_bytes =
        prefetch_create_heap_bytes(prefetch, heap);
    heap_bytes->is_read_once = plan->extent < EXTENT_GRAPH;
    // A core's graph needs no pass before it; a process is copied as it is counted.
    if (plan->extent != EXTENT_LITTLE && (inspection->is_live || plan->extent != EXTENT_GRAPH)) {
        inspection->census = census_take(heap_bytes, large_loading_for(plan->extent), error);
        if (!inspection->census)
            return false;
    }
    if (inspection->is_live && plan->extent < EXTENT_GRAPH)
        touch_named_objects(heap_bytes, plan);
    if (inspection->is_live && (plan->parts & PART_NATIVE) &&
        !native_read_blocks(heap_bytes, &inspection->malloc_heap, error))
        return false;
    return !plan->prepare || plan->prepare(heap_bytes, plan->context, error);
}

// Asks now all that will be asked about types.
static void learn_types(struct inspection *inspection, const struct plan *plan,
                        enum type_lifetime lifetime)
{
    struct heap *heap = inspection->heap;
    if (lifetime != TYPES_STAY && !inspection->census && inspection->heap_bytes->nursery) {
        struct walk *walk = walk_create(inspection->heap_bytes);
        walk_enter(walk, SPACE_NURSERY, 0);
        for (struct object object; walk_next(walk, &object);)
            continue;
        walk_destroy(walk);
    }
    heap_name_types(heap);
    heap_name_parts(heap);
    if ((inspection->is_live && plan->extent >= EXTENT_GRAPH) ||
        (lifetime != TYPES_STAY && plan->prepare))
        for (size_t i = 0; i < heap->types.count; i++)
            heap_describe_type(heap, heap->types.items[i]);
}

// Done at once, since the process may be about to exit.
static void learn_types_after_resume(struct inspection *inspection, const struct plan *plan,
                                     enum type_lifetime lifetime)
{
    struct heap *heap = inspection->heap;
    struct heap_bytes *heap_bytes = inspection->heap_bytes;
    size_t gaps_before = heap->gaps.count, damage_before = heap_bytes->damage.count;
    learn_types(inspection, plan, lifetime);
    if (lifetime == TYPES_STAY || !heap->decoder->operations->has_freed_types(heap->decoder))
        return;
    // What looked like damage was freed memory.
    while (heap->gaps.count > gaps_before)
        free((char *)heap->gaps.items[--heap->gaps.count]);
    heap_bytes->damage.count = damage_before;
    heap_add_gap(heap, "classes were unloaded just after the pause, so some names may be wrong; "
                       "asking again will put that right");
}

static enum type_lifetime classify_types(const struct inspection *inspection)
{
    struct decoder *decoder = inspection->heap->decoder;
    return inspection->is_live && decoder->operations->classify_types
               ? decoder->operations->classify_types(decoder)
               : TYPES_STAY;
}

// A snapshot names no process of its own, and brings that of its source along.
static void note_provenance(struct heap *heap)
{
    const struct target *target = heap->decoder->target;
    const char *words = target_command_line(target);
    if (!target_pid(target))
        return;
    size_t length = words ? strlen(words) : 0;
    while (length && words[length - 1] == ' ')
        length--;
    struct timespec time = target_time(target);
    heap->provenance = (struct provenance){
        target_pid(target), length ? text_name(&heap->arena, words, length, 1) : NULL, time.tv_sec,
        time.tv_nsec / 1000000};
}

// The table may be long, so it is read on both sides of the pause and not in it.
static void list_descriptors(struct heap *heap)
{
    struct target *target = heap->decoder->target;
    if (!target_is_live(target)) {
        if (!heap->decoder->is_snapshot)
            heap_set_lack(heap, PART_DESCRIPTORS, LACK_IN_CORE);
        return;
    }
    int failure = descriptors_list(target, &heap->arena, &heap->descriptors);
    if (failure)
        heap_add_gap(heap, "the table of descriptors cannot be read: %s", strerror(failure));
}

static void complete_descriptors(struct heap *heap)
{
    descriptors_complete(heap->decoder->target, &heap->arena, &heap->descriptors);
    quotas_read(heap->decoder->target, &heap->descriptors, &heap->quotas);
}

static bool capture(struct inspection *inspection, const struct plan *plan,
                    struct prefetch *prefetch, struct error *error)
{
    struct decoder *decoder = inspection->heap->decoder;
    enum stop_quality quality = STOP_NOT_MADE;
    reader_forget(decoder->reader);
    if (plan->parts & PART_DESCRIPTORS)
        list_descriptors(inspection->heap);
    if (inspection->is_approximate ? !target_list_running_threads(decoder->target, error)
                                   : !stop_when_walkable(inspection, prefetch, &quality, error))
        return false;
    note_quality(inspection, quality);
    note_provenance(inspection->heap);
    if ((plan->parts & PART_PINNING_ROOTS) && !inspection->is_approximate)
        note_unknown_registers(inspection->heap);
    inspection->heap->lines.is_deferred = true;
    bool succeeded = read_heap(inspection, plan, prefetch, error);
    // Names lengthen the pause, so it has them only if they may not outlast it.
    enum type_lifetime lifetime = classify_types(inspection);
    if (succeeded && lifetime == TYPES_COME_AND_GO)
        learn_types(inspection, plan, lifetime);
    if (!inspection->is_approximate)
        resume(inspection);
    if (!succeeded)
        return false;
    inspection->heap_bytes->target_has_resumed = inspection->is_live;
    if (lifetime != TYPES_COME_AND_GO)
        learn_types_after_resume(inspection, plan, lifetime);
    heap_locate_frames(inspection->heap);
    return true;
}

// Without checksums, a page of zeros looks like free memory until something refers to it.
static bool must_follow_references(const struct decoder *decoder, const struct plan *plan)
{
    if (target_is_live(decoder->target) || decoder->has_checksums)
        return false;
    return plan->distrusts_cores ||
           (decoder->is_snapshot && (plan->extent != EXTENT_LITTLE || plan->walks_by_name));
}

static struct inspection *take(struct decoder *decoder, const struct plan *plan,
                               struct error *error)
{
    struct inspection *inspection = memory_new(1, sizeof *inspection);
    inspection->heap = heap_create(decoder);
    inspection->is_live = target_is_live(decoder->target);
    inspection->is_approximate = inspection->is_live && plan->never_pauses;

    struct activity_watch watch = {0};
    if (inspection->is_live && (plan->parts & PART_ACTIVITY))
        watch = activity_begin(decoder, &inspection->heap->execution.activity);
    else if (!inspection->is_live && !decoder->is_snapshot)
        heap_set_lack(inspection->heap, PART_ACTIVITY, LACK_IN_CORE);
    struct prefetch prefetch = {0};
    bool is_prepared =
        !inspection->is_live || prefetch_read(&prefetch, plan, inspection->heap, error);
    if (is_prepared)
        activity_finish(decoder, &watch);
    bool is_captured = is_prepared && capture(inspection, plan, &prefetch, error);
    progress_end();
    prefetch_free(&prefetch);
    if (is_captured && inspection->is_live && (plan->parts & PART_WAITS))
        activity_apply(inspection->heap, &watch.threads);
    vector_free(&watch.threads);
    if (!is_captured) {
        inspection_destroy(inspection);
        return NULL;
    }
    if (inspection->is_live && (plan->parts & PART_AREAS))
        residency_measure(inspection->heap);
    if (inspection->is_live && (plan->parts & PART_DESCRIPTORS))
        complete_descriptors(inspection->heap);
    // At once, since it reads the process. If it is cancelled, it is done when it is needed.
    if (inspection->is_live && (plan->parts & PART_NATIVE))
        inspection_native(inspection, NULL);
    if (inspection->is_live && (plan->parts & PART_WAITS))
        outside_read(inspection->heap);
    if (target_lost_reads(decoder->target, NULL))
        heap_add_gap(inspection->heap, "the process has gone");
    return inspection;
}

struct inspection *inspection_take(struct decoder *decoder, const struct plan *plan,
                                   struct error *error)
{
    struct plan wider = *plan;
    if ((plan->parts & PART_NATIVE) && plan->least_malloc && target_is_live(decoder->target) &&
        malloc_has_less(decoder->target, plan->least_malloc))
        wider.parts &= ~PART_NATIVE;
    if (wider.parts & PART_NATIVE)
        wider.parts |= PART_AREAS | PART_STATICS;
    if (!must_follow_references(decoder, plan))
        return take(decoder, &wider, error);
    wider.parts |= PARTS_FOR_GRAPH;
    struct inspection *inspection = take(decoder, &wider, error);
    if (!inspection)
        return NULL;
    inspection->heap_bytes->is_read_once = false;
    if (inspection_graph(inspection, error))
        return inspection;
    inspection_destroy(inspection);
    return NULL;
}
