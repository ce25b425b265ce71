/*
 * Leaving the heap for a blocking call, and coming back early for a callback or by a jump. The
 * library is built with -fexceptions, so each cleanup also runs when an exception passes.
 */
#include <errno.h>

#include "target-runtime/src/mutator/threads.h"

static void end_blocking(const bool *unused)
{
    (void)unused;
    int error = errno;
    tenure_unblock(tenure_current_mutator());
    errno = error;
}

SAFEPOINT_ENTRY_PINNING_THIRD(tenure_call_blocking);
CALLED_FROM_ENTRY static void *tenure_call_blocking_from(tenure_thread *thread,
                                                         void *(*function)(void *), void *data,
                                                         const struct caller *caller)
{
    tenure_block(tenure_arrive(thread, caller));
    __attribute__((cleanup(end_blocking), unused)) const bool is_blocking = true;
    return function(data);
}

/* The blocking call that a callback interrupts. Its registers are still on the stack. */
struct interrupted {
    const struct caller *caller;
    uintptr_t unsafe_stack_pointer;
};

static void block_again(const struct interrupted *interrupted)
{
    int error = errno;
    struct tenure_mutator *mutator = tenure_current_mutator();
    tenure_note_position(mutator, interrupted->caller);
    mutator->unsafe_stack.start = interrupted->unsafe_stack_pointer;
    tenure_block(mutator);
    errno = error;
}

void *tenure_call_back(tenure_thread *thread, void *(*function)(tenure_thread *, void *),
                       void *data)
{
    struct tenure_mutator *mutator = mutator_of(thread);
    if (mutator->state == TENURE_THREAD_RUNNING)
        return function(thread, data);
    __attribute__((cleanup(block_again), unused)) const struct interrupted interrupted = {
        (const struct caller *)mutator->stack_pointer - 1, mutator->unsafe_stack.start};
    tenure_unblock(mutator);
    return function(thread, data);
}

void tenure_recover(tenure_thread *thread)
{
    struct tenure_mutator *mutator = mutator_of(thread);
    tenure_unblock(mutator);
    mutator->finalizing = NULL;
    tenure_find_current_fiber(mutator);
}
