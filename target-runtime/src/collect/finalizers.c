
#include <time.h>

#include "target-runtime/src/collect/steps.h"
#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/mutator/threads.h"

#define ATTACH_RETRY_NS 10000000

static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;

static struct finalizer_state {
    bool use_thread;
    bool started;
    bool stopping;
    pthread_t thread;
    size_t old_count; /* the first so many registered objects are old: minors skip them */
} state;

void tenure_finalizers_init(bool use_thread)
{
    state = (struct finalizer_state){.use_thread = use_thread};
}

/* This also runs when an exception leaves the finalizer. */
static void end_finalizer(struct tenure_mutator *const *mutator)
{
    (*mutator)->finalizing = NULL;
    __atomic_fetch_add(&tenure_heap.stats.finalizers_run, 1, __ATOMIC_RELAXED);
}

/* The object is always in the queue or in `finalizing`, and so always a root. */
static bool run_one(struct tenure_mutator *mutator, uintptr_t frame)
{
    tenure_lock();
    /* Finalizers do not nest. */
    size_t count = state.stopping || mutator->finalizing ? 0 : tenure_heap.finalizers.ready.count;
    if (!count) {
        tenure_unlock();
        return false;
    }
    struct tenure_finalizable entry = tenure_heap.finalizers.ready.items[count - 1];
    mutator->finalizing = entry.object;
    mutator->finalizer_frame = frame;
    PUBLISH(tenure_heap.finalizers.ready.count, count - 1);
    tenure_unlock();

    __attribute__((cleanup(end_finalizer))) struct tenure_mutator *const running = mutator;
    entry.function(&running->api, entry.object, entry.data);
    return true;
}

/* Out of line, so that no finalized object lingers in a frame that stays on the stack. */
__attribute__((noinline)) size_t tenure_run_finalizers(tenure_thread *thread)
{
    struct tenure_mutator *mutator = mutator_of(thread);
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    /* A call that is no deeper than the last finalizer's is not inside it: that one jumped out. */
    if (frame >= mutator->finalizer_frame)
        mutator->finalizing = NULL;
    size_t count = 0;
    for (; run_one(mutator, frame); count++)
        tenure_safepoint(thread);
    return count;
}

/* Returns NULL when it is time to stop. */
static void *wait_for_work(void *thread)
{
    tenure_lock();
    while (!tenure_heap.finalizers.ready.count && !state.stopping)
        tenure_wait(&work_arrived);
    bool stopping = state.stopping;
    tenure_unlock();
    return stopping ? NULL : thread;
}

/* Attaching takes a little memory, which the host may have to free first. NULL if told to stop. */
static tenure_thread *attach_when_possible(void)
{
    tenure_thread *thread;
    while (!(thread = tenure_attach("finalizer")) && wait_for_work(&state))
        nanosleep(&(struct timespec){.tv_nsec = ATTACH_RETRY_NS}, NULL);
    return thread;
}

static void *run_finalizer_thread(void *unused)
{
    tenure_thread *thread = attach_when_possible();
    if (!thread)
        return unused;
    PUBLISH(tenure_heap.finalizers.thread, mutator_of(thread));
    while (tenure_call_blocking(thread, wait_for_work, thread))
        tenure_run_finalizers(thread);
    PUBLISH(tenure_heap.finalizers.thread, NULL);
    tenure_detach(thread);
    return unused;
}

/* False if a thread is wanted and cannot be had. */
static bool ensure_thread(void)
{
    if (state.use_thread && !state.started && !state.stopping)
        state.started = tenure_spawn(&state.thread, "finalizer", run_finalizer_thread);
    return state.started == state.use_thread;
}

void tenure_finalizers_forked(void)
{
    if (state.started && pthread_equal(state.thread, pthread_self()))
        return;
    pthread_cond_init(&work_arrived, NULL);
    state.started = false;
    tenure_heap.finalizers.thread = NULL;
}

void tenure_finalizers_shutdown(void)
{
    tenure_lock();
    state.stopping = true;
    pthread_cond_signal(&work_arrived);
    tenure_unlock();
    if (state.started)
        pthread_join(state.thread, NULL);
}

bool tenure_add_finalizer(void *object, tenure_finalizer *function, void *data)
{
    if (!function || tenure_space_of(object) == TENURE_SPACE_NONE)
        return tenure_fail("a finalizer needs an object and a function");
    tenure_lock();
    /* The queue gets its room now, since a collection could not report a failure. */
    struct tenure_finalizers *tables = &tenure_heap.finalizers;
    bool added = ensure_thread() && TABLE_HAS_ROOM(tables->registered) &&
                 TABLE_RESERVE(tables->ready, tables->ready.count + tables->registered.count + 1);
    if (added)
        TABLE_PUSH(
            tenure_heap.finalizers.registered,
            (struct tenure_finalizable){.object = object, .function = function, .data = data});
    tenure_unlock();
    return added;
}

static void sort_out_registered(size_t first)
{
    struct tenure_finalizable *entries = tenure_heap.finalizers.registered.items;
    size_t kept = first;
    state.old_count = first;
    for (size_t i = first; i < tenure_heap.finalizers.registered.count; i++) {
        struct tenure_finalizable entry = entries[i];
        entry.object = tenure_tracer_survivor(entry.object);
        if (!entry.object) {
            TABLE_PUSH(tenure_heap.finalizers.ready, entries[i]);
        } else if (in_nursery(entry.object)) {
            entries[kept++] = entry;
        } else {
            entries[kept++] = entries[state.old_count];
            entries[state.old_count++] = entry;
        }
    }
    tenure_heap.finalizers.registered.count = kept;
}

void tenure_finalizers_collect(bool major)
{
    size_t first_new = tenure_heap.finalizers.ready.count;
    tenure_external_update(tenure_tracer_survivor, !major);
    sort_out_registered(major ? 0 : state.old_count);
    /* The child of a fork has finalizers but no thread for them yet. */
    if (tenure_heap.finalizers.ready.count)
        ensure_thread();
    if (first_new == tenure_heap.finalizers.ready.count)
        return;
    for (size_t i = first_new; i < tenure_heap.finalizers.ready.count; i++) {
        struct tenure_finalizable *entry = &tenure_heap.finalizers.ready.items[i];
        entry->object = tenure_tracer_root(entry->object);
    }
    tenure_weak_drain();
    tenure_weak_update_slots();
    pthread_cond_signal(&work_arrived);
}
