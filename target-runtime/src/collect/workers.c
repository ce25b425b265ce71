
#include <string.h>

#include "target-runtime/src/collect/own_threads.h"

/* Waking a thread takes about this long, so a helper waits that long before it sleeps. */
#define SPIN_NS 60000
/* A helper that takes no turn for this long is not running. */
#define STALL_NS 200000
/* These count calls of do_some() between two handoffs. */
#define FIRST_INTERVAL 8
#define MAX_INTERVAL 256

static struct workers_state {
    const struct workers_job *job;
    size_t size;
    size_t started; /* helpers */
    pthread_t threads[MAX_WORKERS];
    work_stack *stacks[MAX_WORKERS];
    size_t placed; /* helpers that have been sent to other processors for this piece of work */

    /* The lock guards the rest. Members also read some of it without the lock, as hints. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t changes;
    size_t arrived; /* helpers that have taken their numbers */
    bool stopping;
    size_t busy;     /* members with work, the leader included while it is not waiting */
    size_t holders;  /* those, and the handoff if there is one */
    size_t interval; /* grows while handoffs turn out too small to be worth their cost */
    size_t handoff_count;
    uintptr_t handoff[MAX_HANDOFF];
} __attribute__((aligned(CACHE_LINE_SIZE))) state;

/* How many turns each member has spent on its present work; 0 while it has none. */
static struct activity {
    _Alignas(CACHE_LINE_SIZE) size_t turns;
} activity[MAX_WORKERS];

static size_t peek(const size_t *counter)
{
    return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

static void set_turns(size_t member, size_t turns)
{
    __atomic_store_n(&activity[member].turns, turns, __ATOMIC_RELAXED);
}

void tenure_workers_init(const struct workers_job *job, size_t size)
{
    memset(activity, 0, sizeof activity);
    state = (struct workers_state){
        .job = job,
        .size = min_size(size ? size : tenure_processor_count(), MAX_WORKERS),
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .changed = PTHREAD_COND_INITIALIZER,
        .busy = 1,
        .holders = 1,
    };
}

void tenure_workers_forked(void)
{
    tenure_workers_init(state.job, state.size);
}

/* These five need the lock. */

static void set_counts(size_t busy, size_t handoff_count)
{
    state.busy = busy;
    __atomic_store_n(&state.handoff_count, handoff_count, __ATOMIC_RELAXED);
    __atomic_store_n(&state.holders, busy + !!handoff_count, __ATOMIC_RELEASE);
}

static void announce_change(void)
{
    __atomic_store_n(&state.changes, state.changes + 1, __ATOMIC_RELAXED);
    pthread_cond_broadcast(&state.changed);
}

/* Returns the count of changes as it was at the start. */
static uint64_t spin_for_change(uint64_t limit_ns)
{
    uint64_t seen = state.changes;
    pthread_mutex_unlock(&state.lock);
    uint64_t deadline = tenure_now_ns() + limit_ns;
    while (__atomic_load_n(&state.changes, __ATOMIC_RELAXED) == seen && tenure_now_ns() < deadline)
        arch_relax();
    pthread_mutex_lock(&state.lock);
    return seen;
}

static void sleep_until_change(uint64_t seen)
{
    while (state.changes == seen)
        pthread_cond_wait(&state.changed, &state.lock);
}

static void take_handoff(work_stack *stack)
{
    memcpy(stack->items, state.handoff, state.handoff_count * sizeof *state.handoff);
    stack->count = state.handoff_count;
    set_counts(state.busy + 1, 0);
}

/*
 * Removes the oldest items, which in a depth-first walk stand for the most work. A deep stack has
 * the gap filled from just below its top, which keeps both the cost bounded and the top in order.
 */
static void remove_oldest(work_stack *stack, size_t count)
{
    uintptr_t *items = stack->items;
    stack->count -= count;
    size_t below_top = stack->count > MAX_HANDOFF + count ? stack->count - MAX_HANDOFF : 0;
    if (below_top)
        memcpy(items, items + below_top, count * sizeof *items);
    memmove(items + below_top, items + below_top + count,
            (stack->count - below_top) * sizeof *items);
}

static void hand_off_half(work_stack *stack)
{
    pthread_mutex_lock(&state.lock);
    if (!state.handoff_count) {
        size_t count = min_size(stack->count / 2, MAX_HANDOFF);
        memcpy(state.handoff, stack->items, count * sizeof *state.handoff);
        remove_oldest(stack, count);
        set_counts(state.busy, count);
        announce_change();
    }
    pthread_mutex_unlock(&state.lock);
}

static void *run_helper(void *unused);

static void start_helper(void)
{
    size_t member = state.started + 1;
    state.stacks[member] = state.job->stack_of(member);
    if (state.stacks[member] && tenure_spawn(&state.threads[member], "tenure-helper", run_helper))
        __atomic_store_n(&state.started, member, __ATOMIC_RELAXED);
    else
        state.size = member;
}

static bool prepare_helpers(void)
{
    if (state.size == 1 || !state.job->wants_help())
        return false;
    if (peek(&state.holders) > state.started && state.started + 1 < state.size)
        start_helper();
    while (state.placed < state.started)
        tenure_place_elsewhere(state.threads[++state.placed]);
    return true;
}

static bool someone_wants_work(size_t member)
{
    return !peek(&state.handoff_count) && (member || prepare_helpers()) &&
           peek(&state.holders) <= peek(&state.started);
}

/*
 * A member that holds all the work needs no atomic instructions, since others can get some only
 * by its own handoff. Returns how many turns the work took.
 */
static size_t empty_stack(size_t member, size_t turns_before_handoff)
{
    work_stack *stack = state.stacks[member];
    size_t turns = 0;
    while (stack->count) {
        set_turns(member, turns + 1);
        state.job->do_some(member, __atomic_load_n(&state.holders, __ATOMIC_ACQUIRE) > 1);
        if (++turns > turns_before_handoff && stack->count > 1 && someone_wants_work(member)) {
            hand_off_half(stack);
            turns_before_handoff = turns + peek(&state.interval);
        }
    }
    return turns;
}

/* Needs the lock, and lets go of it meanwhile. */
static void work_on_handoff(size_t member)
{
    take_handoff(state.stacks[member]);
    set_turns(member, 1);
    size_t interval = state.interval;
    pthread_mutex_unlock(&state.lock);
    size_t turns = empty_stack(member, 0);
    pthread_mutex_lock(&state.lock);
    __atomic_store_n(&state.interval, turns > 1 ? 0 : min_size(2 * interval + 1, MAX_INTERVAL),
                     __ATOMIC_RELAXED);
    set_turns(member, 0);
    set_counts(state.busy - 1, state.handoff_count);
    if (member && !state.busy)
        announce_change();
}

static void *run_helper(void *unused)
{
    pthread_mutex_lock(&state.lock);
    size_t member = ++state.arrived;
    while (!state.stopping) {
        if (state.handoff_count)
            work_on_handoff(member);
        else
            sleep_until_change(spin_for_change(SPIN_NS));
    }
    pthread_mutex_unlock(&state.lock);
    return unused;
}

/* A helper that has lost its processor holds up the whole pause, so it gets the leader's. */
static void await_helpers(void)
{
    size_t before[MAX_WORKERS] = {0};
    for (size_t member = 1; member <= state.started; member++)
        before[member] = peek(&activity[member].turns);
    uint64_t seen = spin_for_change(STALL_NS);
    bool moved_one = false;
    for (size_t member = 1; member <= state.started && state.changes == seen; member++) {
        if (before[member] && peek(&activity[member].turns) == before[member]) {
            tenure_place_here(state.threads[member]);
            moved_one = true;
        }
    }
    if (moved_one) {
        state.placed = 0;
        sleep_until_change(seen);
    }
}

void tenure_workers_run(void)
{
    state.stacks[0] = state.job->stack_of(0);
    state.placed = 0;
    empty_stack(0, FIRST_INTERVAL);
    if (__atomic_load_n(&state.holders, __ATOMIC_ACQUIRE) == 1)
        return;
    /* Waiting is a cancellation point, and a pause must not be cut short. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&state.lock);
    set_counts(state.busy - 1, state.handoff_count);
    while (state.holders) {
        if (state.handoff_count)
            work_on_handoff(0);
        else
            await_helpers();
    }
    set_counts(1, 0);
    pthread_mutex_unlock(&state.lock);
    pthread_setcancelstate(cancel_state, NULL);
}

void tenure_workers_shutdown(void)
{
    pthread_mutex_lock(&state.lock);
    state.stopping = true;
    announce_change();
    pthread_mutex_unlock(&state.lock);
    for (size_t member = 1; member <= state.started; member++)
        pthread_join(state.threads[member], NULL);
}
