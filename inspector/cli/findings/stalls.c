#include "inspector/analysis/capture/outside.h"
#include "inspector/analysis/findings/idle_findings.h"
#include "inspector/cli/findings/wording.h"
#include "inspector/cli/render/source.h"
#include "inspector/cli/threads/words.h"

enum {
    THREADS_NAMED = 3,
    STEPS_TOLD = 6,
    GROUPS_TOLD = 5,
};

static void append_caller(text_buffer *text, const struct wait *wait)
{
    if (!wait->caller)
        return;
    text_format(text, " in ");
    append_frame(text, wait->caller);
}

static void append_method(text_buffer *text, const struct await *await)
{
    text_format(text, "%s", await->method);
    append_source(text, &await->source);
}

// What follows the name of a thread or an async method.
static void append_doing(text_buffer *text, const struct heap *heap, const struct stall_step *step)
{
    const struct wait *wait = &step->wait;
    if (!wait->thread) {
        text_format(text, " awaits ");
        append_awaited(text, heap, &step->await);
    } else if (wait->kind == WAIT_NONE) {
        text_format(text, " is running");
        append_caller(text, wait);
    } else if (wait->kind == WAIT_SLEEP) {
        text_format(text, " sleeps");
        append_caller(text, wait);
        text_format(text, " (Thread.Sleep%s)",
                    wait->limit == WAIT_FOREVER ? ", with no timeout" : "");
    } else {
        text_format(text, " waits");
        append_caller(text, wait);
        text_format(text, " ");
        if (wait->kind == WAIT_SYSTEM_CALL && !blocked_call_of(wait->thread) &&
            foreign_call(wait->thread, 0))
            text_format(text, "for the native function %s to return",
                        foreign_call(wait->thread, 0));
        else
            append_wait(text, heap, NULL, wait);
    }
}

static void append_party(text_buffer *text, const struct heap *heap, const struct stall_step *step)
{
    text_format(text, step->wait.thread ? "thread " : "a call of ");
    if (step->wait.thread)
        append_thread(text, heap, step->wait.thread);
    else
        append_method(text, &step->await);
}

static void append_queue(text_buffer *text, const struct heap *heap,
                         const struct stalled_queue *queue)
{
    const struct stall_step *first = queue->steps;
    size_t count = queue->threads.count + queue->calls;
    if (count == 1) {
        append_party(text, heap, first);
        append_doing(text, heap, first);
        return;
    }
    if (queue->threads.count) {
        text_format(text, "%s (", label_counted(queue->threads.count, "thread", "threads").text);
        append_threads(text, heap, &queue->threads, THREADS_NAMED);
        text_format(text, ")%s", queue->calls ? " and " : "");
    }
    if (queue->calls)
        text_format(text, "%s", label_counted(queue->calls, "async call", "async calls").text);
    text_format(text, " wait");
    if (queue->elsewhere)
        text_format(text, ", %s of them", label_count(count - queue->elsewhere).text);
    if (first->wait.thread) {
        append_caller(text, &first->wait);
        text_format(text, queue->elsewhere ? ", " : " ");
        append_wait(text, heap, NULL, &first->wait);
    } else {
        text_format(text, " in ");
        append_method(text, &first->await);
        text_format(text, queue->elsewhere ? ", for " : " for ");
        append_object_in_field(text, &first->wait);
    }
}

// The state of a synchronizer, and if `is_last`, that nobody will change it.
static void add_state(sentence_list *sentences, const struct stall_step *step, bool is_last)
{
    text_buffer *text = new_sentence(sentences);
    if (step->kind == SYNCHRONIZER_PERMITS) {
        text_format(text, "The semaphore has no permit left (its count is 0)");
        if (is_last)
            text_format(text, ", and no thread or async call is inside it to call Release");
        else if (step->releasers > 1)
            text_format(text, ", and %zu threads or calls appear to hold them", step->releasers);
    } else if (step->kind == SYNCHRONIZER_FULL_QUEUE) {
        text_format(text, "The queue is full, at its bound of %s%s",
                    label_counted(step->capacity, "item", "items").text,
                    is_last ? ", and no consumer is left: no thread is in a method that takes "
                              "from it"
                            : "");
    } else {
        bool is_barrier = step->kind == SYNCHRONIZER_BARRIER;
        text_format(text, "It has had %" PRId64 " of its %" PRId64 " %s", step->count,
                    step->capacity, is_barrier ? "participants" : "signals");
        if (is_last)
            text_format(text, ", and no other thread or async call is in a method that calls %s",
                        is_barrier ? "SignalAndWait" : "Signal");
    }
    text_format(text, ".");
}

static void add_steps(struct worded_finding *words, const struct heap *heap,
                      const struct stalled_queue *queue)
{
    sentence_list *sentences = &words->details;
    static const char *const ROLES[] = {[SYNCHRONIZER_PERMITS] = "appears to hold a permit",
                                        [SYNCHRONIZER_FULL_QUEUE] = "takes from it",
                                        [SYNCHRONIZER_COUNTDOWN] = "has yet to signal",
                                        [SYNCHRONIZER_BARRIER] = "has yet to arrive"};
    for (size_t i = 0; i < queue->step_count; i++) {
        const struct stall_step *step = &queue->steps[i];
        bool is_last = i + 1 == queue->step_count;
        if (i >= STEPS_TOLD && !is_last)
            continue;
        if (step->wait.thread)
            vector_push(&words->threads, step->wait.thread);
        if (i) {
            text_buffer *text = new_sentence(sentences);
            text_format(text, "%s", i > STEPS_TOLD ? "at the end of that chain, " : "");
            append_party(text, heap, step);
            if (step[-1].is_owed)
                text_format(text, " %s, and", ROLES[step[-1].kind]);
            if (!is_last && !step->wait.thread && !step->is_owed && step[1].await.method)
                text_format(text, " awaits %s", step[1].await.method);
            else if (is_last && queue->end == END_CYCLE && !step->wait.thread && !step->is_owed)
                text_format(text, " awaits %s",
                            queue->steps->await.method ? queue->steps->await.method
                                                       : "that thread");
            else
                append_doing(text, heap, step);
            if (words->may_quote)
                append_far_end(text, heap, &step->wait);
            if (is_last && step->wait.kind == WAIT_TASK && step->await.state &&
                queue->end != END_CYCLE) {
                text_format(text, ", which needs ");
                append_awaited(text, heap, &step->await);
            }
            finish_sentence(text, ".");
        }
        if (step->is_owed && !(is_last && i && queue->end == END_CYCLE))
            add_state(sentences, step, is_last && queue->end == END_NOBODY);
    }
}

static void append_child(text_buffer *text, const struct child_use *use)
{
    const struct child_process *child = use->child;
    if (!child) {
        text_format(text,
                    "the child's %s is redirected and has not been read, so the child is "
                    "blocked if it has filled that pipe",
                    use->stream);
        return;
    }
    text_format(text, "the child process %s (pid %d) ", child->name, child->pid);
    if (child->state == CHILD_WRITES)
        text_format(
            text, "is blocked writing to its %s, a full pipe that nobody reads",
            (use->stream ? strcmp(use->stream, "StandardError") == 0 : child->descriptor == 2)
                ? "standard error"
                : "output");
    else if (child->state == CHILD_READS)
        text_format(text, "waits for more input, on a pipe that this process has not closed");
    else
        text_format(text, child->state == CHILD_STOPPED ? "has been stopped by a signal"
                          : child->state == CHILD_RUNS  ? "is running"
                                                        : "is asleep");
}

static const char *advice_for_nobody(const struct stall_step *last)
{
    if (!last->is_owed)
        return "Release the lock in a finally block.";
    if (last->kind == SYNCHRONIZER_FULL_QUEUE)
        return "Find what ended the consumer, usually an exception, and catch it inside the loop.";
    return last->kind == SYNCHRONIZER_PERMITS
               ? "A permit was taken and never returned, usually because an exception skipped "
                 "Release: call it in a finally block."
               : "One party has ended early, usually by an exception: signal in a finally block.";
}

static void add_remedy(sentence_list *sentences, const struct stalled_queue *queue)
{
    const struct stall_step *last = queue->step_count ? &queue->steps[queue->step_count - 1] : NULL;
    const struct child_process *child = queue->child.child;
    if (child ? child->state == CHILD_WRITES : queue->child.stream != NULL)
        add_sentence(sentences,
                     "Read Process.%s while the child runs and before WaitForExit, or do not "
                     "redirect it.",
                     queue->child.stream ? queue->child.stream : "StandardOutput");
    else if (child && child->state == CHILD_READS)
        add_sentence(sentences, "If it should end, close Process.StandardInput.");
    else if (!last || (child && queue->step_count == 1))
        return;
    else if (queue->needs_pool)
        add_sentence(sentences, "They are all the workers that the thread pool may have, and each "
                                "of those tasks needs a worker to finish.");
    else if (queue->end == END_NOBODY)
        add_sentence(sentences, "%s", advice_for_nobody(last));
    else if (queue->end == END_CYCLE)
        add_sentence(sentences, queue->steps->is_owed && queue->steps->kind == SYNCHRONIZER_PERMITS
                                    ? "So each waits for the other: a semaphore cannot be entered "
                                      "again by the code that holds it."
                                    : "So each waits for the next, until one gives up.");
    else if (queue->end == END_OUTPUT)
        add_sentence(sentences, "Whatever is at the other end has stopped reading: have it read, "
                                "or write somewhere else.");
    else if (queue->steps->wait.mode && queue->end >= END_FOREVER)
        add_sentence(sentences, "If that thread is done with the lock, it has never left it: call "
                                "ExitReadLock or ExitWriteLock in a finally block.");
    else if (queue->end == END_INPUT || queue->end == END_PENDING)
        add_sentence(sentences, "Give that call a timeout, or make it without holding what the "
                                "others need.");
    else if (!queue->steps->is_owed || queue->steps->kind == SYNCHRONIZER_PERMITS)
        add_sentence(sentences, "Release it before waiting or doing slow work.");
}

void write_stall(struct worded_finding *words, const struct inspection *inspection,
                 const void *subject)
{
    const struct stalled_queue *queue = subject;
    const struct heap *heap = inspection->heap;
    if (queue->step_count)
        append_queue(&words->headline, heap, queue);
    else
        append_child(&words->headline, &queue->child);
    if (queue->step_count && words->may_quote)
        append_far_end(&words->headline, heap, &queue->steps->wait);
    finish_sentence(&words->headline, ".");
    add_steps(words, heap, queue);
    if (queue->step_count && (queue->child.child || queue->child.stream)) {
        text_buffer *text = new_sentence(&words->details);
        append_child(text, &queue->child);
        finish_sentence(text, ".");
    }
    if (queue->behind)
        add_sentence(&words->details, "%s behind this.",
                     label_counted(queue->behind, "more waits", "more wait").text);
    if (queue->rests_on_watch)
        add_sentence(&words->details, "Nothing there moved while it was watched for a second.");
    if (!words->is_note || queue->end == END_CYCLE || queue->child.waiter)
        add_remedy(&words->details, queue);
    const struct heap_thread *last =
        queue->step_count ? queue->steps[queue->step_count - 1].wait.thread : NULL;
    if (last)
        words_suggest_thread(words, last);
    else
        text_format(&words->next, queue->step_count ? "tasks" : "threads");
}

void write_contention(struct worded_finding *words, const struct inspection *inspection,
                      const void *subject)
{
    const struct stalled_queue *queue = subject;
    const struct heap *heap = inspection->heap;
    append_queue(&words->headline, heap, queue);
    finish_sentence(&words->headline, ".");
    add_steps(words, heap, queue);
    if (queue->movement == MOVEMENT_SEEN)
        add_sentence(&words->details,
                     "The lock is released and taken again, but each of %u looks in a second found "
                     "%s%zu threads queued for it.",
                     queue->looks, queue->fewest < queue->most ? "at least " : "", queue->fewest);
    else
        add_sentence(&words->details, "One look does not show whether the lock changes hands.");
    add_sentence(&words->details, "They can only go one at a time: move slow work out of the lock, "
                                  "or split it into several.");
    text_format(&words->next, heap->execution.has_class_library ? "locks" : "threads");
}

void write_no_connection(struct worded_finding *words, const struct inspection *inspection,
                         const void *subject)
{
    (void)inspection;
    const struct request_queue *queue = subject;
    text_format(&words->headline, "%s for a connection",
                label_counted(queue->queued, "HTTP request waits", "HTTP requests wait").text);
    if (queue->host && words->may_quote)
        text_format(&words->headline, " to %s", queue->host);
    append_caller(&words->headline, &(struct wait){.caller = queue->caller});
    text_format(&words->headline, ": ServicePoint.ConnectionLimit is %" PRIu64 ".", queue->limit);
    if (words->is_note) {
        add_sentence(&words->details, "If that is too few, raise "
                                      "ServicePointManager.DefaultConnectionLimit.");
    } else {
        add_sentence(
            &words->details, "%s never closed, and each keeps its connection.",
            label_counted(queue->open_responses, "HttpWebResponse was", "HttpWebResponses were")
                .text);
        add_sentence(&words->details, "Dispose of every response, that of a WebException too.");
    }
    text_format(&words->next, words->is_note ? "threads" : "why System.Net.HttpWebResponse");
}

static void append_group(text_buffer *text, const struct heap *heap, const struct idle_group *group)
{
    struct stall_step step = {.wait = group->wait};
    append_party(text, heap, &step);
    append_doing(text, heap, &step);
    if (group->cause.method)
        text_format(text, ", where %s awaits a TaskCompletionSource or I/O", group->cause.method);
    if (group->count > 1)
        text_format(text, ", as %s there",
                    label_counted(group->count - 1, "more does", "more do").text);
    finish_sentence(text, ".");
}

static void add_groups(sentence_list *sentences, const struct heap *heap,
                       const struct idle_threads *idle)
{
    for (size_t i = 0; i < min_u64(idle->count, GROUPS_TOLD); i++)
        append_group(new_sentence(sentences), heap, &idle->groups[i]);
    if (idle->count > GROUPS_TOLD)
        add_sentence(sentences, "Others are in %s.",
                     label_counted(idle->count - GROUPS_TOLD, "more place", "more places").text);
}

void write_lost_signal(struct worded_finding *words, const struct inspection *inspection,
                       const void *subject)
{
    const struct lost_signal *found = subject;
    append_group(&words->headline, inspection->heap, &found->waiters);
    if (found->queued) {
        add_sentence(&words->details, "Yet %s%s has %s, and no other thread is at work.",
                     found->queue_field ? "the queue in " : "the queue beside it",
                     found->queue_field ? found->queue_field : "",
                     label_counted(found->queued, "item", "items").text);
        add_sentence(&words->details, "A pulse is lost if nobody is waiting: test the queue in a "
                                      "loop around Monitor.Wait, and pulse after every change.");
    } else {
        add_sentence(&words->details, "No other thread, timer or static field can reach that "
                                      "object, so the wait can never end.");
        add_sentence(&words->details, "Whatever should have signalled it has ended, usually by an "
                                      "exception: signal in a finally block.");
    }
    words_suggest_thread(words, found->waiters.wait.thread);
}

void write_awaited_signals(struct worded_finding *words, const struct inspection *inspection,
                           const void *subject)
{
    const struct idle_threads *idle = subject;
    text_format(&words->headline, "Some threads wait for a signal, an item or a reply, as idle "
                                  "ones do. If one of them should be at work, that has not come.");
    add_groups(&words->details, inspection->heap, idle);
    text_format(&words->next, "threads");
}

void write_main_returned(struct worded_finding *words, const struct inspection *inspection,
                         const void *subject)
{
    const struct idle_threads *idle = subject;
    bool is_one = idle->count == 1 && idle->groups->count == 1;
    text_format(&words->headline, "Main has returned, but the process cannot exit while %s",
                is_one ? "the foreground thread " : "it has foreground threads");
    if (is_one)
        append_thread(&words->headline, inspection->heap, idle->groups->wait.thread);
    text_format(&words->headline, is_one ? " lives." : ".");
    add_groups(&words->details, inspection->heap, idle);
    add_sentence(&words->details, "If it should exit, end %s or set IsBackground.",
                 is_one ? "that thread" : "those threads");
    words_suggest_thread(words, idle->groups->wait.thread);
}
