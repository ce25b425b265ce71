/* The trace record: follows chosen objects from allocation to death. */
#include "target-runtime/src/collect/steps.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/records/records.h"
#include "target-runtime/src/spaces/cards.h"
#include "target-runtime/src/spaces/nursery.h"
#include "target-runtime/src/targets.h"

static struct follow_state {
    size_t capacity;
    uint64_t next_wanted; /* the lowest traced number that is still to come, or 0 */
    TENURE_TABLE(struct tenure_traced *) dying; /* in this collection, by address */
} state;

void tenure_follow_init(size_t capacity)
{
    state = (struct follow_state){.capacity = capacity};
}

uint64_t tenure_allocation_count(void)
{
    return __atomic_load_n(&tenure_heap.records.allocation_count, __ATOMIC_RELAXED);
}

static void await_number(uint64_t number)
{
    if (number > tenure_heap.records.allocation_count &&
        (!state.next_wanted || number < state.next_wanted))
        state.next_wanted = number;
}

static bool add_traced(uint64_t number)
{
    struct tenure_records *records = &tenure_heap.records;
    if (!records->trace_enabled)
        return tenure_fail("tracing needs TENURE_RECORD_TRACE");
    TABLE_EACH(traced, records->traced)
        if (traced->number == number)
            return true;
    if (number <= records->allocation_count)
        return tenure_fail("allocation %lu is not in the future", number);
    if (records->traced.count == state.capacity || !TABLE_HAS_ROOM(records->traced) ||
        !TABLE_RESERVE(state.dying, records->traced.count + 1)) {
        records->traced_dropped++;
        return tenure_fail("no room to trace more than %zu objects", records->traced.count);
    }
    TABLE_PUSH(records->traced, (struct tenure_traced){.number = number});
    await_number(number);
    return true;
}

bool tenure_trace(uint64_t number)
{
    tenure_lock();
    bool added = add_traced(number);
    tenure_unlock();
    return added;
}

/* When the table is full, the latest event is the one worth keeping. */
static void add_event(struct tenure_traced *traced, enum tenure_trace_kind kind, void *object)
{
    size_t index = min_size(traced->event_count, TENURE_TRACE_EVENTS - 1);
    traced->events_dropped += traced->event_count == TENURE_TRACE_EVENTS;
    traced->events[index] = (struct tenure_trace_event){.kind = kind,
                                                        .space = tenure_space_of(object),
                                                        .address = (uintptr_t)object,
                                                        .collection = tenure_heap.collection};
    PUBLISH(traced->event_count, index + 1);
    traced->object = object;
}

void tenure_follow_allocation(void *object)
{
    uint64_t number = ++tenure_heap.records.allocation_count;
    if (number != state.next_wanted)
        return;
    state.next_wanted = 0;
    TABLE_EACH(traced, tenure_heap.records.traced) {
        await_number(traced->number);
        if (traced->number != number)
            continue;
        traced->size = size_of(object);
        add_event(traced, TENURE_TRACE_ALLOCATED, object);
        PUBLISH(traced->descriptor, descriptor_of(object));
    }
}

static void follow(struct tenure_traced *traced)
{
    void *before = traced->object;
    void *after = tenure_tracer_survivor(before);
    if (!after) {
        add_event(traced, TENURE_TRACE_DIED, before);
        traced->died_in = tenure_heap.collection;
        TABLE_PUSH(state.dying, traced);
    } else if (after == before) {
        if (tenure_was_pinned(after))
            add_event(traced, TENURE_TRACE_PINNED, after);
    } else if (in_nursery(after)) {
        add_event(traced, TENURE_TRACE_MOVED, after);
    } else {
        add_event(traced, in_nursery(before) ? TENURE_TRACE_TENURED : TENURE_TRACE_EVACUATED,
                  after);
    }
}

static int locate_dying(const void *address, const void *item)
{
    return compare_words((uintptr_t)address,
                         (uintptr_t)(*(struct tenure_traced *const *)item)->object);
}

static int compare_dying(const void *a, const void *b)
{
    return locate_dying((*(struct tenure_traced *const *)a)->object, b);
}

static void check_slot(char *owner, void *slot, tenure_type type, char *target)
{
    (void)type;
    struct tenure_traced **found =
        bsearch(target, state.dying.items, state.dying.count, sizeof *found, locate_dying);
    if (!found)
        return;
    struct tenure_traced *traced = *found;
    if (traced->referrer_count == TENURE_TRACE_REFERRERS) {
        traced->referrers_dropped++;
        return;
    }
    traced->referrers[traced->referrer_count++] =
        (struct tenure_trace_referrer){.address = (uintptr_t)owner,
                                       .descriptor = descriptor_of(owner),
                                       .offset = (uintptr_t)slot - (uintptr_t)owner};
}

static void check_if_dead(void *unused, char *object)
{
    (void)unused;
    if (!tenure_tracer_survivor(object))
        tenure_each_target(object, check_slot);
}

/* A minor collection takes every old object for live, so then only the nursery has referrers. */
void tenure_follow_traced(bool major)
{
    TABLE_EACH(traced, tenure_heap.records.traced)
        if (traced->object)
            follow(traced);
    if (!state.dying.count)
        return;
    TABLE_SORT(state.dying, compare_dying);
    tenure_nursery_each_dead(check_if_dead, NULL);
    if (major) {
        tenure_major_each_object(check_if_dead, NULL);
        TABLE_EACH(entry, tenure_heap.large.objects)
            check_if_dead(NULL, entry->object);
    }
    TABLE_EACH(traced, state.dying)
        (*traced)->object = NULL;
    state.dying.count = 0;
}
