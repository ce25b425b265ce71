#include "target-runtime/src/collect/steps.h"

#include "target-runtime/src/address_map.h"
#include "target-runtime/src/collect/marking.h"
#include "target-runtime/src/collect/tracing.h"
#include "target-runtime/src/targets.h"

/* A pass over the undecided ephemerons is cheap, but a chain of them could need one per link. */
#define MAX_PASSES 3
/* In groups. The slots are fetched twice this far ahead, and their objects this far. */
#define LOOK_AHEAD ((size_t)8)
#define BATCH_SIZE ((size_t)128) /* groups, for one thread */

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

/* One for each thread of the pause, and at the end of marking the marker's. */
static size_t list_count(void)
{
    return MAX_WORKERS + (tenure_tracing.mode == TRACE_MAJOR);
}

static group_list *list_of(size_t member, tenure_type type)
{
    return member < MAX_WORKERS ? tenure_tracer_deferred(member, type)
                                : tenure_marking_undecided(type);
}

typedef void group_visitor(struct slot_group *group, tenure_type type);

TENURE_INLINE void fetch_ahead(const group_list *list, size_t index, tenure_type type)
{
    if (index + 2 * LOOK_AHEAD >= list->count)
        return;
    struct slot_group later = list->items[index + 2 * LOOK_AHEAD];
    struct slot_group soon = list->items[index + LOOK_AHEAD];
    while (later.members && !later.all_dead)
        arch_prefetch_to_own(take_first_slot(&later));
    /* Of an old object only the mark is read. */
    while (tenure_tracing.mode != TRACE_MAJOR && soon.members)
        __builtin_prefetch((void *)load_address(take_first_slot(&soon), type,
                                                tenure_heap.compressed,
                                                tenure_inline_state.address_mask));
}

TENURE_INLINE void each_group(group_list list, tenure_type type, group_visitor *visit)
{
    for (size_t i = 0; i < list.count; i++) {
        fetch_ahead(&list, i, type);
        visit(&list.items[i], type);
    }
}

static size_t batches_in(const group_list *list)
{
    return (list->count + BATCH_SIZE - 1) / BATCH_SIZE;
}

/* Batches are numbered through the lists of all the threads. */
static group_list find_batch(tenure_type type, size_t number)
{
    for (size_t member = 0;; member++) {
        const group_list *list = list_of(member, type);
        if (number < batches_in(list))
            return (group_list){.items = list->items + number * BATCH_SIZE,
                                .count = min_size(list->count - number * BATCH_SIZE, BATCH_SIZE)};
        number -= batches_in(list);
    }
}

/* A slot that is listed twice may come to two threads at once, which write the same to it. */
static void share_batches(tenure_type type, void (*task)(uintptr_t number))
{
    size_t count = 0;
    for (size_t member = 0; member < list_count(); member++)
        count += batches_in(list_of(member, type));
    tenure_tracer_share(task, count);
}

static void finish(tenure_type type, void (*task)(uintptr_t number))
{
    share_batches(type, task);
    for (size_t member = 0; member < list_count(); member++)
        list_of(member, type)->count = 0;
}

TENURE_INLINE bool is_dead(tenure_value value)
{
    char *object = value_object(value);
    return object && !survivor_of(object);
}

TENURE_INLINE void set_value(tenure_value *slot, char *survivor)
{
    store_value(slot,
                survivor ? value_moved_to(load_value(slot), survivor) : tenure_heap.values.cleared);
    if (survivor && is_young(survivor) && !is_young(slot))
        dirty_strip(slot);
}

/* Returns whether the key lives. */
TENURE_INLINE bool settle_ephemeron(tenure_ephemeron *slots)
{
    char *key = value_object(slots->key);
    if (key) {
        key = survivor_of(key);
        if (!key)
            return false;
        set_value(&slots->key, key);
    }
    char *value = value_object(slots->value);
    if (value) {
        state.revived |= !survivor_of(value);
        set_value(&slots->value, tenure_tracer_root(value));
    }
    return true;
}

/* Leaves the members whose keys are dead. */
TENURE_INLINE void settle_group(struct slot_group *group, tenure_type type)
{
    (void)type;
    for (struct slot_group rest = *group; rest.members && !rest.all_dead;) {
        uint32_t bit = rest.members & -rest.members;
        if (settle_ephemeron((tenure_ephemeron *)take_first_slot(&rest)))
            group->members ^= bit;
    }
    group->all_dead = false;
}

TENURE_INLINE void check_keys(struct slot_group *group, tenure_type type)
{
    (void)type;
    bool all_dead = true;
    for (struct slot_group rest = *group; rest.members;)
        all_dead &= is_dead(load_value(take_first_slot(&rest)));
    group->all_dead = all_dead;
}

static void check_batch(uintptr_t number)
{
    each_group(find_batch(TENURE_EPHEMERON, number), TENURE_EPHEMERON, check_keys);
}

/* Returns whether that may have brought more keys to life. */
static bool trace_values_of_live_keys(void)
{
    /* Marking has left little but the dead, and passing over those is work that can be shared. */
    if (tenure_tracing.mode == TRACE_MAJOR)
        share_batches(TENURE_EPHEMERON, check_batch);
    state.revived = false;
    for (size_t member = 0; member < list_count(); member++)
        each_group(*list_of(member, TENURE_EPHEMERON), TENURE_EPHEMERON, settle_group);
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
    for (size_t member = 1; member < list_count(); member++)
        wait_or_trace(list_of(member, TENURE_EPHEMERON), &(size_t){0});
    const group_list *own = list_of(0, TENURE_EPHEMERON);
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

TENURE_INLINE void update_group(struct slot_group *group, tenure_type type)
{
    for (struct slot_group rest = *group; rest.members;) {
        void *slot = take_first_slot(&rest);
        char *object = load_special(slot, type);
        if (object && type == TENURE_WEAK_VALUE)
            set_value(slot, survivor_of(object));
        else if (object)
            tenure_store(slot, survivor_of(object));
    }
}

static void update_references(uintptr_t number)
{
    each_group(find_batch(TENURE_WEAK_REFERENCE, number), TENURE_WEAK_REFERENCE, update_group);
}

static void update_values(uintptr_t number)
{
    each_group(find_batch(TENURE_WEAK_VALUE, number), TENURE_WEAK_VALUE, update_group);
}

void tenure_weak_update_slots(void)
{
    finish(TENURE_WEAK_REFERENCE, update_references);
    finish(TENURE_WEAK_VALUE, update_values);
}

TENURE_INLINE void clear_group(struct slot_group *group, tenure_type type)
{
    (void)type;
    for (struct slot_group rest = *group; rest.members;) {
        tenure_ephemeron *slots = (tenure_ephemeron *)take_first_slot(&rest);
        store_value(&slots->key, tenure_heap.values.cleared);
        store_value(&slots->value, tenure_heap.values.cleared);
    }
}

static void clear_ephemerons(uintptr_t number)
{
    each_group(find_batch(TENURE_EPHEMERON, number), TENURE_EPHEMERON, clear_group);
}

/* The last pass has settled all whose keys are alive. */
void tenure_weak_update_ephemerons(void)
{
    finish(TENURE_EPHEMERON, clear_ephemerons);
}
