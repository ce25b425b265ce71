#include "target-runtime/src/collect/scan.h"

void tenure_scan_shade(struct tracer *tracer, char *object, void *slot)
{
    bool may_move =
        tenure_tracing.evacuating && !is_large(object) && block_has_flag(object, MARKS_EVACUATING);
    if (!may_move && old_is_marked(object))
        return;
    if (is_young(slot))
        slot = NULL;
    /* Failing that, the final pause finds the slot, as it traces the nursery and dirty cards. */
    if (TABLE_HAS_ROOM(tracer->shadings))
        TABLE_PUSH(tracer->shadings, (struct shading){object, slot});
    else if (slot)
        dirty_card(slot);
}

TENURE_INLINE void scan_value(const struct scanner *scanner, void *slot)
{
    tenure_value value = load_value(slot);
    char *object = value_object(value);
    if (!object)
        return;
    if (is_young(object)) {
        arch_prefetch_to_own(object);
        push_work(scanner->tracer, slot, WORK_VALUE);
    } else if (scanner->mode == TRACE_MAJOR) {
        char *copy = mark(scanner->tracer, object);
        if (copy != object)
            store_value(slot, value_moved_to(value, copy));
    } else if (scanner->mode == TRACE_SHADING) {
        tenure_scan_shade(scanner->tracer, object, slot);
    }
}

static bool may_die(const char *object)
{
    return object && (is_young(object) || tenure_tracing.mode == TRACE_MAJOR);
}

static bool matters(void *slot, tenure_type type)
{
    return may_die(load_special(slot, type)) ||
           (type == TENURE_EPHEMERON && may_die(load_special((tenure_word *)slot + 1, type)));
}

/* False if there is no memory to list the slot. */
static bool defer(const struct tracer *tracer, void *slot, tenure_type type)
{
    struct deferred *deferred = &tenure_tracing.deferred;
    lock_if_shared(tracer);
    bool has_room = type == TENURE_EPHEMERON ? TABLE_HAS_ROOM(deferred->ephemerons)
                                             : TABLE_HAS_ROOM(deferred->weak_slots);
    if (has_room && type == TENURE_EPHEMERON)
        TABLE_PUSH(deferred->ephemerons, (struct listed_ephemeron){.slots = slot});
    else if (has_room)
        TABLE_PUSH(deferred->weak_slots, (struct weak_slot){slot, type});
    unlock_if_shared(tracer);
    return has_room;
}

static void scan_weak_slot(struct scanner *scanner, void *slot, tenure_type type)
{
    /* A newly tenured object is born marked, so only a card brings the marker to this slot. */
    if (scanner->mode == TRACE_SHADING && !is_young(slot))
        dirty_card(slot);
    if (!matters(slot, type) || defer(scanner->tracer, slot, type))
        return;
    /* Better to keep the objects for one more collection than to fail. */
    if (type == TENURE_WEAK_REFERENCE)
        scan_reference(scanner, slot);
    else
        scan_value(scanner, slot);
    if (type == TENURE_EPHEMERON)
        scan_value(scanner, (tenure_word *)slot + 1);
}

TENURE_INLINE void scan_special_slot(void *scanner, void *slot, tenure_type type)
{
    if (LIKELY(type == TENURE_VALUE))
        scan_value(scanner, slot);
    else
        scan_weak_slot(scanner, slot, type);
}

void tenure_scan_special(struct scanner scanner, char *object, const char *low, const char *high)
{
    each_special_slot(object, low, high, scan_special_slot, &scanner);
}

void tenure_scan_further(struct scanner scanner, char *object)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    size_t before = scanner.tracer->work.count;
    if (descriptor->has_special_slots)
        tenure_scan_special(scanner, object, object, END_OF_MEMORY);
    if (descriptor->element_reference_count)
        each_element_slot(object, descriptor, object, END_OF_MEMORY, scan_reference, &scanner);
    tenure_reverse_from(&scanner.tracer->work, before);
}
