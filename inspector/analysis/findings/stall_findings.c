#include "inspector/analysis/findings/stall_findings.h"

#include "inspector/analysis/dotnet/locks/pending.h"
#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/threads/locks.h"
#include "inspector/analysis/threads/queue_watch.h"

enum {
    LEAST_STANDING_QUEUE = 2, // in every look
    LEAST_QUEUE_OF_ONE_LOOK = 3,
    MOST_NOTES = 5,
    NOTE_MILLISECONDS = 50, // of watching, if no finding can come of it
};

enum verdict {
    VERDICT_HEALTHY,
    VERDICT_NOTE,
    VERDICT_FINDING,
};

struct examination {
    struct diagnosis *diagnosis;
    const struct wait_analysis *analysis;
    struct stalls stalls;
    child_use_list children;
    VECTOR(struct stalled_queue) found;
    VECTOR(struct watched_queue) watched;              // one for each of those
    VECTOR(const struct synchronizer *) synchronizers; // the same; NULL for a lock
};

struct wait wait_kept(struct diagnosis *diagnosis, const struct wait *wait)
{
    struct arena *arena = &diagnosis->arena;
    struct wait kept = wait_with_field(diagnosis->inspection, wait);
    if (kept.holders.count)
        kept.holders.items =
            arena_copy(arena, kept.holders.items, kept.holders.count, sizeof(struct holder));
    if (kept.posted_method)
        kept.posted_method = arena_format(arena, "%s", kept.posted_method);
    return kept;
}

// False for the tasks between async methods, and for the library's own.
static bool describe_step(struct examination *examination, uint32_t waiter, struct stall_step *step)
{
    const struct wait_analysis *analysis = examination->analysis;
    const struct synchronizer *at = examination->stalls.synchronizer_of[waiter];
    *step = (struct stall_step){0};
    if (at)
        *step = (struct stall_step){.wait = {.object = at->object, .field = at->field},
                                    .is_owed = true,
                                    .kind = at->kind,
                                    .count = at->count,
                                    .capacity = at->capacity,
                                    .releasers = at->releasers.count};
    if (waiter < analysis->waits.count) {
        step->wait = wait_kept(examination->diagnosis, &analysis->waits.items[waiter]);
        return true;
    }
    step->await = analysis->awaits.items.items[waiter - analysis->waits.count];
    if (!step->await.method || is_library_name(step->await.method))
        return false;
    step->await.method = arena_format(&examination->diagnosis->arena, "%s", step->await.method);
    return true;
}

static const struct stall_step *last_step(const struct stalled_queue *queue)
{
    return &queue->steps[queue->step_count - 1];
}

static void add_queue(struct examination *examination, struct stalled_queue queue,
                      const struct synchronizer *at)
{
    VECTOR_EACH(use, &examination->children)
        if (queue.step_count && use->waiter && use->waiter == last_step(&queue)->wait.thread)
            queue.child = *use;
    if (queue.threads.count)
        queue.threads.items = (const struct heap_thread **)arena_copy(
            &examination->diagnosis->arena, (const void *)queue.threads.items, queue.threads.count,
            sizeof(void *));
    const struct child_process *child = queue.child.child;
    vector_push(&examination->found, queue);
    vector_push(&examination->synchronizers, at);
    // Its threads wake now and then by themselves, so they do not show whether it moves.
    if (at && at->kind == SYNCHRONIZER_BARRIER) {
        vector_push(&examination->watched,
                    (struct watched_queue){.object = at->object.address,
                                           .first_fields = BARRIER_PHASE_FIELD});
        return;
    }
    vector_push(&examination->watched,
                (struct watched_queue){
                    queue.threads, queue.calls && at ? at->object.address : 0, FIRST_TASK_FIELD,
                    child && child->state >= CHILD_STOPPED ? child->pid : 0,
                    .counts_waiters = !at && queue.step_count &&
                                      wait_is_for_a_lock(&queue.steps->wait) &&
                                      queue.threads.count >= LEAST_STANDING_QUEUE});
}

// Threads may take turns to wait for work, under a lock.
static bool takes_turns_to_idle(const struct stalled_queue *queue)
{
    const struct wait *first = &queue->steps->wait, *last = &last_step(queue)->wait;
    bool is_idle = last->thread &&
                   (last->kind == WAIT_CONSOLE || blocked_call_of(last->thread) == CALL_ACCEPT ||
                    (last->kind == WAIT_QUEUE && !last->is_adding) ||
                    (last->caller && waits_for_a_request(last->thread)));
    return is_idle && queue->step_count == 2 && first->thread &&
           (!first->caller || !last->caller ||
            (first->object.type && text_matches("*.SyncTextReader", first->object.type->name)) ||
            strcmp(first->caller->name, last->caller->name) == 0);
}

// If the queue stands still.
static enum verdict judge_synchronizer(const struct stalled_queue *queue,
                                       const struct synchronizer *at, bool is_watched)
{
    if (queue->end == END_AT_WORK)
        return at->kind == SYNCHRONIZER_PERMITS && queue->step_count > 1 ? VERDICT_NOTE
                                                                         : VERDICT_HEALTHY;
    if (at->kind == SYNCHRONIZER_COUNTDOWN || at->kind == SYNCHRONIZER_BARRIER) {
        // Until its first signal a countdown may be no more than an event.
        if (!at->count)
            return queue->end >= END_NOBODY && at->capacity > 1 ? VERDICT_NOTE : VERDICT_HEALTHY;
        return queue->end >= END_NOBODY    ? VERDICT_FINDING
               : queue->end >= END_FOREVER ? VERDICT_NOTE
                                           : VERDICT_HEALTHY;
    }
    // A lone waiter that never releases may be using the semaphore as a signal.
    if (queue->end == END_NOBODY && at->kind == SYNCHRONIZER_PERMITS && !at->is_paired &&
        at->waiters.count == 1 && queue->step_count == 1)
        return VERDICT_NOTE;
    if (queue->end >= END_OUTPUT)
        return VERDICT_FINDING;
    if (at->kind == SYNCHRONIZER_FULL_QUEUE)
        return VERDICT_NOTE;
    // One holder makes it a lock. Several that wait for answers may only be slow.
    bool is_lock = at->releasers.count == 1 && at->capacity <= 1;
    if (queue->end == END_LONG_WAIT)
        return is_lock && last_step(queue)->wait.thread ? VERDICT_FINDING : VERDICT_NOTE;
    return is_watched && (is_lock || queue->end == END_INPUT) ? VERDICT_FINDING : VERDICT_NOTE;
}

// A child that writes faster than the program reads is healthy.
static enum verdict judge_child(const struct child_use *use, bool is_watched)
{
    if (!use->child)
        return use->stream && !use->has_reader ? VERDICT_NOTE : VERDICT_HEALTHY;
    if (use->child->state == CHILD_STOPPED)
        return VERDICT_FINDING;
    if (use->child->state == CHILD_READS)
        return use->waiter && !blocked_call_of(use->waiter) ? VERDICT_NOTE : VERDICT_HEALTHY;
    if (use->child->state != CHILD_WRITES || use->has_reader)
        return VERDICT_HEALTHY;
    return use->waiter || (is_watched && !use->has_been_read) ? VERDICT_FINDING : VERDICT_NOTE;
}

static enum verdict judge_still(const struct stalled_queue *queue, const struct synchronizer *at,
                                bool is_watched)
{
    if (queue->step_count <= 1 && !at && (queue->child.waiter || queue->child.child))
        return judge_child(&queue->child, is_watched);
    if (takes_turns_to_idle(queue))
        return VERDICT_HEALTHY;
    if (queue->end == END_CYCLE && queue->has_timeout)
        return VERDICT_NOTE;
    if (at)
        return judge_synchronizer(queue, at, is_watched);
    if (is_watched || queue->end >= END_FOREVER || queue->end == END_LONG_WAIT)
        return VERDICT_FINDING;
    // One look may have caught a moment. That is unlikely of a long queue behind a sleeper.
    size_t waiting = queue->threads.count + queue->behind;
    const struct wait *last = &last_step(queue)->wait;
    if (queue->end == END_OUTPUT)
        return queue->step_count > 1 || last->kind != WAIT_SOCKET ? VERDICT_FINDING : VERDICT_NOTE;
    if (waiting < LEAST_QUEUE_OF_ONE_LOOK)
        return queue->end == END_AT_WORK ? VERDICT_HEALTHY : VERDICT_NOTE;
    return queue->end > END_AT_WORK ||
                   (last->thread && wait_kind_by_frames(last->thread) == WAIT_SLEEP)
               ? VERDICT_FINDING
               : VERDICT_NOTE;
}

static const char *method_of(const struct wait_analysis *analysis, uint32_t waiter)
{
    if (waiter >= analysis->waits.count)
        return analysis->awaits.items.items[waiter - analysis->waits.count].method;
    const struct frame *caller = analysis->waits.items[waiter].caller;
    return caller ? caller->name : "";
}

static void add_stall(struct examination *examination, const struct stall *stall)
{
    if (stall->threads.count == 1 && stall->threads.items[0]->is_finalizer &&
        diagnosis_has(examination->diagnosis, KIND(BLOCKED_FINALIZER)))
        return;
    struct stall_step *steps =
        arena_new(&examination->diagnosis->arena, stall->steps.count, sizeof *steps);
    struct stalled_queue queue = {steps, .end = stall->end, .threads = stall->threads,
                                  .calls = stall->waiters.count - stall->threads.count,
                                  .behind = stall->behind};
    VECTOR_EACH(waiter, &stall->steps) {
        struct stall_step step;
        if (describe_step(examination, *waiter, &step))
            steps[queue.step_count++] = step;
        else if (queue.step_count && steps[queue.step_count - 1].wait.thread)
            steps[queue.step_count - 1].await = (struct await){
                .state = step.await.state, .awaited_class = step.await.awaited_class};
        queue.has_timeout |= examination->analysis->needs.items[*waiter].has_way_out;
        if (step.wait.thread && (step.wait.thread->stop_role || step.wait.thread->fault.signal))
            return;
    }
    VECTOR_EACH(waiter, &stall->waiters)
        queue.elsewhere += strcmp(method_of(examination->analysis, *waiter),
                                  method_of(examination->analysis, stall->steps.items[0])) != 0;
    if (queue.step_count && judge_still(&queue, stall->synchronizer, true))
        add_queue(examination, queue, stall->synchronizer);
}

static void add_child(struct examination *examination, const struct child_use *use)
{
    VECTOR_EACH(known, &examination->found)
        if (use->waiter && known->child.waiter == use->waiter)
            return;
    if (!judge_child(use, true))
        return;
    const struct heap_thread *thread = use->waiter;
    struct stall_step *step = arena_new(&examination->diagnosis->arena, 1, sizeof *step);
    if (thread)
        step->wait =
            wait_kept(examination->diagnosis, wait_of(&examination->analysis->waits, thread));
    add_queue(examination,
              (struct stalled_queue){step, thread != NULL, END_INPUT, .child = *use,
                                     .threads = {&thread, thread != NULL, 1}},
              NULL);
}

static void report(struct examination *examination, size_t index, size_t *notes)
{
    struct stalled_queue *queue = &examination->found.items[index];
    const struct watched_queue *watched = &examination->watched.items[index];
    const struct synchronizer *at = examination->synchronizers.items[index];
    queue->movement = watched->movement;
    queue->looks = watched->looks;
    queue->fewest = watched->fewest;
    queue->most = watched->most;
    enum finding_kind kind =
        at && at->kind == SYNCHRONIZER_PERMITS && queue->end == END_CYCLE ? FINDING_ASYNC_DEADLOCK
        : !at && queue->step_count <= 1 && (queue->child.child || queue->child.stream)
            ? FINDING_BLOCKED_CHILD
            : FINDING_STALL;
    enum verdict verdict = judge_still(queue, at, queue->movement == MOVEMENT_NONE);
    queue->rests_on_watch = queue->movement == MOVEMENT_NONE && verdict == VERDICT_FINDING &&
                            (queue->end == END_AT_WORK || verdict != judge_still(queue, at, false));
    if (queue->movement == MOVEMENT_SEEN) {
        kind = FINDING_CONTENTION;
        verdict = watched->counts_waiters && watched->fewest >= LEAST_STANDING_QUEUE
                      ? VERDICT_FINDING
                      : VERDICT_HEALTHY;
    } else if (queue->movement == MOVEMENT_UNKNOWN && !at && queue->end == END_AT_WORK) {
        kind = FINDING_CONTENTION;
    }
    if (verdict == VERDICT_FINDING || (verdict && ++*notes <= MOST_NOTES))
        (verdict == VERDICT_NOTE ? diagnosis_note : diagnosis_add)(examination->diagnosis, kind,
                                                                   queue, sizeof *queue);
}

// While responses are read, or are still to come, the server is only slow.
static void examine_requests(struct diagnosis *diagnosis, const wait_list *waits,
                             struct values *values)
{
    struct request_queue found = request_queue_find(diagnosis->inspection->graph, values, waits);
    struct watched_queue watched = {.object = found.group, .first_fields = found.first_fields};
    bool is_held = found.open_responses >= found.limit && !found.is_any_read;
    queues_watch(diagnosis->inspection, &watched, found.queued && is_held, STALL_MILLISECONDS);
    if (found.queued)
        (is_held && watched.movement != MOVEMENT_SEEN ? diagnosis_add : diagnosis_note)(
            diagnosis, FINDING_NO_CONNECTION, &found, sizeof found);
}

void examine_stalls(struct diagnosis *diagnosis, const struct wait_analysis *wait_analysis,
                    struct values *values)
{
    struct inspection *inspection = diagnosis->inspection;
    struct examination examination = {
        diagnosis, wait_analysis, stalls_find(wait_analysis, inspection->graph, values),
        .children = children_in_use(inspection->graph, values, &wait_analysis->waits)};
    VECTOR_EACH(stall, &examination.stalls.items)
        add_stall(&examination, stall);
    VECTOR_EACH(use, &examination.children)
        add_child(&examination, use);
    if (examination.children.count && !inspection->heap->execution.has_children)
        diagnosis_skip(diagnosis, KIND(BLOCKED_CHILD), "only a running process shows its children");
    bool may_be_finding = false;
    for (size_t i = 0; i < examination.found.count; i++)
        may_be_finding |= judge_still(&examination.found.items[i],
                                      examination.synchronizers.items[i], true) == VERDICT_FINDING;
    queues_watch(inspection, examination.watched.items, examination.watched.count,
                 may_be_finding ? STALL_MILLISECONDS : NOTE_MILLISECONDS);
    size_t notes = 0;
    for (size_t i = 0; i < examination.found.count; i++)
        report(&examination, i, &notes);
    if (examination.watched.count && !examination.watched.items->movement)
        diagnosis_skip(diagnosis, KIND(CONTENTION),
                       "one look does not show whether a queue of waiters moves");
    examine_requests(diagnosis, &wait_analysis->waits, values);
    stalls_free(&examination.stalls);
    vector_free(&examination.children);
    vector_free(&examination.found);
    vector_free(&examination.watched);
    vector_free(&examination.synchronizers);
}
