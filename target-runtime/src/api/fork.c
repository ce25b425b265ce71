/*
 * A fork is no safepoint, and does not wait for one: other threads may be anywhere outside the
 * heap lock. They do not exist in the child, which repairs what they may have left half done.
 */
#include "target-runtime/src/api/fork.h"

#include <string.h>
#include <unistd.h>

#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/collect/steps.h"
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/object.h"
#include "target-runtime/src/spaces/card_table.h"
#include "target-runtime/src/write_watch.h"

static bool is_registered;

/* Set before each fork, under the heap lock. */
static bool has_heap;
static pid_t parent;

static void before_fork(void)
{
    tenure_lock();
    has_heap = tenure_heap.phase != TENURE_PHASE_UNINITIALIZED;
    parent = getpid();
    if (has_heap)
        tenure_marker_suspend();
}

static void in_parent(void)
{
    if (has_heap)
        tenure_marker_resume(false);
    tenure_unlock();
}

/* For a thread that the fork cut off between a store and its card. */
static void dirty_all_cards(void)
{
    TABLE_EACH(block, tenure_heap.major.blocks)
        if ((*block)->has_references)
            dirty_cards((char *)*block, (char *)*block + TENURE_BLOCK_SIZE);
    TABLE_EACH(large, tenure_heap.large.objects)
        if (descriptor_of(large->object)->has_references)
            dirty_cards(large->object, (char *)large->object + large->size);
}

static void forget_thread(struct tenure_mutator *mutator)
{
    /* It may have been clearing a new TLAB, or have written a header but not yet the bump. */
    if (mutator->state == TENURE_THREAD_RUNNING && mutator->api.next < mutator->tlab_end)
        memset((void *)mutator->api.next, 0, mutator->tlab_end - mutator->api.next);
    /* The C library gives its stack to the child's next thread. */
    if (mutator->tid != parent)
        tenure_remove_roots_within(mutator->stack_start, mutator->stack_end);
    tenure_forget_mutator(mutator);
}

static void forget_other_threads(const struct tenure_mutator *survivor)
{
    bool any_was_running = false;
    for (struct tenure_mutator *mutator = tenure_heap.threads, *next; mutator; mutator = next) {
        next = mutator->next;
        if (mutator == survivor)
            continue;
        any_was_running |= mutator->state == TENURE_THREAD_RUNNING;
        forget_thread(mutator);
    }
    if (any_was_running)
        dirty_all_cards();
}

static void in_child(void)
{
    if (has_heap) {
        struct tenure_mutator *survivor = tenure_current_mutator();
        tenure_forget_spawned();
        tenure_marker_forked();
        tenure_workers_forked();
        tenure_pager_forked();
        tenure_watch_forked();
        tenure_finalizers_forked();
        tenure_threads_forked(survivor);
        forget_other_threads(survivor);
        if (survivor)
            survivor->tid = gettid();
    }
    tenure_unlock();
}

/* The C library drops the handlers if libtenure is unloaded. */
bool tenure_fork_init(void)
{
    int error = is_registered ? 0 : pthread_atfork(before_fork, in_parent, in_child);
    is_registered = !error;
    return is_registered || tenure_fail("cannot prepare for fork: %s", strerror(error));
}
