#include "target-runtime/src/collect/tracing.h"

#include "target-runtime/src/collect/gray.h"
#include "target-runtime/src/collect/scan.h"

enum {
    ITEMS_PER_TURN = 256,
    GRAY_DEPTH = ITEMS_PER_TURN / 16 /* since the end of a turn puts them back */
};

/* A slot, and the young object that it refers to. */
struct edge {
    void *slot;
    char *object;
    tenure_value value; /* for WORK_VALUE */
};

/* An object that has just been copied, and is to be scanned unless `descriptor` is NULL. */
struct copied {
    char *original;
    char *copy;
    const struct tenure_descriptor *descriptor;
};

TENURE_INLINE struct copied follow(struct scanner scanner, struct edge edge, enum work_kind kind)
{
    struct copied copied = {.original = edge.object};
    char *copy = copied.copy =
        promote(scanner.tracer, edge.object, scanner.mode, &copied.descriptor);
    if (kind == WORK_VALUE)
        store_value(edge.slot, value_moved_to(edge.value, copy));
    else
        store_reference(edge.slot, copy, scanner.compressed);
    if (is_young(copy) && !is_young(edge.slot) &&
        (copy != edge.object || tenure_cement_needs_card(copy)))
        dirty_strip(edge.slot);
    return copied;
}

TENURE_INLINE struct copied update_slot(struct scanner scanner, void *slot, enum work_kind kind)
{
    tenure_value value = kind == WORK_VALUE ? load_value(slot) : 0;
    char *object = kind == WORK_VALUE ? (char *)(value & tenure_inline_state.address_mask)
                                      : load_reference(slot, scanner.compressed);
    /* A slot of a new copy can be queued twice, since a thread may find it through a card. */
    if (UNLIKELY(!is_young(object)))
        return (struct copied){0};
    if (!object) /* Only a slot that holds an object is queued. */
        __builtin_unreachable();
    return follow(scanner, (struct edge){slot, object, value}, kind);
}

/*
 * Has no object unless the field refers to a young one. It is read from the original, so that the
 * processor can go on to the next object while it still copies this one.
 */
TENURE_INLINE struct edge scan_field(struct scanner scanner, struct copied parent, size_t index,
                                     enum work_kind kind)
{
    size_t offset = kind == WORK_VALUE ? parent.descriptor->special_slots[index].offset
                                       : parent.descriptor->reference_offsets[index];
    struct edge edge = {.slot = parent.copy + offset};
    if (kind == WORK_VALUE) {
        edge.value = load_value(parent.original + offset);
        edge.object = value_object(edge.value);
    } else {
        edge.object = load_reference(parent.original + offset, scanner.compressed);
    }
    if (is_young(edge.object))
        return edge;
    if (kind == WORK_VALUE)
        scan_old_value(&scanner, edge.slot, edge.value, edge.object);
    else
        scan_old_reference(&scanner, edge.slot, edge.object);
    return (struct edge){0};
}

/* Scans an object of one or two fields, and copies the young child that comes first. */
TENURE_INLINE struct copied step_down(struct scanner scanner, struct copied parent, size_t fields,
                                      enum work_kind kind)
{
    struct edge first = scan_field(scanner, parent, 0, kind);
    struct edge second = fields > 1 ? scan_field(scanner, parent, 1, kind) : (struct edge){0};
    if (!second.object)
        return first.object ? follow(scanner, first, kind) : (struct copied){0};
    /* A second child that is older than its parent may well be the rest of a list. */
    if (!first.object || (parent.original < second.object && second.object < first.object)) {
        struct edge other = first;
        first = second;
        second = other;
    }
    if (second.object) {
        arch_prefetch_to_own(second.object);
        push_work(scanner.tracer, second.slot, kind);
    }
    return follow(scanner, first, kind);
}

TENURE_INLINE bool is_pair_of_values(const struct tenure_descriptor *descriptor)
{
    size_t count = descriptor->special_count;
    return !descriptor->api.element_size && !descriptor->reference_count && count <= 2 &&
           descriptor->special_slots[0].type == TENURE_VALUE &&
           descriptor->special_slots[count - 1].type == TENURE_VALUE;
}

/* Lists and binary trees are followed without the stack. Returns how many more it has copied. */
TENURE_INLINE size_t scan_copy(struct scanner scanner, struct copied copied)
{
    size_t steps = 0;
    for (; copied.descriptor && copied.descriptor->has_references; steps++) {
        const struct tenure_descriptor *descriptor = copied.descriptor;
        if (UNLIKELY(steps == ITEMS_PER_TURN)) {
            push_work(scanner.tracer, copied.copy, WORK_OBJECT);
            break;
        }
        if (!descriptor->has_more_slots && descriptor->reference_count <= 2) {
            copied = step_down(scanner, copied, descriptor->reference_count, WORK_REFERENCE);
        } else if (is_pair_of_values(descriptor)) {
            copied = step_down(scanner, copied, descriptor->special_count, WORK_VALUE);
        } else {
            scan_object(scanner, copied.copy, descriptor);
            break;
        }
    }
    return steps;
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
        struct copied copied = {0};
        if (UNLIKELY(!stack->count)) {
            if (scanner.mode != TRACE_MAJOR || !(object = gray_take(&window)))
                break;
            scan_queued(scanner, object);
            continue;
        }
        uintptr_t item = stack->items[--stack->count];
        if (LIKELY((item & WORK_KIND_MASK) == WORK_REFERENCE)) {
            copied = update_slot(scanner, (void *)item, WORK_REFERENCE);
        } else if ((item & WORK_KIND_MASK) == WORK_VALUE) {
            copied = update_slot(scanner, (void *)(item - WORK_VALUE), WORK_VALUE);
        } else if ((item & WORK_KIND_MASK) == WORK_OBJECT) {
            object = (char *)(item - WORK_OBJECT);
            if (scanner.mode != TRACE_MAJOR ||
                (object = gray_exchange(&window, object, GRAY_DEPTH)))
                scan_queued(scanner, object);
        } else {
            stack->count++;
            tenure_scan_cards(scanner.tracer);
            turn += ITEMS_PER_TURN / 2;
        }
        turn += scan_copy(scanner, copied);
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
    struct copied copied = update_slot(scanner, address, kind);
    if (copied.descriptor && copied.descriptor->has_references)
        push_work(tracer, copied.copy, WORK_OBJECT);
}
