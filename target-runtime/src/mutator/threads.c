#include "target-runtime/src/mutator/threads.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "target-runtime/src/sanitizers.h"

#define SILENT_WAIT_MS 3000
#define STOPPING (SIZE_MAX / 2 + 1) /* in `running`, which then cannot rise */

static pthread_mutex_t heap_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t all_stopped = PTHREAD_COND_INITIALIZER;
static size_t running; /* threads that a pause must wait for; also changed without the lock */
static size_t waiting; /* threads that the end of this pause will make running */
static uint32_t pauses_ended; /* a futex */
static size_t sleepers;       /* on it */
static bool owes_wake;

void tenure_lock(void)
{
    pthread_mutex_lock(&heap_lock);
}

static void wake_sleepers(void)
{
    if (__atomic_load_n(&sleepers, __ATOMIC_SEQ_CST))
        syscall(SYS_futex, &pauses_ended, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* Woken any sooner, threads would take the collector's processor and then queue for its lock. */
void tenure_unlock(void)
{
    bool wakes = owes_wake;
    owes_wake = false;
    pthread_mutex_unlock(&heap_lock);
    if (wakes)
        wake_sleepers();
}

/* Before the lock is released by a wait. */
static void wake_after_pause(void)
{
    if (owes_wake)
        wake_sleepers();
    owes_wake = false;
}

/* A thread cancelled here would die holding the lock. */
void tenure_wait(pthread_cond_t *condition)
{
    int cancel_state;
    wake_after_pause();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_wait(condition, &heap_lock);
    pthread_setcancelstate(cancel_state, NULL);
}

bool tenure_check_initialized(void)
{
    return __atomic_load_n(&tenure_heap.phase, __ATOMIC_ACQUIRE) != TENURE_PHASE_UNINITIALIZED ||
           tenure_fail("tenure_init() has not been called");
}

/* Returns whether a pause was waiting for this thread alone. */
static bool leave(struct tenure_mutator *mutator, enum tenure_thread_state state)
{
    PUBLISH(mutator->state, state);
    return __atomic_sub_fetch(&running, 1, __ATOMIC_RELEASE) == STOPPING;
}

void tenure_stop_running(struct tenure_mutator *mutator, enum tenure_thread_state state)
{
    if (leave(mutator, state))
        pthread_cond_signal(&all_stopped);
}

static bool try_to_run(struct tenure_mutator *mutator)
{
    size_t count = __atomic_load_n(&running, __ATOMIC_SEQ_CST);
    do {
        if (count & STOPPING)
            return false;
    } while (!__atomic_compare_exchange_n(&running, &count, count + 1, true, __ATOMIC_SEQ_CST,
                                          __ATOMIC_SEQ_CST));
    PUBLISH(mutator->state, TENURE_THREAD_RUNNING);
    return true;
}

/* Without the lock. */
static void await_end_of_pause(uint32_t ended_before)
{
    __atomic_add_fetch(&sleepers, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&pauses_ended, __ATOMIC_SEQ_CST) == ended_before)
        syscall(SYS_futex, &pauses_ended, FUTEX_WAIT_PRIVATE, ended_before, NULL);
    __atomic_sub_fetch(&sleepers, 1, __ATOMIC_SEQ_CST);
}

/*
 * Without the lock. The next pause need not wait until every thread has had a processor again. But
 * one that finds a second pause is counted as running when that ends, so a third cannot starve it.
 */
static void run_after_pause(struct tenure_mutator *mutator)
{
    uint32_t ended = __atomic_load_n(&pauses_ended, __ATOMIC_SEQ_CST);
    if (try_to_run(mutator))
        return;
    await_end_of_pause(ended);
    if (try_to_run(mutator))
        return;
    tenure_lock();
    bool runs = try_to_run(mutator);
    waiting += !runs;
    ended = pauses_ended;
    tenure_unlock();
    if (!runs)
        await_end_of_pause(ended);
    PUBLISH(mutator->state, TENURE_THREAD_RUNNING);
}

void tenure_start_running(struct tenure_mutator *mutator)
{
    if (try_to_run(mutator))
        return;
    tenure_unlock();
    run_after_pause(mutator);
    tenure_lock();
}

static bool park_if_requested(struct tenure_mutator *mutator)
{
    if (!tenure_inline_state.stop_requested)
        return false;
    tenure_stop_running(mutator, TENURE_THREAD_PARKED);
    tenure_start_running(mutator);
    return true;
}

/* The inline allocator is disabled meanwhile, so that any use of it reaches tenure_enter(). */
void tenure_block(struct tenure_mutator *mutator)
{
    mutator->limit_when_running = mutator->api.limit;
    mutator->api.limit = 0;
    if (!leave(mutator, TENURE_THREAD_BLOCKING))
        return;
    tenure_lock();
    pthread_cond_signal(&all_stopped);
    tenure_unlock();
}

void tenure_unblock(struct tenure_mutator *mutator)
{
    if (mutator->state != TENURE_THREAD_BLOCKING)
        return;
    run_after_pause(mutator);
    /* Unless a collection has taken the TLAB away. */
    if (mutator->api.next)
        mutator->api.limit = mutator->limit_when_running;
}

/* True if the blocking call's frame is plainly gone. A jump may also leave no sign. */
__attribute__((no_sanitize_address)) static bool
has_jumped_out(const struct tenure_mutator *mutator, const struct caller *caller)
{
    const struct caller *blocker = (const struct caller *)mutator->stack_pointer - 1;
    return caller >= blocker || blocker->return_address != mutator->resume_address;
}

void tenure_note_position(struct tenure_mutator *mutator, const struct caller *caller)
{
    memcpy(mutator->saved_registers, caller->registers, sizeof caller->registers);
    mutator->resume_address = caller->return_address;
    mutator->stack_pointer = (uintptr_t)(caller + 1);
    if (asan_fake_stack)
        mutator->fake_stack = asan_fake_stack();
    if (unsafe_stack_pointer)
        mutator->unsafe_stack = (struct tenure_range){.start = (uintptr_t)unsafe_stack_pointer(),
                                                      .end = (uintptr_t)unsafe_stack_end()};
}

struct tenure_mutator *tenure_arrive(tenure_thread *thread, const struct caller *caller)
{
    struct tenure_mutator *mutator = mutator_of(thread);
    if (mutator->state != TENURE_THREAD_RUNNING) {
        if (!has_jumped_out(mutator, caller))
            tenure_fatal("thread %s used the heap inside tenure_call_blocking(); a callback needs "
                         "tenure_call_back(), and a longjmp out of it tenure_recover()",
                         mutator->name);
        tenure_unblock(mutator);
    }
    tenure_note_position(mutator, caller);
    return mutator;
}

struct tenure_mutator *tenure_enter(tenure_thread *thread, const struct caller *caller)
{
    struct tenure_mutator *mutator = tenure_arrive(thread, caller);
    tenure_lock();
    park_if_requested(mutator);
    return mutator;
}

static void name_running_threads(void)
{
    for (struct tenure_mutator *mutator = tenure_heap.threads; mutator; mutator = mutator->next) {
        if (__atomic_load_n(&mutator->state, __ATOMIC_RELAXED) != TENURE_THREAD_RUNNING ||
            mutator->was_named)
            continue;
        mutator->was_named = true;
        tenure_say("a collection has waited %d seconds for thread \"%s\" (tid %d), and all "
                   "other threads wait with it; call tenure_safepoint() in its long loops, and "
                   "wrap its waits in tenure_call_blocking()",
                   SILENT_WAIT_MS / 1000, mutator->name, mutator->tid);
    }
}

/* A core does not record the time, so the wait leaves its length where a debugger can read it. */
static void wait_for_running_threads(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    wake_after_pause();
    while (__atomic_load_n(&running, __ATOMIC_ACQUIRE) != STOPPING) {
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec++;
        if (pthread_cond_clockwait(&all_stopped, &heap_lock, CLOCK_MONOTONIC, &deadline) !=
            ETIMEDOUT)
            continue;
        PUBLISH(tenure_heap.stop_waited_ms, tenure_heap.stop_waited_ms + 1000);
        if (tenure_heap.stop_waited_ms == SILENT_WAIT_MS)
            name_running_threads();
    }
    PUBLISH(tenure_heap.stop_waited_ms, 0);
    pthread_setcancelstate(cancel_state, NULL);
}

bool tenure_stop_world(struct tenure_mutator *mutator)
{
    if (park_if_requested(mutator))
        return false;
    PUBLISH(tenure_inline_state.stop_requested, true);
    leave(mutator, TENURE_THREAD_PARKED);
    if (__atomic_or_fetch(&running, STOPPING, __ATOMIC_SEQ_CST) != STOPPING)
        wait_for_running_threads();
    return true;
}

void tenure_resume_world(struct tenure_mutator *mutator)
{
    PUBLISH(tenure_inline_state.stop_requested, false);
    PUBLISH(mutator->state, TENURE_THREAD_RUNNING);
    __atomic_store_n(&running, waiting + 1, __ATOMIC_SEQ_CST);
    waiting = 0;
    __atomic_store_n(&pauses_ended, pauses_ended + 1, __ATOMIC_SEQ_CST);
    owes_wake = true;
}

SAFEPOINT_ENTRY(tenure_safepoint_slow);
CALLED_FROM_ENTRY static void tenure_safepoint_slow_from(tenure_thread *thread, uintptr_t second,
                                                         uintptr_t third,
                                                         const struct caller *caller)
{
    (void)second;
    (void)third;
    tenure_enter(thread, caller);
    tenure_unlock();
}

void tenure_threads_forked(const struct tenure_mutator *survivor)
{
    running = survivor && survivor->state == TENURE_THREAD_RUNNING;
    waiting = 0;
    sleepers = 0;
    tenure_inline_state.stop_requested = false;
    pthread_cond_init(&all_stopped, NULL);
}
