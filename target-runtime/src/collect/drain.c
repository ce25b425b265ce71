#include "target-runtime/src/collect/tracing.h"

#include "target-runtime/src/collect/gray.h"
#include "target-runtime/src/collect/scan.h"

enum {
    ITEMS_PER_TURN = 256
};

/* Returns the slot's object if that is now to be scanned, and sets `descriptor`. */
TENURE_INLINE char *update_slot(struct scanner scanner, void *slot, enum work_kind kind,
                                const struct tenure_descriptor **descriptor)
{
    tenure_value value = kind == WORK_VALUE ? load_value(slot) : 0;
    char *object = kind == WORK_VALUE ? (char *)(value & tenure_inline_state.address_mask)
                                      : load_reference(slot, scanner.compressed);
    /* A slot of a new copy can be queued twice, since a thread may find it through a card. */
    if (UNLIKELY(!is_young(object)))
        return NULL;
    if (!object) /* Only a slot that holds an object is queued. */
        __builtin_unreachable();
    char *copy = promote(scanner.tracer, object, scanner.mode, descriptor);
    if (kind == WORK_VALUE)
        store_value(slot, value_moved_to(value, copy));
    else
        store_reference(slot, copy, scanner.compressed);
    if (is_young(copy) && !is_young(slot) && (copy != object || tenure_cement_needs_card(object)))
        dirty_strip(slot);
    return copy;
}

/* As strips, so that threads can share it and the stack never holds all its slots. */
static void queue_large(struct tracer *tracer, char *object)
{
    const char *end = object + size_of(object);
    for (char *start = object; start < end; start += SET_SIZE)
        push_item(tracer, strip_set_item(strips_between(start, end)));
}

TENURE_INLINE void scan_queued(struct scanner scanner, char *object)
{
    if (scanner.mode == TRACE_MAJOR && UNLIKELY(is_large(object)))
        queue_large(scanner.tracer, object);
    else
        scan_object(scanner, object, descriptor_of(object));
}

/* A copy has just been written, so only marked objects gain from the prefetching window. */
TENURE_INLINE void drain_as(struct scanner scanner)
{
    work_stack *stack = &scanner.tracer->work;
    struct gray_window window = {0};
    for (size_t turn = 0; turn < ITEMS_PER_TURN; turn++) {
        char *object;
        const struct tenure_descriptor *descriptor = NULL;
        if (UNLIKELY(!stack->count)) {
            if (scanner.mode != TRACE_MAJOR || !(object = gray_take(&window)))
                break;
            scan_queued(scanner, object);
            continue;
        }
        uintptr_t item = stack->items[--stack->count];
        if (LIKELY((item & WORK_KIND_MASK) == WORK_REFERENCE)) {
            object = update_slot(scanner, (void *)item, WORK_REFERENCE, &descriptor);
        } else if ((item & WORK_KIND_MASK) == WORK_VALUE) {
            object = update_slot(scanner, (void *)(item - WORK_VALUE), WORK_VALUE, &descriptor);
        } else if ((item & WORK_KIND_MASK) == WORK_OBJECT) {
            object = (char *)(item - WORK_OBJECT);
            if (scanner.mode != TRACE_MAJOR || (object = gray_exchange(&window, object)))
                scan_queued(scanner, object);
        } else {
            stack->count++;
            tenure_scan_cards(scanner.tracer);
            turn += ITEMS_PER_TURN / 2;
        }
        if (descriptor)
            scan_object(scanner, object, descriptor);
    }
    for (char *object; scanner.mode == TRACE_MAJOR && (object = gray_take(&window));)
        push_work(scanner.tracer, object, WORK_OBJECT);
}

#define DEFINE_DRAIN(name, mode, compressed)                                                       \
    static void name(struct tracer *tracer)                                                        \
    {                                                                                              \
        drain_as((struct scanner){tracer, mode, compressed});                                      \
    }

DEFINE_DRAIN(drain_minor, TRACE_MINOR, false)
DEFINE_DRAIN(drain_shading, TRACE_SHADING, false)
DEFINE_DRAIN(drain_major, TRACE_MAJOR, false)
DEFINE_DRAIN(drain_minor_compressed, TRACE_MINOR, true)
DEFINE_DRAIN(drain_shading_compressed, TRACE_SHADING, true)
DEFINE_DRAIN(drain_major_compressed, TRACE_MAJOR, true)

void tenure_drain_some(struct tracer *tracer)
{
    static void (*const drains[][2])(struct tracer *) = {
        [TRACE_MINOR] = {drain_minor, drain_minor_compressed},
        [TRACE_SHADING] = {drain_shading, drain_shading_compressed},
        [TRACE_MAJOR] = {drain_major, drain_major_compressed},
    };
    drains[tenure_tracing.mode][tenure_heap.compressed](tracer);
}

void tenure_drain_one(struct tracer *tracer, void (*watch)(char *object))
{
    struct scanner scanner = {tracer, tenure_tracing.mode, tenure_heap.compressed};
    uintptr_t item = tracer->work.items[tracer->work.count - 1];
    enum work_kind kind = item & WORK_KIND_MASK;
    if (kind == WORK_STRIPS) {
        tenure_scan_cards(tracer);
        return;
    }
    tracer->work.count--;
    char *address = (char *)(item - kind);
    if (kind == WORK_OBJECT) {
        watch(address);
        scan_queued(scanner, address);
        return;
    }
    const struct tenure_descriptor *descriptor = NULL;
    char *copy = update_slot(scanner, address, kind, &descriptor);
    if (descriptor && descriptor->has_references)
        push_work(tracer, copy, WORK_OBJECT);
}
