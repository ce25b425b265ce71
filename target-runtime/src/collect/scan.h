/*
 * Scanning in a pause: finds what an object's slots refer to. A slot with a young object is queued,
 * and the object is copied only when the slot's turn comes. So copies are laid out depth first, and
 * siblings in the order in which they were made, which is how programs tend to read them.
 */
#ifndef TENURE_SCAN_H
#define TENURE_SCAN_H

#include "target-runtime/src/collect/move.h"
#include "target-runtime/src/collect/slots.h"

/* `mode` and `compressed` are constant in each copy of a hot loop, so the other cases drop out. */
struct scanner {
    struct tracer *tracer;
    enum trace_mode mode;
    bool compressed;
};

/* Lists an old object for the concurrent marker, if that may not know enough about it. */
void tenure_scan_shade(struct tracer *tracer, char *object, void *slot);
/* The elements and the special slots: all of them, or those in [low, high). */
void tenure_scan_further(struct tracer *tracer, enum trace_mode mode, char *object);
void tenure_scan_further_part(struct tracer *tracer, enum trace_mode mode, char *object,
                              const char *low, const char *high);
/* If few items lie above the `first`, has the one for the earliest young object taken first. */
void tenure_scan_sort(work_stack *stack, size_t first);
/* Takes sets of strips off the top of the stack, and queues their slots in their place. */
void tenure_scan_cards(struct tracer *tracer);

TENURE_INLINE void scan_old_reference(const struct scanner *scanner, void *slot, char *object)
{
    if (scanner->mode == TRACE_MAJOR) {
        char *copy = mark(scanner->tracer, object);
        if (UNLIKELY(copy != object))
            store_reference(slot, copy, scanner->compressed);
    } else if (scanner->mode == TRACE_SHADING) {
        tenure_scan_shade(scanner->tracer, object, slot);
    }
}

TENURE_INLINE void scan_old_value(const struct scanner *scanner, void *slot, tenure_value value,
                                  char *object)
{
    if (scanner->mode == TRACE_MAJOR) {
        char *copy = mark(scanner->tracer, object);
        if (UNLIKELY(copy != object))
            store_value(slot, value_moved_to(value, copy));
    } else if (scanner->mode == TRACE_SHADING) {
        tenure_scan_shade(scanner->tracer, object, slot);
    }
}

TENURE_INLINE void scan_reference(void *context, void *slot)
{
    const struct scanner *scanner = context;
    char *object = load_reference(slot, scanner->compressed);
    if (!object)
        return;
    if (is_young(object)) {
        arch_prefetch_to_own(object);
        push_work(scanner->tracer, slot, WORK_REFERENCE);
    } else {
        scan_old_reference(scanner, slot, object);
    }
}

TENURE_INLINE void scan_object(struct scanner scanner, char *object,
                               const struct tenure_descriptor *descriptor)
{
    work_stack *stack = &scanner.tracer->work;
    size_t before = stack->count;
    if (UNLIKELY(descriptor->has_more_slots))
        tenure_scan_further(scanner.tracer, scanner.mode, object);
    const uint32_t *offsets = descriptor->reference_offsets;
    for (size_t i = descriptor->reference_count; i--;)
        scan_reference(&scanner, object + offsets[i]);
    /* Of two fields, one is often the rest of a list, which is older and should come last. */
    if (UNLIKELY(stack->count - before > (descriptor->api.element_size ? 1U : 2U)))
        tenure_scan_sort(stack, before);
}

#endif
