
#include <string.h>

#include "target-runtime/src/mutator/sleepers.h"
#include "target-runtime/src/sanitizers.h"

static void free_fiber(struct tenure_fiber *fiber)
{
    free(fiber->frames);
    free((char *)fiber->name);
    free(fiber);
}

void tenure_fibers_shutdown(void)
{
    TABLE_EACH(fiber, tenure_heap.fibers)
        free_fiber(*fiber);
    tenure_sleepers_shutdown();
}

static bool check_fiber(const char *name, const void *stack, size_t size)
{
    if (!name || !stack || size < sizeof(struct caller))
        return tenure_fail("a fiber needs a name and a stack");
    return !unsafe_stack_pointer ||
           tenure_fail("fibers cannot be scanned under SafeStack, which has one stack a thread");
}

tenure_fiber *tenure_fiber_new(const char *name, void *stack, size_t size)
{
    if (!tenure_check_initialized() || !check_fiber(name, stack, size))
        return NULL;
    struct tenure_fiber *fiber = calloc(1, sizeof *fiber);
    char *copy = strdup(name);
    tenure_lock();
    bool added = fiber && copy && TABLE_HAS_ROOM(tenure_heap.fibers);
    if (added) {
        *fiber = (struct tenure_fiber){.name = copy,
                                       .stack_start = (uintptr_t)stack,
                                       .stack_end = (uintptr_t)stack + size,
                                       .position = tenure_heap.fibers.count};
        added = tenure_sleepers_add(fiber);
    }
    if (added)
        TABLE_PUSH(tenure_heap.fibers, fiber);
    tenure_unlock();
    if (added)
        return fiber;
    free(copy);
    free(fiber);
    tenure_fail("no memory for a fiber");
    return NULL;
}

void tenure_fiber_free(tenure_fiber *fiber)
{
    if (!fiber)
        return;
    if (!fiber->name || fiber->is_current)
        tenure_fatal("a fiber cannot be freed while a thread is on it, or if it is a thread's own");
    tenure_lock();
    tenure_sleepers_remove(fiber);
    struct tenure_fiber *last = tenure_heap.fibers.items[tenure_heap.fibers.count - 1];
    last->position = fiber->position;
    PUBLISH(tenure_heap.busy, true);
    tenure_heap.fibers.items[last->position] = last;
    tenure_heap.fibers.count--;
    PUBLISH(tenure_heap.busy, false);
    tenure_unlock();
    free_fiber(fiber);
}

tenure_fiber *tenure_fiber_current(tenure_thread *thread)
{
    return mutator_of(thread)->fiber;
}

/* A reader from outside trusts a count, so it is taken away first and given last. */
#define MOVE_FRAMES(to, from)                                                                      \
    do {                                                                                           \
        size_t frame_count = (from)->frame_count;                                                  \
        PUBLISH((from)->frame_count, 0);                                                           \
        (to)->frames = (from)->frames;                                                             \
        (to)->frame_capacity = (from)->frame_capacity;                                             \
        (to)->frames_dropped = (from)->frames_dropped;                                             \
        PUBLISH((to)->frame_count, frame_count);                                                   \
        (from)->frames = NULL;                                                                     \
    } while (0)

/* This needs no lock, since no pause can begin while the thread is running. */
static void make_current(struct tenure_mutator *mutator, struct tenure_fiber *to)
{
    struct tenure_fiber *from = mutator->fiber;
    if (from == to)
        return;
    MOVE_FRAMES(from, mutator);
    MOVE_FRAMES(mutator, to);
    from->is_current = false;
    from->last_active = tenure_heap.collection;
    to->is_current = true;
    PUBLISH(mutator->fiber, to);
}

static void arrive(struct tenure_mutator *mutator, struct tenure_fiber *fiber)
{
    make_current(mutator, fiber);
    fiber->patience |= 1; /* one that has been resumed is likely to be again */
    PUBLISH(fiber->stack_pointer, 0);
}

static void check_switch(const struct tenure_mutator *mutator, const struct tenure_fiber *to)
{
    if (!mutator || mutator->state != TENURE_THREAD_RUNNING)
        tenure_fatal("fibers can be switched only on an attached thread, outside a blocking call");
    if (to->is_current && to != mutator->fiber)
        tenure_fatal("thread %s switched to a fiber that another thread is on", mutator->name);
    if (!to->name && to != &mutator->own_stack)
        tenure_fatal("thread %s switched to another thread's own stack", mutator->name);
}

/* Where fibers are many, none of this is in the cache, and each miss would wait for the last. */
TENURE_INLINE void prefetch_for_resuming(const struct tenure_fiber *fiber)
{
    enum {
        AROUND = 4 * CACHE_LINE_SIZE
    };
    prefetch_for_writing(fiber, sizeof *fiber + CACHE_LINE_SIZE - 1);
    if (fiber->stack_pointer)
        prefetch_for_writing((char *)fiber->stack_pointer - AROUND, (size_t)2 * AROUND);
}

SAFEPOINT_ENTRY_PINNING_THIRD(tenure_fiber_switch);
CALLED_FROM_ENTRY static tenure_thread *tenure_fiber_switch_from(tenure_fiber *to,
                                                                 void (*transfer)(void *),
                                                                 void *data,
                                                                 const struct caller *caller)
{
    prefetch_for_resuming(to);
    struct tenure_mutator *mutator = tenure_current_mutator();
    check_switch(mutator, to);
    struct tenure_fiber *from = mutator->fiber;
    memcpy(from->saved_registers, caller->registers, sizeof caller->registers);
    from->resume_address = caller->return_address;
    from->fake_stack = asan_fake_stack ? asan_fake_stack() : NULL;
    PUBLISH(from->stack_pointer, (uintptr_t)(caller + 1));
    make_current(mutator, to);
    transfer(data);
    /* The fiber before this one may have ended without a switch, through uc_link. */
    mutator = tenure_current_mutator();
    arrive(mutator, from);
    return &mutator->api;
}

void tenure_find_current_fiber(struct tenure_mutator *mutator)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    struct tenure_fiber *found = mutator->fiber;
    if (!fiber_contains(found, here)) {
        found = &mutator->own_stack;
        tenure_lock();
        TABLE_EACH(fiber, tenure_heap.fibers)
            if (fiber_contains(*fiber, here))
                found = *fiber;
        tenure_unlock();
    }
    arrive(mutator, found);
}
