#include "target-runtime/src/mutator/threads.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "target-runtime/src/sanitizers.h"

static pthread_mutex_t heap_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t all_stopped = PTHREAD_COND_INITIALIZER;
static pthread_cond_t pause_ended = PTHREAD_COND_INITIALIZER;
static size_t running; /* threads that a pause must wait for */
static size_t waiting; /* threads that the end of this pause will make running */
static uint64_t pauses_ended;

void tenure_lock(void)
{
    pthread_mutex_lock(&heap_lock);
}

void tenure_unlock(void)
{
    pthread_mutex_unlock(&heap_lock);
}

/* A thread cancelled here would die holding the lock. */
void tenure_wait(pthread_cond_t *condition)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_wait(condition, &heap_lock);
    pthread_setcancelstate(cancel_state, NULL);
}

bool tenure_check_initialized(void)
{
    return __atomic_load_n(&tenure_heap.phase, __ATOMIC_ACQUIRE) != TENURE_PHASE_UNINITIALIZED ||
           tenure_fail("tenure_init() has not been called");
}

void tenure_stop_running(struct tenure_mutator *mutator, enum tenure_thread_state state)
{
    PUBLISH(mutator->state, state);
    if (!--running)
        pthread_cond_signal(&all_stopped);
}

/* The collector counts waiters as running on their behalf, so its next pause cannot starve them. */
void tenure_start_running(struct tenure_mutator *mutator)
{
    if (tenure_inline_state.stop_requested) {
        waiting++;
        for (uint64_t pause = pauses_ended; pause == pauses_ended;)
            tenure_wait(&pause_ended);
    } else {
        running++;
    }
    PUBLISH(mutator->state, TENURE_THREAD_RUNNING);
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
    tenure_stop_running(mutator, TENURE_THREAD_BLOCKING);
}

void tenure_unblock(struct tenure_mutator *mutator)
{
    if (mutator->state != TENURE_THREAD_BLOCKING)
        return;
    tenure_lock();
    tenure_start_running(mutator);
    /* Unless a collection has taken the TLAB away. */
    if (mutator->api.next)
        mutator->api.limit = mutator->limit_when_running;
    tenure_unlock();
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

struct tenure_mutator *tenure_enter(tenure_thread *thread, const struct caller *caller)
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
    tenure_lock();
    park_if_requested(mutator);
    return mutator;
}

/* A core does not record the time, so the wait leaves its length where a debugger can read it. */
static void wait_for_running_threads(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (running) {
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec++;
        if (pthread_cond_clockwait(&all_stopped, &heap_lock, CLOCK_MONOTONIC, &deadline) ==
            ETIMEDOUT)
            PUBLISH(tenure_heap.stop_waited_ms, tenure_heap.stop_waited_ms + 1000);
    }
    PUBLISH(tenure_heap.stop_waited_ms, 0);
    pthread_setcancelstate(cancel_state, NULL);
}

bool tenure_stop_world(struct tenure_mutator *mutator)
{
    if (park_if_requested(mutator))
        return false;
    PUBLISH(tenure_inline_state.stop_requested, true);
    tenure_stop_running(mutator, TENURE_THREAD_PARKED);
    if (running)
        wait_for_running_threads();
    return true;
}

void tenure_resume_world(struct tenure_mutator *mutator)
{
    PUBLISH(tenure_inline_state.stop_requested, false);
    running = waiting;
    waiting = 0;
    pauses_ended++;
    tenure_start_running(mutator);
    pthread_cond_broadcast(&pause_ended);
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
    tenure_inline_state.stop_requested = false;
    pthread_cond_init(&all_stopped, NULL);
    pthread_cond_init(&pause_ended, NULL);
}
