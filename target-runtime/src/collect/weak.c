#include "target-runtime/src/collect/steps.h"

#include "target-runtime/src/address_map.h"
#include "target-runtime/src/collect/tracing.h"
#include "target-runtime/src/targets.h"

/* A pass over the undecided ephemerons is cheap, but a chain of them could need one per link. */
#define MAX_PASSES 3
/* In groups. The slots are fetched twice this far ahead, and their objects this far. */
#define LOOK_AHEAD ((size_t)8)

/* An ephemeron whose key has not been reached. A link is an index among these plus 1, or 0. */
struct waiter {
    const tenure_ephemeron *slots;
    size_t next;
};

static struct weak_state {
    TENURE_TABLE(struct waiter) waiters;
    struct address_map waiting; /* from a key to its first waiter */
    size_t ready;               /* the first of those whose keys have since been reached */
    bool revived;               /* this pass has traced a value that nothing else had reached */
} state;

void tenure_weak_init(void)
{
    state = (struct weak_state){0};
}

/* Returns whether the slot is still undecided, and so stays in its group. */
typedef bool slot_decider(char *slot, tenure_type type);

TENURE_INLINE void fetch_ahead(const group_list *list, size_t index, tenure_type type)
{
    if (index + 2 * LOOK_AHEAD >= list->count)
        return;
    struct slot_group later = list->items[index + 2 * LOOK_AHEAD];
    struct slot_group soon = list->items[index + LOOK_AHEAD];
    while (later.members)
        arch_prefetch_to_own(take_first_slot(&later));
    /* Of an old object only the mark is read. */
    while (tenure_tracing.mode != TRACE_MAJOR && soon.members)
        __builtin_prefetch((void *)load_address(take_first_slot(&soon), type,
                                                tenure_heap.compressed,
                                                tenure_inline_state.address_mask));
}

/* `decide` must not scan, which would add to the lists. */
TENURE_INLINE void decide_each(tenure_type type, slot_decider *decide)
{
    for (size_t member = 0; member < MAX_WORKERS; member++) {
        group_list *list = tenure_tracer_deferred(member, type);
        size_t kept = 0;
        for (size_t i = 0; i < list->count; i++) {
            fetch_ahead(list, i, type);
            struct slot_group group = list->items[i];
            for (struct slot_group rest = group; rest.members;) {
                uint32_t bit = rest.members & -rest.members;
                if (!decide(take_first_slot(&rest), type))
                    group.members ^= bit;
            }
            if (group.members)
                list->items[kept++] = group;
        }
        list->count = kept;
    }
}

TENURE_INLINE bool is_dead(tenure_value value)
{
    char *object = value_object(value);
    return object && !survivor_of(object);
}

TENURE_INLINE void set_value(tenure_value *slot, char *survivor)
{
    *slot = survivor ? value_moved_to(*slot, survivor) : tenure_heap.values.cleared;
    if (survivor && is_young(survivor) && !is_young(slot))
        dirty_strip(slot);
}

TENURE_INLINE bool settle_if_key_lives(char *slot, tenure_type type)
{
    (void)type;
    tenure_ephemeron *slots = (tenure_ephemeron *)slot;
    char *key = value_object(slots->key);
    if (key) {
        key = survivor_of(key);
        if (!key)
            return true;
        set_value(&slots->key, key);
    }
    char *value = value_object(slots->value);
    if (value) {
        state.revived |= !survivor_of(value);
        set_value(&slots->value, tenure_tracer_root(value));
    }
    return false;
}

/* Returns whether that may have brought more keys to life. */
static bool trace_values_of_live_keys(void)
{
    state.revived = false;
    decide_each(TENURE_EPHEMERON, settle_if_key_lives);
    return state.revived;
}

/* Makes ready the ephemerons that wait for `key`, which is about to be traced. */
static void wake(const char *key)
{
    struct address_entry *entry = tenure_addresses_find(&state.waiting, key, NULL);
    if (!entry)
        return;
    for (size_t link = entry->number, next; link; link = next) {
        next = state.waiters.items[link - 1].next;
        state.waiters.items[link - 1].next = state.ready;
        state.ready = link;
    }
    tenure_addresses_remove(&state.waiting, entry);
}

/* The slot itself is updated by a later pass. */
static void trace_value(const tenure_ephemeron *slots)
{
    char *object = value_object(slots->value);
    if (object) {
        wake(object);
        tenure_tracer_root(object);
    }
}

/* One that there is no memory for is left to the later passes. */
static void wait_for_key(const tenure_ephemeron *slots)
{
    const char *key = value_object(slots->key);
    struct address_entry *entry = tenure_addresses_find(&state.waiting, key, NULL);
    if (!TABLE_HAS_ROOM(state.waiters))
        return;
    TABLE_PUSH(state.waiters, (struct waiter){slots, entry ? entry->number : 0});
    if (entry)
        entry->number = state.waiters.count;
    else
        tenure_addresses_add(&state.waiting, key, state.waiters.count);
}

/* Takes the groups of a list that follow the first `seen`. */
static void wait_or_trace(const group_list *list, size_t *seen)
{
    for (; *seen < list->count; ++*seen) {
        for (struct slot_group group = list->items[*seen]; group.members;) {
            const tenure_ephemeron *slots = (tenure_ephemeron *)take_first_slot(&group);
            if (is_dead(slots->key))
                wait_for_key(slots);
            else
                trace_value(slots);
        }
    }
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
    for (size_t helper = 1; helper < MAX_WORKERS; helper++)
        wait_or_trace(tenure_tracer_deferred(helper, TENURE_EPHEMERON), &(size_t){0});
    const group_list *own = tenure_tracer_deferred(0, TENURE_EPHEMERON);
    size_t seen = 0;
    do {
        wait_or_trace(own, &seen);
        while (state.ready) {
            const struct waiter *waiter = &state.waiters.items[state.ready - 1];
            state.ready = waiter->next;
            trace_value(waiter->slots);
        }
        tenure_tracer_drain_watching(wake_targets);
    } while (state.ready || seen < own->count);
    tenure_addresses_free(&state.waiting);
    state.waiters.count = 0;
}

void tenure_weak_drain(void)
{
    /* After the waiting, a pass finds nothing new unless memory ran out. */
    for (int pass = 0;; pass++) {
        if (pass == MAX_PASSES)
            trace_by_waiting();
        tenure_tracer_drain();
        if (!trace_values_of_live_keys())
            return;
    }
}

TENURE_INLINE bool update_slot(char *slot, tenure_type type)
{
    char *object = load_special(slot, type);
    if (object && type == TENURE_WEAK_VALUE)
        set_value((tenure_value *)slot, survivor_of(object));
    else if (object)
        tenure_store(slot, survivor_of(object));
    return false;
}

void tenure_weak_update_slots(void)
{
    decide_each(TENURE_WEAK_REFERENCE, update_slot);
    decide_each(TENURE_WEAK_VALUE, update_slot);
}

TENURE_INLINE bool clear_ephemeron(char *slot, tenure_type type)
{
    (void)type;
    *(tenure_ephemeron *)slot =
        (tenure_ephemeron){tenure_heap.values.cleared, tenure_heap.values.cleared};
    return false;
}

/* The last pass has settled all whose keys are alive. */
void tenure_weak_update_ephemerons(void)
{
    decide_each(TENURE_EPHEMERON, clear_ephemeron);
}
