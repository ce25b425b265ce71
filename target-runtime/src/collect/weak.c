#include "target-runtime/src/collect/steps.h"

#include "target-runtime/src/address_map.h"
#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/spaces/card_table.h"
#include "target-runtime/src/targets.h"

/* A pass over the undecided ephemerons is cheap, but a chain of them could need one per link. */
#define MAX_PASSES 3

/* A link is an index in the tracer's list of ephemerons plus 1, or 0 for none. */
static struct weak_state {
    size_t traced;              /* the first so many ephemerons have had their values traced */
    struct address_map waiting; /* from a key that has not been reached to its first ephemeron */
    size_t ready;               /* the first of those whose keys have since been reached */
} state;

static struct listed_ephemeron *ephemeron_at(size_t index)
{
    return &tenure_tracer_deferred()->ephemerons.items[index];
}

static size_t ephemeron_count(void)
{
    return tenure_tracer_deferred()->ephemerons.count;
}

static void keep_card_dirty(void *slot, const void *object)
{
    if (in_nursery(object) && !in_nursery(slot))
        dirty_card(slot);
}

static bool is_dead(tenure_value value)
{
    char *object = value_object(value);
    return object && !tenure_tracer_survivor(object);
}

static void update_value(tenure_value *slot)
{
    char *object = value_object(*slot);
    if (!object)
        return;
    char *survivor = tenure_tracer_survivor(object);
    *slot = survivor ? value_moved_to(*slot, survivor) : tenure_heap.values.cleared;
    keep_card_dirty(slot, survivor);
}

/* Makes ready the ephemerons that wait for `key`, which is about to be traced. */
static void wake(const char *key)
{
    struct address_entry *entry = tenure_addresses_find(&state.waiting, key, NULL);
    if (!entry)
        return;
    for (size_t link = entry->number, next; link; link = next) {
        next = ephemeron_at(link - 1)->next;
        ephemeron_at(link - 1)->next = state.ready;
        state.ready = link;
    }
    tenure_addresses_remove(&state.waiting, entry);
}

/* The slot itself is updated later, with all the others. */
static void trace(tenure_value value)
{
    char *object = value_object(value);
    if (object) {
        wake(object);
        tenure_tracer_root(object);
    }
}

/* Returns whether it found any live key. */
static bool trace_values_of_live_keys(void)
{
    size_t before = state.traced;
    for (size_t i = state.traced; i < ephemeron_count(); i++) {
        struct listed_ephemeron listed = *ephemeron_at(i);
        if (is_dead(listed.slots->key))
            continue;
        *ephemeron_at(i) = *ephemeron_at(state.traced);
        *ephemeron_at(state.traced++) = listed;
        trace(listed.slots->value);
    }
    return state.traced > before;
}

/* False if there is no memory to wait. */
static bool wait_for_key(size_t index)
{
    const char *key = value_object(ephemeron_at(index)->slots->key);
    struct address_entry *entry = tenure_addresses_find(&state.waiting, key, NULL);
    ephemeron_at(index)->next = entry ? entry->number : 0;
    if (entry)
        entry->number = index + 1;
    return entry || tenure_addresses_add(&state.waiting, key, index + 1);
}

static void wait_or_trace(size_t index)
{
    const tenure_ephemeron *slots = ephemeron_at(index)->slots;
    if (is_dead(slots->key) && wait_for_key(index))
        return;
    trace(slots->key);
    trace(slots->value);
}

static void wake_target(char *object, void *slot, tenure_type type, char *target)
{
    (void)object;
    (void)slot;
    if (type_is_strong(type))
        wake(target);
}

static void wake_targets(char *object)
{
    tenure_each_target(object, wake_target);
}

/* Takes linear time in any order, at the price of a look-up for each reference that it follows. */
static void trace_by_waiting(void)
{
    size_t seen = state.traced;
    do {
        for (; seen < ephemeron_count(); seen++)
            wait_or_trace(seen);
        while (state.ready) {
            const struct listed_ephemeron *listed = ephemeron_at(state.ready - 1);
            state.ready = listed->next;
            trace(listed->slots->value);
        }
        tenure_tracer_drain_watching(wake_targets);
    } while (state.ready || seen < ephemeron_count());
    tenure_addresses_free(&state.waiting);
}

void tenure_weak_drain(void)
{
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        tenure_tracer_drain();
        if (!trace_values_of_live_keys())
            return;
    }
    trace_by_waiting();
    /* This finds nothing new unless the tracer ran out of memory. */
    do
        tenure_tracer_drain();
    while (trace_values_of_live_keys());
}

void tenure_weak_update_slots(void)
{
    TABLE_EACH(weak, tenure_tracer_deferred()->weak_slots) {
        if (weak->type == TENURE_WEAK_VALUE)
            update_value(weak->slot);
        else
            tenure_store(weak->slot, tenure_tracer_survivor(tenure_load(weak->slot)));
    }
}

void tenure_weak_update_ephemerons(void)
{
    TABLE_EACH(listed, tenure_tracer_deferred()->ephemerons) {
        if (is_dead(listed->slots->key))
            *listed->slots =
                (tenure_ephemeron){tenure_heap.values.cleared, tenure_heap.values.cleared};
        update_value(&listed->slots->key);
        update_value(&listed->slots->value);
    }
    state.traced = 0;
}
