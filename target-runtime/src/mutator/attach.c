
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "target-runtime/src/mutator/threads.h"

/* It lasts only as long as the heap: a process has few keys, and may load the library often. */
static pthread_key_t attachment;
static bool has_key;

static void detach_at_exit(void *thread)
{
    tenure_detach(thread);
}

bool tenure_attach_init(void)
{
    int error = pthread_key_create(&attachment, detach_at_exit);
    has_key = !error;
    return has_key || tenure_fail("cannot create a thread key: %s", strerror(error));
}

void tenure_attach_shutdown(void)
{
    if (has_key)
        pthread_key_delete(attachment);
    has_key = false;
}

struct tenure_mutator *tenure_current_mutator(void)
{
    tenure_thread *thread = has_key ? pthread_getspecific(attachment) : NULL;
    return thread ? mutator_of(thread) : NULL;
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
    mutator->own_stack = (struct tenure_fiber){
        .stack_start = mutator->stack_start, .stack_end = mutator->stack_end, .is_current = true};
    mutator->fiber = &mutator->own_stack;
    return error;
}

static void free_mutator(struct tenure_mutator *mutator)
{
    free(mutator->frames);
    free(mutator->own_stack.frames);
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
    return tenure_check_initialized() &&
           (!tenure_current_mutator() || tenure_fail("this thread is already attached"));
}

tenure_thread *tenure_attach(const char *name)
{
    struct tenure_mutator *mutator = may_attach() ? new_mutator(name) : NULL;
    if (!mutator)
        return NULL;
    tenure_lock();
    tenure_start_running(mutator);
    mutator->next = tenure_heap.threads;
    PUBLISH(tenure_heap.threads, mutator);
    tenure_unlock();
    return &mutator->api;
}

void tenure_forget_mutator(struct tenure_mutator *mutator)
{
    struct tenure_mutator **link = &tenure_heap.threads;
    while (*link != mutator)
        link = &(*link)->next;
    PUBLISH(*link, mutator->next);
    mutator->fiber->is_current = false;
    free_mutator(mutator);
}

/* The tail of the TLAB is zeros, so it needs no hole once the thread has gone. */
void tenure_detach(tenure_thread *thread)
{
    if (!thread)
        return;
    struct tenure_mutator *mutator = mutator_of(thread);
    pthread_setspecific(attachment, NULL);
    tenure_lock();
    /* A thread that was cancelled in a blocking call is already not running. */
    if (mutator->state == TENURE_THREAD_RUNNING)
        tenure_stop_running(mutator, TENURE_THREAD_PARKED);
    tenure_forget_mutator(mutator);
    tenure_unlock();
}
