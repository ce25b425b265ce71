
#include <sched.h>
#include <time.h>

#include "target-runtime/src/collect/marking.h"
#include "target-runtime/src/collect/own_threads.h"

/* Falling asleep and waking take longer than a step of marking, or than most suspensions. */
#define SPIN_NS 100000
#define NAP_NS 50000
#define TURN_NS 500000
/* A marker that has taken no step for this long has no processor. */
#define STALL_NS 500000

static struct marker_state {
    pthread_mutex_t lock; /* held by whoever is marking */
    pthread_cond_t changed;
    pthread_t thread;
    bool started;
    bool is_placed; /* away from the thread that last woke it */
    bool stopping;
    bool must_yield;
    bool idle;
    uint64_t active_ns; /* when a step was last taken, or the thread was woken to take one */
} __attribute__((aligned(CACHE_LINE_SIZE))) state;

static void reset(void)
{
    state = (struct marker_state){
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .idle = true};
}

void tenure_marker_init(void)
{
    reset();
    tenure_marking_init();
}

/* Marking stays open, and the next automatic pause starts a new thread to go on with it. */
void tenure_marker_forked(void)
{
    reset();
}

static bool must_yield(void)
{
    return __atomic_load_n(&state.must_yield, __ATOMIC_RELAXED);
}

static void set_idle(bool idle)
{
    __atomic_store_n(&state.idle, idle, __ATOMIC_RELAXED);
}

static void give_way(void)
{
    pthread_mutex_unlock(&state.lock);
    for (uint64_t deadline = tenure_now_ns() + SPIN_NS; must_yield() && tenure_now_ns() < deadline;)
        arch_relax();
    pthread_mutex_lock(&state.lock);
    if (must_yield())
        pthread_cond_wait(&state.changed, &state.lock);
}

/* With every processor busy, one of the host's threads would wait for a whole time slice. */
static void offer_processor(uint64_t *turn_began_ns)
{
    if (tenure_now_ns() - *turn_began_ns < TURN_NS)
        return;
    pthread_mutex_unlock(&state.lock);
    sched_yield();
    pthread_mutex_lock(&state.lock);
    *turn_began_ns = tenure_now_ns();
}

static void note_activity(void)
{
    __atomic_store_n(&state.active_ns, tenure_now_ns(), __ATOMIC_RELAXED);
}

static void take_step(void)
{
    note_activity();
    if (tenure_marking_step())
        return;
    set_idle(true);
    pthread_cond_broadcast(&state.changed);
}

static void *run_marker(void *unused)
{
    /* So that waking this thread does not preempt the one that has just ended a pause. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    pthread_mutex_lock(&state.lock);
    for (uint64_t turn_began_ns = 0; !state.stopping; offer_processor(&turn_began_ns)) {
        if (state.idle) {
            pthread_cond_wait(&state.changed, &state.lock);
        } else if (must_yield()) {
            give_way();
        } else {
            take_step();
        }
    }
    pthread_mutex_unlock(&state.lock);
    return unused;
}

bool tenure_marker_available(void)
{
    if (!state.started)
        state.started = tenure_spawn(&state.thread, "tenure-marker", run_marker);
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
    for (uint64_t deadline = tenure_now_ns() + SPIN_NS; tenure_now_ns() < deadline; arch_relax())
        if (!pthread_mutex_trylock(&state.lock))
            return;
    if (state.started)
        tenure_place_here(state.thread);
    pthread_mutex_lock(&state.lock);
    state.is_placed = false;
}

void tenure_marker_resume(bool wake)
{
    bool was_idle = state.idle;
    set_idle(!tenure_marking_is_open() || (was_idle && !wake) || !tenure_marker_available());
    __atomic_store_n(&state.must_yield, false, __ATOMIC_RELAXED);
    if (!state.idle && (was_idle || !state.is_placed)) {
        tenure_place_elsewhere(state.thread);
        state.is_placed = true;
    }
    note_activity();
    bool news = !was_idle || !state.idle || state.stopping;
    pthread_mutex_unlock(&state.lock);
    if (news)
        pthread_cond_broadcast(&state.changed);
}

static bool may_go_on_until(uint64_t deadline)
{
    return !tenure_marker_is_idle() && !must_yield() && tenure_now_ns() < deadline &&
           !__atomic_load_n(&tenure_inline_state.stop_requested, __ATOMIC_RELAXED);
}

bool tenure_marker_is_stalled(void)
{
    return !tenure_marker_is_idle() &&
           __atomic_load_n(&state.active_ns, __ATOMIC_RELAXED) + STALL_NS < tenure_now_ns();
}

/* False if the marker has a processor, or has lost it in the middle of a turn. */
static bool stand_in_until(uint64_t deadline)
{
    if (!tenure_marker_is_stalled() || pthread_mutex_trylock(&state.lock))
        return false;
    while (may_go_on_until(deadline))
        take_step();
    pthread_mutex_unlock(&state.lock);
    return true;
}

void tenure_marker_await_briefly(uint64_t limit_ns)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    uint64_t deadline = tenure_now_ns() + limit_ns;
    while (!stand_in_until(deadline) && may_go_on_until(deadline))
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

static void *wait_until_idle(void *unused)
{
    pthread_mutex_lock(&state.lock);
    while (!state.idle)
        pthread_cond_wait(&state.changed, &state.lock);
    pthread_mutex_unlock(&state.lock);
    return unused;
}

void tenure_await_marker(tenure_thread *thread)
{
    tenure_call_blocking(thread, wait_until_idle, NULL);
}
