#include "target-runtime/src/collect/scan.h"

/* Past this many, the order of the elements is likelier to be the order of reading. */
#define MAX_SORTED 16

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
    } else {
        scan_old_value(scanner, slot, value, object);
    }
}

/* For want of memory to list them: better to keep the objects for one more collection than fail. */
static void keep_weak_group(struct scanner scanner, struct slot_group group, tenure_type type)
{
    while (group.members) {
        char *slot = take_first_slot(&group);
        if (type == TENURE_WEAK_REFERENCE)
            scan_reference(&scanner, slot);
        else
            scan_value(&scanner, slot);
        if (type == TENURE_EPHEMERON)
            scan_value(&scanner, slot + offsetof(tenure_ephemeron, value));
    }
}

/* What is young is dealt with by minor collections, and marked when they tenure it. */
static void dirty_for_marker(struct slot_run run, tenure_type type, uint32_t young)
{
    struct slot_group old = tenure_filter_weak(run, type, FILTER_UNMARKED_OR_MOVING);
    /* An ephemeron with one young half may have an old one. */
    if (type != TENURE_EPHEMERON)
        old.members &= ~young;
    while (old.members)
        dirty_card(take_first_slot(&old));
}

/* Lists the slots whose objects may die or move. */
static void scan_weak_run(struct scanner scanner, struct slot_run run, tenure_type type)
{
    enum slot_filter filter = scanner.mode != TRACE_MAJOR ? FILTER_YOUNG
                              : tenure_tracing.evacuating ? FILTER_UNMARKED_OR_MOVING
                                                          : FILTER_UNMARKED;
    group_list *list = &scanner.tracer->deferred[type - TENURE_WEAK_REFERENCE];
    for (; run.first < run.end; skip_group(&run)) {
        struct slot_group group = tenure_filter_weak(run, type, filter);
        /* A newly tenured object is born marked, so only a card brings the marker to its slots. */
        if (scanner.mode == TRACE_SHADING && !is_young(run.first))
            dirty_for_marker(run, type, group.members);
        if (!group.members)
            continue;
        if (TABLE_HAS_ROOM(*list))
            list->items[list->count++] = group;
        else
            keep_weak_group(scanner, group, type);
    }
}

TENURE_INLINE void scan_strong(struct scanner *scanner, void *slot, tenure_type type)
{
    if (type == TENURE_REFERENCE)
        scan_reference(scanner, slot);
    else
        scan_value(scanner, slot);
}

TENURE_INLINE void scan_strong_run(struct scanner *scanner, struct slot_run run, tenure_type type)
{
    if (is_short(run)) {
        for (; run.first < run.end; run.first += run.stride)
            scan_strong(scanner, run.first, type);
        return;
    }
    for (; run.first < run.end; skip_group(&run)) {
        struct slot_group group =
            scanner->mode == TRACE_MINOR
                ? filter_group(run, type, scanner->compressed, FILTER_YOUNG)
                : filter_unmarked(run, type, scanner->compressed, tenure_tracing.evacuating);
        while (group.members)
            scan_strong(scanner, take_first_slot(&group), type);
    }
}

TENURE_INLINE void scan_run(void *context, struct slot_run run, tenure_type type)
{
    struct scanner *scanner = context;
    if (type == TENURE_REFERENCE)
        scan_strong_run(scanner, run, TENURE_REFERENCE);
    else if (LIKELY(type == TENURE_VALUE))
        scan_strong_run(scanner, run, TENURE_VALUE);
    else
        scan_weak_run(*scanner, run, type);
}

TENURE_INLINE void scan_further_as(struct tracer *tracer, enum trace_mode mode, char *object,
                                   const char *low, const char *high)
{
    struct scanner scanner = {tracer, mode, tenure_heap.compressed};
    each_further_run(object, descriptor_of(object), low, high, scan_run, &scanner);
}

TENURE_INLINE void scan_further(struct tracer *tracer, enum trace_mode mode, char *object,
                                const char *low, const char *high)
{
    if (mode == TRACE_MINOR)
        scan_further_as(tracer, TRACE_MINOR, object, low, high);
    else if (mode == TRACE_SHADING)
        scan_further_as(tracer, TRACE_SHADING, object, low, high);
    else
        scan_further_as(tracer, TRACE_MAJOR, object, low, high);
}

void tenure_scan_further_part(struct tracer *tracer, enum trace_mode mode, char *object,
                              const char *low, const char *high)
{
    scan_further(tracer, mode, object, low, high);
}

/* Of the young object that the item is to copy. Old objects come after all of those. */
TENURE_INLINE uintptr_t address_for(uintptr_t item)
{
    void *slot = (void *)(item & ~(uintptr_t)WORK_KIND_MASK);
    if ((item & WORK_KIND_MASK) == WORK_VALUE)
        return load_value(slot) & tenure_inline_state.address_mask;
    if ((item & WORK_KIND_MASK) == WORK_REFERENCE)
        return (uintptr_t)load_reference(slot, tenure_heap.compressed);
    return UINTPTR_MAX;
}

void tenure_scan_sort(work_stack *stack, size_t first)
{
    uintptr_t *items = stack->items + first;
    size_t count = stack->count - first;
    if (count > MAX_SORTED)
        return;
    uintptr_t addresses[MAX_SORTED];
    for (size_t sorted = 0; sorted < count; sorted++) {
        uintptr_t item = items[sorted];
        uintptr_t address = address_for(item);
        size_t place = sorted;
        for (; place && addresses[place - 1] < address; place--) {
            addresses[place] = addresses[place - 1];
            items[place] = items[place - 1];
        }
        addresses[place] = address;
        items[place] = item;
    }
}

void tenure_scan_further(struct tracer *tracer, enum trace_mode mode, char *object)
{
    size_t before = tracer->work.count;
    scan_further(tracer, mode, object, object, END_OF_MEMORY);
    reverse_from(&tracer->work, before);
}
