#include "inspector/analysis/findings/hang_findings.h"

#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/findings/idle_findings.h"
#include "inspector/analysis/roots/finalizers.h"
#include "inspector/analysis/threads/backlog.h"
#include "inspector/analysis/threads/movement.h"

enum {
    // How long a running process is watched: to confirm what its waits show, and where only time
    // can tell.
    CONFIRMING_MILLISECONDS = 100,
    STUCK_MILLISECONDS = 1000,
    // A pool below its limit adds two workers a second, so a shorter queue is soon served.
    LEAST_QUEUE_OF_GROWING_POOL = 8,
    LEAST_BACKLOG_OF_SLEEPING_FINALIZER = 1000,
};

struct examination {
    struct diagnosis *diagnosis;
    struct inspection *inspection;
    struct wait_analysis wait_analysis;
    enum wait_duration *duration;
};

static enum thread_movement watch(struct examination *examination, const struct heap_thread *thread,
                                  unsigned milliseconds)
{
    return threads_watch(examination->inspection, &(thread_list){&thread, 1, 1}, milliseconds);
}

static struct wait named_wait(struct examination *examination, const struct heap_thread *thread)
{
    return wait_kept(examination->diagnosis, wait_of(&examination->wait_analysis.waits, thread));
}

static enum wait_duration duration_of(const struct examination *examination,
                                      const struct heap_thread *thread)
{
    return examination->duration[thread - examination->inspection->heap->threads.items];
}

// Locks prove a deadlock by themselves. A posted method may be just about to run elsewhere, and the
// holder of a semaphore is inferred.
static bool ends_by_itself(struct examination *examination, const struct deadlock *deadlock)
{
    bool is_proven = deadlock->is_certain;
    VECTOR_EACH(thread, &deadlock->threads) {
        const struct wait *wait = wait_of(&examination->wait_analysis.waits, *thread);
        is_proven &=
            !wait->context_class && wait->kind != WAIT_SEMAPHORE && wait->kind != WAIT_HANDLE;
    }
    return !is_proven && threads_watch(examination->inspection, &deadlock->threads,
                                       CONFIRMING_MILLISECONDS) == MOVEMENT_SEEN;
}

static void examine_deadlocks(struct examination *examination)
{
    struct diagnosis *diagnosis = examination->diagnosis;
    VECTOR_EACH(deadlock, &examination->wait_analysis.deadlocks) {
        if (ends_by_itself(examination, deadlock))
            continue;
        struct wait *waits = arena_new(&diagnosis->arena, deadlock->threads.count, sizeof *waits);
        for (size_t i = 0; i < deadlock->threads.count; i++)
            waits[i] = named_wait(examination, deadlock->threads.items[i]);
        struct deadlocked_threads found = {waits, deadlock->threads.count, deadlock->behind.count,
                                           deadlock->is_certain, deadlock->is_abandoned};
        diagnosis_add(diagnosis,
                      !found.is_certain                          ? FINDING_POSSIBLE_DEADLOCK
                      : found.count == 1 && waits->context_class ? FINDING_BLOCKED_CONTEXT
                                                                 : FINDING_DEADLOCK,
                      &found, sizeof found);
    }
}

// A core does not say how long the stop has taken, and a debugger that stops threads one by one, in
// the order of their tids, makes the first of them late itself. But a thread that sleeps in the
// program's own native code, after an earlier thread has answered, is very likely not listening.
static bool ignores_suspension(const struct heap *heap, const struct heap_thread *late)
{
    bool has_earlier_answer = false;
    for (const struct heap_thread *thread = heap->threads.items; thread < late; thread++)
        has_earlier_answer |=
            thread->stop_role == STOP_ROLE_STOPPED || thread->stop_role == STOP_ROLE_COLLECTOR;
    return has_earlier_answer && late->wait.is_asleep &&
           (heap->execution.has_class_library ? foreign_call(late, 0) != NULL
                                              : late->wait.resource != RESOURCE_NATIVE_MUTEX);
}

static void examine_world_stop(struct examination *examination)
{
    const struct heap *heap = examination->inspection->heap;
    thread_list late = late_threads(heap);
    if (!late.count)
        return;
    uint64_t waited = heap->execution.stop_milliseconds;
    enum thread_movement movement =
        waited >= STUCK_MILLISECONDS
            ? MOVEMENT_NONE
            : threads_watch(examination->inspection, &late, STUCK_MILLISECONDS - (unsigned)waited);
    bool all_ignore_suspension = movement == MOVEMENT_UNKNOWN;
    VECTOR_EACH(thread, &late)
        all_ignore_suspension = all_ignore_suspension && ignores_suspension(heap, *thread);
    struct stuck_collection found = {late.items[0], movement == MOVEMENT_NONE};
    // A thread that is crashing does not stop either, but that is not what is wrong.
    if ((found.is_proven || all_ignore_suspension) && !found.first->fault.has_address)
        diagnosis_add(examination->diagnosis, FINDING_STUCK_COLLECTION, &found, sizeof found);
    vector_free(&late);
}

static void find_commonest_wait(struct examination *examination, struct starved_pool *found)
{
    struct map counts = {0};
    const struct heap_thread *example = NULL;
    VECTOR_EACH(worker, &examination->wait_analysis.pool.workers) {
        const struct wait *wait = wait_of(&examination->wait_analysis.waits, *worker);
        uint64_t count =
            ++*map_at(&counts, (wait->caller ? hash_text(wait->caller->name) : 0) + wait->kind);
        if (count > found->alike) {
            found->alike = count;
            example = *worker;
        }
    }
    found->commonest = named_wait(examination, example);
    map_free(&counts);
}

// A timer's callback needs a worker too.
static bool needs_a_worker(struct examination *examination, const struct heap_thread *thread)
{
    const struct wait_analysis *analysis = &examination->wait_analysis;
    const struct await *cause = awaits_cause_of(&analysis->awaits, thread);
    return cause && wait_of(&analysis->waits, thread)->limit == WAIT_FOREVER &&
           (cause->is_in_pool || cause->state == AWAIT_QUEUED || cause->state == AWAIT_DELAY);
}

// Of a pool that is at its limit.
static void examine_pool_cycle(struct examination *examination, const struct starved_pool *starved)
{
    const thread_list *workers = &examination->wait_analysis.pool.workers;
    VECTOR_EACH(worker, workers)
        if (!needs_a_worker(examination, *worker))
            return;
    struct arena *arena = &examination->diagnosis->arena;
    struct stall_step step = {.wait = starved->commonest};
    struct stalled_queue found = {
        arena_copy(arena, &step, 1, sizeof step),
        1,
        END_CYCLE,
        .needs_pool = true,
        .threads = {(const struct heap_thread **)arena_copy(arena, (const void *)workers->items,
                                                            workers->count, sizeof(void *)),
                    workers->count, workers->count},
        .elsewhere = workers->count - starved->alike};
    diagnosis_add(examination->diagnosis, FINDING_ASYNC_DEADLOCK, &found, sizeof found);
}

static void examine_pool(struct examination *examination)
{
    const struct pool *pool = &examination->wait_analysis.pool;
    bool is_full = pool->state.is_known && pool->state.busy >= pool->state.limit;
    bool is_long = pool->queued.count >= LEAST_QUEUE_OF_GROWING_POOL;
    if (!pool->workers.count || pool->workers.count < pool->state.busy ||
        pool->state.busy < pool->state.allowed || !(is_long || (is_full && pool->queued.count)))
        return;
    // Workers that read sockets may be served fast enough.
    enum wait_duration least = is_full && is_long ? DURATION_UNTIL_INPUT : DURATION_LONG;
    VECTOR_EACH(worker, &pool->workers)
        if (duration_of(examination, *worker) < least)
            return;
    if (threads_watch(examination->inspection, &pool->workers, CONFIRMING_MILLISECONDS) ==
        MOVEMENT_SEEN)
        return;
    struct starved_pool found = {.state = pool->state, .queued = pool->queued.count};
    find_commonest_wait(examination, &found);
    diagnosis_add(examination->diagnosis, FINDING_STARVED_POOL, &found, sizeof found);
    if (is_full)
        examine_pool_cycle(examination, &found);
}

static bool is_finalizing(const struct heap *heap, const struct heap_thread *thread)
{
    VECTOR_EACH(root, &heap->roots)
        if (root->kind == ROOT_FINALIZER && root->thread == thread - heap->threads.items)
            return true;
    return finalizer_frame(thread);
}

static bool is_finalizer_blocked(struct examination *examination, struct blocked_finalizer *found)
{
    const struct heap_thread *thread = found->wait.thread;
    bool is_patient = duration_of(examination, thread) != DURATION_SHORT;
    enum thread_movement movement =
        watch(examination, thread, is_patient ? CONFIRMING_MILLISECONDS : STUCK_MILLISECONDS);
    found->is_proven = movement == MOVEMENT_NONE || (movement == MOVEMENT_UNKNOWN && is_patient);
    return found->is_proven || (movement == MOVEMENT_UNKNOWN && found->wait.kind == WAIT_SLEEP &&
                                found->backlog.count >= LEAST_BACKLOG_OF_SLEEPING_FINALIZER);
}

static bool examine_finalizer(struct examination *examination, struct error *error)
{
    struct inspection *inspection = examination->inspection;
    const struct heap_thread *thread = finalizer_thread(inspection->heap);
    if (!thread || thread->stop_role || thread->fault.signal ||
        !is_finalizing(inspection->heap, thread))
        return true;
    object_list backlog = finalizers_in_state(inspection->heap_bytes, FINALIZER_READY);
    struct blocked_finalizer found = {.wait = *wait_of(&examination->wait_analysis.waits, thread),
                                      .method = finalizer_frame(thread),
                                      .backlog = objects_total(&backlog)};
    bool succeeded = true;
    if (backlog.count && is_finalizer_blocked(examination, &found)) {
        class_tally_list classes = objects_by_class(inspection->heap, &backlog);
        found.commonest_class = classes.items[0].name;
        vector_free(&classes);
        found.wait = named_wait(examination, thread);
        succeeded = backlog_retained_bytes(inspection->retention, &found.retained, error);
        diagnosis_add(examination->diagnosis, FINDING_BLOCKED_FINALIZER, &found, sizeof found);
    }
    vector_free(&backlog);
    return succeeded;
}

bool examine_hangs(struct diagnosis *diagnosis, struct error *error)
{
    struct inspection *inspection = diagnosis->inspection;
    if (inspection->heap->lacks & PART_WAITS)
        return true;
    struct values *values = values_create(inspection->heap_bytes);
    struct examination examination = {diagnosis, inspection,
                                      wait_analysis_find(inspection->graph, values, false), NULL};
    examination.duration = waits_duration(inspection->heap, &examination.wait_analysis.waits);
    examine_deadlocks(&examination);
    examine_world_stop(&examination);
    examine_pool(&examination);
    bool succeeded = examine_finalizer(&examination, error);
    examine_stalls(diagnosis, &examination.wait_analysis, values);
    examine_idle_threads(diagnosis, &examination.wait_analysis, values);
    free(examination.duration);
    wait_analysis_free(&examination.wait_analysis);
    values_destroy(values);
    return succeeded;
}
