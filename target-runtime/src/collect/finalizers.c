#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/collect/steps.h"
#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/mutator/threads.h"

#define ATTACH_RETRY_NS 10000000
/* After so many new finalizers, a thread may wait this long for the old ones to run. */
#define ADDED_PER_WAIT 256
#define LONGEST_WAIT_NS 1000000
/* So many waits in which none ends are more than the scheduler would explain. */
#define MOST_VAIN_WAITS 16
/* A locked instruction costs a good part of what a short finalizer does. */
#define COUNTED_AT_ONCE 64

static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
static sem_t queue_emptied;

static struct finalizer_state {
    bool use_thread;
    bool started;
    bool may_be_placed; /* the thread sleeps, and will restore its affinity as it wakes */
    pthread_t thread;
    size_t old_count;         /* the first so many registered objects are old: minors skip them */
    size_t ready_after_pause; /* reading the present count would slow the thread that lowers it */
    size_t added;             /* since the last collection */
    size_t readied;           /* ever */
    size_t begun_at_last_wait;
    bool is_adding;    /* a lock on the table of the registered, cheaper than the heap's */
    size_t vain_waits; /* in a row */
    size_t waiters;    /* for queue_emptied */
} __attribute__((aligned(CACHE_LINE_SIZE))) state;

static bool stopping; /* apart from the rest, which each new finalizer changes */

void tenure_finalizers_init(bool use_thread)
{
    state = (struct finalizer_state){.use_thread = use_thread};
    stopping = false;
    sem_init(&queue_emptied, 0, 0);
}

/* These two also run when an exception leaves a finalizer. */
static void count_finalizers(struct tenure_mutator *const *mutator)
{
    if ((*mutator)->uncounted_finalizers)
        __atomic_fetch_add(&tenure_heap.stats.finalizers_run, (*mutator)->uncounted_finalizers,
                           __ATOMIC_RELAXED);
    (*mutator)->uncounted_finalizers = 0;
}

static void end_finalizer(struct tenure_mutator *const *mutator)
{
    (*mutator)->finalizing = NULL;
    if (++(*mutator)->uncounted_finalizers == COUNTED_AT_ONCE)
        count_finalizers(mutator);
}

static size_t ready_count(void)
{
    return __atomic_load_n(&tenure_heap.finalizers.ready.count, __ATOMIC_RELAXED);
}

/*
 * The object is always in the queue or in `finalizing`, and so always a root. No lock is needed,
 * since only a pause adds to the queue, and none can begin while this thread runs.
 */
static bool take_ready(struct tenure_mutator *mutator, struct tenure_finalizable *entry)
{
    struct tenure_finalizers *tables = &tenure_heap.finalizers;
    for (size_t count = ready_count(); count;) {
        *entry = __atomic_load_n(&tables->ready.items, __ATOMIC_ACQUIRE)[count - 1];
        mutator->finalizing = entry->object;
        if (__atomic_compare_exchange_n(&tables->ready.count, &count, count - 1, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return true;
    }
    mutator->finalizing = NULL;
    return false;
}

static bool run_one(struct tenure_mutator *mutator, uintptr_t frame)
{
    struct tenure_finalizable entry;
    /* Finalizers do not nest. */
    if (__atomic_load_n(&stopping, __ATOMIC_RELAXED) || mutator->finalizing ||
        !take_ready(mutator, &entry))
        return false;
    mutator->finalizer_frame = frame;

    __attribute__((cleanup(end_finalizer))) struct tenure_mutator *const running = mutator;
    entry.function(&running->api, entry.object, entry.data);
    return true;
}

/* Out of line, so that no finalized object lingers in a frame that stays on the stack. */
__attribute__((noinline)) size_t tenure_run_finalizers(tenure_thread *thread)
{
    __attribute__((cleanup(count_finalizers))) struct tenure_mutator *const mutator =
        mutator_of(thread);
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
    cpu_set_t allowed;
    bool was_awaited = state.waiters && !sched_getaffinity(0, sizeof allowed, &allowed);
    state.may_be_placed = was_awaited;
    for (; state.waiters && !ready_count(); state.waiters--)
        sem_post(&queue_emptied);
    while (!ready_count() && !stopping)
        tenure_wait(&work_arrived);
    state.may_be_placed = false;
    void *result = stopping ? NULL : thread;
    tenure_unlock();
    if (was_awaited)
        sched_setaffinity(0, sizeof allowed, &allowed);
    return result;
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
    if (state.use_thread && !state.started && !stopping)
        state.started = tenure_spawn(&state.thread, "finalizer", run_finalizer_thread);
    return state.started == state.use_thread;
}

void tenure_finalizers_forked(void)
{
    state.is_adding = false;
    if (state.started && pthread_equal(state.thread, pthread_self()))
        return;
    pthread_cond_init(&work_arrived, NULL);
    state.started = false;
    state.may_be_placed = false;
    tenure_heap.finalizers.thread = NULL;
}

void tenure_finalizers_shutdown(void)
{
    tenure_lock();
    PUBLISH(stopping, true);
    pthread_cond_signal(&work_arrived);
    tenure_unlock();
    if (state.started)
        pthread_join(state.thread, NULL);
}

static size_t queue_room_wanted(void)
{
    return state.ready_after_pause + tenure_heap.finalizers.registered.count + 1;
}

/* The queue gets its room early, since a collection could not report a failure. */
static bool make_room_in_queue(void)
{
    struct tenure_finalizers *tables = &tenure_heap.finalizers;
    size_t wanted = queue_room_wanted();
    if (wanted <= tables->ready.capacity)
        return true;
    size_t capacity = state.ready_after_pause; /* so that no more is copied, and made resident */
    if (!tenure_table_grow(&tables->ready.items, &capacity, sizeof *tables->ready.items, 2 * wanted,
                           true))
        return false;
    tables->ready.capacity = capacity;
    return true;
}

/*
 * Or a program that adds finalizers faster than they run would fill its memory with the queue. The
 * waits end when they get nowhere, since a finalizer may be waiting for this thread.
 */
static bool should_wait(void)
{
    if (state.added % ADDED_PER_WAIT || !ready_count() || !state.started ||
        pthread_equal(state.thread, pthread_self()))
        return false;
    size_t begun = state.readied - ready_count();
    state.vain_waits = begun == state.begun_at_last_wait ? state.vain_waits + 1 : 0;
    state.begun_at_last_wait = begun;
    if (state.vain_waits >= MOST_VAIN_WAITS)
        return false;
    state.waiters++;
    return true;
}

/* Asleep, since the finalizer thread may need this processor. A post may be for an earlier wait. */
static void await_queue(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    uint64_t end_ns = tenure_now_ns() + LONGEST_WAIT_NS;
    struct timespec deadline = {(time_t)(end_ns / 1000000000), (long)(end_ns % 1000000000)};
    while (!sem_clockwait(&queue_emptied, CLOCK_MONOTONIC, &deadline) && ready_count())
        continue;
    pthread_setcancelstate(cancel_state, NULL);
}

static bool try_to_begin_adding(void)
{
    return !__atomic_exchange_n(&state.is_adding, true, __ATOMIC_ACQUIRE);
}

/* Whoever has the table is done in a moment, unless it has lost its processor. */
static void begin_adding(void)
{
    enum {
        SPINS = 200
    };
    for (size_t tries = 0; !try_to_begin_adding(); tries++) {
        if (tries < SPINS)
            arch_relax();
        else /* Unlike nanosleep(), this is no cancellation point. */
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1}, NULL);
    }
}

static void end_adding(void)
{
    __atomic_store_n(&state.is_adding, false, __ATOMIC_RELEASE);
}

static void register_finalizer(struct tenure_finalizable entry)
{
    TABLE_PUSH(tenure_heap.finalizers.registered, entry);
    __atomic_store_n(&state.added, state.added + 1, __ATOMIC_RELAXED);
}

/* A running thread keeps pauses away by itself. False if storing the entry is not enough. */
static bool add_without_heap_lock(struct tenure_finalizable entry)
{
    const struct tenure_mutator *mutator = tenure_current_mutator();
    if (!mutator || mutator->state != TENURE_THREAD_RUNNING || !try_to_begin_adding())
        return false;
    const struct tenure_finalizers *tables = &tenure_heap.finalizers;
    bool is_plain = state.added && (state.added + 1) % ADDED_PER_WAIT &&
                    tables->registered.count < tables->registered.capacity &&
                    queue_room_wanted() <= tables->ready.capacity;
    if (is_plain)
        register_finalizer(entry);
    end_adding();
    return is_plain;
}

bool tenure_add_finalizer(void *object, tenure_finalizer *function, void *data)
{
    if (!function || tenure_space_of(object) == TENURE_SPACE_NONE)
        return tenure_fail("a finalizer needs an object and a function");
    struct tenure_finalizable entry = {.object = object, .function = function, .data = data};
    if (add_without_heap_lock(entry))
        return true;
    tenure_lock();
    begin_adding();
    bool added = ensure_thread() && TABLE_HAS_ROOM(tenure_heap.finalizers.registered) &&
                 make_room_in_queue();
    if (added)
        register_finalizer(entry);
    bool waits = added && should_wait();
    end_adding();
    tenure_unlock();
    if (waits)
        await_queue();
    return added;
}

size_t tenure_finalizers_added(void)
{
    return __atomic_load_n(&state.added, __ATOMIC_RELAXED);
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
    state.added = 0;
    state.ready_after_pause = tenure_heap.finalizers.ready.count;
    state.readied += state.ready_after_pause - first_new;
    /* The child of a fork has finalizers but no thread for them yet. */
    if (tenure_heap.finalizers.ready.count)
        ensure_thread();
    if (first_new == tenure_heap.finalizers.ready.count)
        return;
    tenure_tracer_keep_young();
    for (size_t i = first_new; i < tenure_heap.finalizers.ready.count; i++) {
        struct tenure_finalizable *entry = &tenure_heap.finalizers.ready.items[i];
        entry->object = tenure_tracer_root(entry->object);
    }
    tenure_weak_drain();
    tenure_weak_update_slots();
    /* This thread will probably wait again, and what the finalizers free is in its cache. */
    if (state.may_be_placed)
        tenure_place_here(state.thread);
    pthread_cond_signal(&work_arrived);
}
