#include "target-runtime/src/collect/marker.h"

#include <sched.h>

#include "target-runtime/src/collect/evacuation.h"
#include "target-runtime/src/collect/gray.h"

/* A large array is scanned this much at a time, so that a pause never waits for all of it. */
#define SLICE_SIZE (16 * KIB)
/* Past this many cards to revisit in the final pause, evacuation is called off. */
#define MAX_EVACUATION_CARDS 32768
/* How often the worker returns to undecided weak slots, which leaves fewer for the final pause. */
#define WEAK_ROUNDS 3

/* The bits of a mod-union byte. Each says that the card is in the queue of the same name. */
enum {
    MODIFIED = 1,
    REFERS_TO_EVACUEE = 2,
    UNDECIDED = 4
};

typedef TENURE_TABLE(struct card) card_queue;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* held by whoever is marking */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static struct marker_state {
    pthread_t thread;
    bool started;
    bool stopping;
    bool must_yield;
    bool idle;
    bool open;
    bool evacuating;
    gray_stack gray;
    card_queue slices; /* where to go on in the large objects that are partly scanned */
    card_queue modified;
    card_queue refers_to_evacuee;
    card_queue undecided; /* have a weak slot or a key whose object was unmarked */
    unsigned weak_rounds;
} __attribute__((aligned(64))) state;

void tenure_marker_init(void)
{
    state = (struct marker_state){.idle = true};
}

static uint8_t *mod_union_byte(struct card card)
{
    if (card.large_object)
        return large_mod_union(card.large_object) +
               (card.start - card.large_object) / TENURE_CARD_SIZE;
    return &block_of(card.start)
                ->mod_union[(uintptr_t)card.start % TENURE_BLOCK_SIZE / TENURE_CARD_SIZE];
}

static void enqueue(card_queue *queue, struct card card, uint8_t bit)
{
    uint8_t *byte = mod_union_byte(card);
    if (*byte & bit)
        return;
    *byte |= bit;
    TABLE_PUSH(*queue, card);
}

void tenure_marker_remember(struct card card)
{
    enqueue(&state.modified, card, MODIFIED);
}

static struct card card_of(void *slot, char *large_owner)
{
    return (struct card){(char *)((uintptr_t)slot & ~(uintptr_t)(TENURE_CARD_SIZE - 1)),
                         large_owner};
}

/* The final pause moves the target, and must then find this slot again. */
static void remember_evacuee_slot(void *slot, char *large_owner)
{
    if (state.refers_to_evacuee.count > MAX_EVACUATION_CARDS)
        return;
    enqueue(&state.refers_to_evacuee, card_of(slot, large_owner), REFERS_TO_EVACUEE);
}

static void shade_large(char *object)
{
    if (large_is_marked(object))
        return;
    large_mark(object);
    if (descriptor_of(object)->has_references)
        TABLE_PUSH(state.slices, (struct card){object, object});
}

TENURE_INLINE void shade(char *object, void *slot, char *large_owner)
{
    if (UNLIKELY(is_large(object))) {
        shade_large(object);
        return;
    }
    const struct tenure_block *block = block_of(object);
    if (UNLIKELY(state.evacuating) && slot && block->evacuation != TENURE_EVACUATION_NONE)
        remember_evacuee_slot(slot, large_owner);
    if (block_is_marked(object))
        return;
    block_mark(object);
    if (block->has_references)
        TABLE_PUSH(state.gray, object);
}

void tenure_marker_shade(char *object, void *slot)
{
    shade(object, slot, NULL);
}

TENURE_INLINE void visit_slot(void *large_owner, void *slot)
{
    char *object = tenure_load(slot);
    if ((uintptr_t)object >= tenure_inline_state.old_start)
        shade(object, slot, large_owner);
}

TENURE_INLINE void visit_special(void *large_owner, void *slot, tenure_type type)
{
    char *object = special_object(slot, type);
    bool is_old = (uintptr_t)object >= tenure_inline_state.old_start;
    if (type != TENURE_VALUE && object && !(is_old && old_is_marked(object))) {
        enqueue(&state.undecided, card_of(slot, large_owner), UNDECIDED);
        return;
    }
    /* A weak slot's object is marked by now, but it may be about to move. */
    if (is_old)
        shade(object, slot, large_owner);
    if (type != TENURE_EPHEMERON)
        return;
    tenure_value *value = &((tenure_ephemeron *)slot)->value;
    object = special_object(value, TENURE_VALUE);
    if ((uintptr_t)object >= tenure_inline_state.old_start)
        shade(object, value, large_owner);
}

static __attribute__((noinline)) void scan_special(char *object, const char *low, const char *high)
{
    each_special_slot(object, low, high, visit_special, is_large(object) ? object : NULL);
}

static bool must_yield(void)
{
    return __atomic_load_n(&state.must_yield, __ATOMIC_RELAXED);
}

static void scan_gray(bool interruptible)
{
    struct gray_window window = {0};
    char *object;
    while ((object = gray_next(&state.gray, &window))) {
        each_slot(object, visit_slot, NULL, scan_special);
        if (interruptible && UNLIKELY(must_yield()))
            break;
    }
    while (window.taken < window.added)
        TABLE_PUSH(state.gray, window.objects[window.taken++ % GRAY_WINDOW]);
}

static void scan_slice(void)
{
    struct card slice = state.slices.items[--state.slices.count];
    char *object = slice.large_object;
    char *end = slice.start + SLICE_SIZE;
    if (end < object + size_of(object))
        TABLE_PUSH(state.slices, (struct card){end, object});
    each_slot_within(object, slice.start, end, visit_slot, object, scan_special);
}

/* An object that is still unmarked will be scanned whole if it is ever reached. */
static void rescan_card(void)
{
    struct card card = state.modified.items[--state.modified.count];
    *mod_union_byte(card) &= ~MODIFIED;
    each_card_slot(card, true, visit_slot, card.large_object, scan_special);
}

static void reconsider_undecided(void)
{
    TABLE_EACH(card, state.undecided) {
        *mod_union_byte(*card) &= ~UNDECIDED;
        enqueue(&state.modified, *card, MODIFIED);
    }
    state.undecided.count = 0;
    state.weak_rounds++;
}

static void work(void)
{
    while (!must_yield()) {
        if (state.gray.count) {
            scan_gray(true);
        } else if (state.slices.count) {
            scan_slice();
        } else if (state.modified.count) {
            rescan_card();
        } else if (state.undecided.count && state.weak_rounds < WEAK_ROUNDS) {
            reconsider_undecided();
        } else {
            __atomic_store_n(&state.idle, true, __ATOMIC_RELAXED);
            pthread_cond_broadcast(&changed);
            return;
        }
    }
}

static void *run_worker(void *unused)
{
    /* So that waking this thread does not preempt the one that has just ended a pause. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    pthread_mutex_lock(&lock);
    while (!state.stopping) {
        if (state.idle || must_yield())
            pthread_cond_wait(&changed, &lock);
        else
            work();
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

bool tenure_marker_available(void)
{
    if (!state.started)
        state.started = tenure_spawn(&state.thread, "tenure-marker", run_worker);
    return state.started;
}

void tenure_marker_shutdown(void)
{
    if (!state.started)
        return;
    tenure_marker_suspend();
    state.stopping = true;
    tenure_marker_resume(true);
    pthread_join(state.thread, NULL);
}

bool tenure_marker_is_idle(void)
{
    return __atomic_load_n(&state.idle, __ATOMIC_RELAXED);
}

void tenure_marker_suspend(void)
{
    __atomic_store_n(&state.must_yield, true, __ATOMIC_RELAXED);
    pthread_mutex_lock(&lock);
}

void tenure_marker_resume(bool wake)
{
    bool was_idle = state.idle;
    bool idle = !state.open || (was_idle && !wake) || !tenure_marker_available();
    __atomic_store_n(&state.idle, idle, __ATOMIC_RELAXED);
    __atomic_store_n(&state.must_yield, false, __ATOMIC_RELAXED);
    bool news = !was_idle || !state.idle || state.stopping;
    pthread_mutex_unlock(&lock);
    if (news)
        pthread_cond_broadcast(&changed);
}

/* Open marking goes on: the next pause starts a new worker, or else does its work. */
void tenure_marker_forked(void)
{
    pthread_cond_init(&changed, NULL);
    state.started = false;
    state.idle = true;
    state.must_yield = false;
    pthread_mutex_unlock(&lock);
}

static void *wait_until_idle(void *unused)
{
    pthread_mutex_lock(&lock);
    while (!state.idle)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

void tenure_await_marker(tenure_thread *thread)
{
    tenure_call_blocking(thread, wait_until_idle, NULL);
}

bool tenure_marker_is_open(void)
{
    return state.open;
}

/* While marking, the barrier must also record stores of old objects. */
static void set_open(bool open)
{
    state.open = open;
    tenure_inline_state.remember_up_to = open ? UINTPTR_MAX : tenure_heap.nursery.end - 1;
}

void tenure_marker_open(bool evacuating)
{
    state.evacuating = evacuating;
    state.weak_rounds = 0;
    set_open(true);
}

static void return_to_card_table(card_queue *queue)
{
    TABLE_EACH(card, *queue) {
        *mod_union_byte(*card) = 0;
        *card_byte(card->start) = 1;
    }
    queue->count = 0;
}

static void end_cycle(bool cancel_evacuation)
{
    if (cancel_evacuation)
        tenure_evacuation_cancel();
    return_to_card_table(&state.modified);
    return_to_card_table(&state.refers_to_evacuee);
    return_to_card_table(&state.undecided);
    set_open(false);
}

void tenure_marker_close(void)
{
    for (scan_gray(false); state.slices.count; scan_gray(false))
        scan_slice();
    bool too_costly = state.refers_to_evacuee.count > MAX_EVACUATION_CARDS;
    if (too_costly) {
        TABLE_EACH(card, state.refers_to_evacuee)
            *mod_union_byte(*card) = 0;
        state.refers_to_evacuee.count = 0;
    }
    end_cycle(too_costly);
}

void tenure_marker_abandon(void)
{
    state.gray.count = 0;
    state.slices.count = 0;
    end_cycle(state.evacuating);
}
