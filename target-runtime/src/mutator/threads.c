#include "target-runtime/src/mutator/threads.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t heap_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t all_stopped = PTHREAD_COND_INITIALIZER;
static pthread_cond_t pause_ended = PTHREAD_COND_INITIALIZER;
static size_t running; /* threads that a pause must wait for */
static size_t waiting; /* threads that the end of this pause will make running */
static uint64_t pauses_ended;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t attachment;
static int key_error;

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
    return tenure_heap.phase != TENURE_PHASE_UNINITIALIZED ||
           tenure_fail("tenure_init() has not been called");
}

static void stop_running(struct tenure_mutator *mutator, enum tenure_thread_state state)
{
    PUBLISH(mutator->state, state);
    if (!--running)
        pthread_cond_signal(&all_stopped);
}

/* The collector counts waiters as running on their behalf, so its next pause cannot starve them. */
static void start_running(struct tenure_mutator *mutator)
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
    stop_running(mutator, TENURE_THREAD_PARKED);
    start_running(mutator);
    return true;
}

struct tenure_mutator *tenure_enter(tenure_thread *thread, const struct caller *caller)
{
    struct tenure_mutator *mutator = mutator_of(thread);
    if (mutator->state != TENURE_THREAD_RUNNING)
        tenure_fatal("thread %s used the heap inside tenure_call_blocking()", mutator->name);
    memcpy(mutator->saved_registers, caller->registers, sizeof caller->registers);
    mutator->stack_pointer = (uintptr_t)(caller + 1);
    tenure_lock();
    park_if_requested(mutator);
    return mutator;
}

bool tenure_stop_world(struct tenure_mutator *mutator)
{
    if (park_if_requested(mutator))
        return false;
    PUBLISH(tenure_inline_state.stop_requested, true);
    stop_running(mutator, TENURE_THREAD_PARKED);
    while (running)
        tenure_wait(&all_stopped);
    return true;
}

void tenure_resume_world(struct tenure_mutator *mutator)
{
    PUBLISH(tenure_inline_state.stop_requested, false);
    running = waiting;
    waiting = 0;
    pauses_ended++;
    start_running(mutator);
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

SAFEPOINT_ENTRY_PINNING_THIRD(tenure_call_blocking);
CALLED_FROM_ENTRY static void *tenure_call_blocking_from(tenure_thread *thread,
                                                         void *(*function)(void *), void *data,
                                                         const struct caller *caller)
{
    struct tenure_mutator *mutator = tenure_enter(thread, caller);
    stop_running(mutator, TENURE_THREAD_BLOCKING);
    tenure_unlock();
    void *result = function(data);
    int error = errno;
    tenure_lock();
    start_running(mutator);
    tenure_unlock();
    errno = error;
    return result;
}

static void detach_at_exit(void *thread)
{
    tenure_detach(thread);
}

static void create_key(void)
{
    key_error = pthread_key_create(&attachment, detach_at_exit);
}

static int find_stack(struct tenure_mutator *mutator)
{
    pthread_attr_t attributes;
    int error = pthread_getattr_np(pthread_self(), &attributes);
    if (error)
        return error;
    void *start;
    size_t size;
    error = pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    mutator->stack_start = (uintptr_t)start;
    mutator->stack_end = (uintptr_t)start + size;
    return error;
}

static void free_mutator(struct tenure_mutator *mutator)
{
    free(mutator->frames);
    free((char *)mutator->name);
    free(mutator);
}

static struct tenure_mutator *new_mutator(const char *name)
{
    /* Whole cache lines, because the thread writes here at every allocation. */
    struct tenure_mutator *mutator =
        aligned_alloc(CACHE_LINE_SIZE, round_up(sizeof *mutator, CACHE_LINE_SIZE));
    if (!mutator) {
        tenure_fail("no memory to attach a thread");
        return NULL;
    }
    *mutator = (struct tenure_mutator){
        .tid = gettid(), .pthread = pthread_self(), .name = strdup(name ? name : "")};
    int error = mutator->name ? find_stack(mutator) : ENOMEM;
    if (!error)
        error = pthread_setspecific(attachment, &mutator->api);
    if (!error)
        return mutator;
    tenure_fail("cannot attach a thread: %s", strerror(error));
    free_mutator(mutator);
    return NULL;
}

static bool may_attach(void)
{
    pthread_once(&key_once, create_key);
    if (key_error)
        return tenure_fail("cannot attach a thread: %s", strerror(key_error));
    if (pthread_getspecific(attachment))
        return tenure_fail("this thread is already attached");
    return tenure_check_initialized();
}

tenure_thread *tenure_attach(const char *name)
{
    struct tenure_mutator *mutator = may_attach() ? new_mutator(name) : NULL;
    if (!mutator)
        return NULL;
    tenure_lock();
    start_running(mutator);
    mutator->next = tenure_heap.threads;
    PUBLISH(tenure_heap.threads, mutator);
    tenure_unlock();
    return &mutator->api;
}

/* The tail of the TLAB is zeros, so it needs no hole once the thread has gone. */
void tenure_detach(tenure_thread *thread)
{
    if (!thread)
        return;
    struct tenure_mutator *mutator = mutator_of(thread);
    pthread_setspecific(attachment, NULL);
    tenure_lock();
    struct tenure_mutator **link = &tenure_heap.threads;
    while (*link != mutator)
        link = &(*link)->next;
    PUBLISH(*link, mutator->next);
    /* A thread that was cancelled in a blocking call is already not running. */
    if (mutator->state == TENURE_THREAD_RUNNING)
        stop_running(mutator, TENURE_THREAD_PARKED);
    tenure_unlock();
    free_mutator(mutator);
}
