#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/findings/hang_findings.h"
#include "inspector/analysis/roots/finalizers.h"
#include "inspector/cli/findings/wording.h"
#include "inspector/cli/render/source.h"
#include "inspector/cli/threads/words.h"

#include <ctype.h>

enum {
    DEADLOCKED_THREADS_NAMED = 8
};

void finish_sentence(text_buffer *text, const char *ending)
{
    text->items[0] = (char)toupper((unsigned char)text->items[0]);
    text_format(text, "%s", ending);
}

static void append_cycle(struct worded_finding *words, const struct heap *heap,
                         const struct deadlocked_threads *deadlock)
{
    thread_list threads = {0};
    bool are_all_locks = true, has_queue = false, has_token = false;
    for (size_t i = 0; i < deadlock->count; i++) {
        const struct wait *wait = &deadlock->waits[i];
        vector_push(&threads, wait->thread);
        are_all_locks &= wait_is_for_a_lock(wait) || wait->kind == WAIT_SEMAPHORE;
        has_token |= wait->token_source != 0;
        has_queue |= wait->holders.count && wait->holders.items->mode == LOCK_QUEUED;
        if (i >= DEADLOCKED_THREADS_NAMED)
            continue;
        text_buffer *text = new_sentence(&words->details);
        append_waiter(text, heap, wait);
        finish_sentence(text, ".");
    }
    text_format(&words->headline, "Thread%s ", threads.count > 1 ? "s" : "");
    append_threads(&words->headline, heap, &threads, DEADLOCKED_THREADS_NAMED);
    if (deadlock->is_certain)
        text_format(&words->headline,
                    threads.count > 1 ? " are deadlocked." : " waits for itself.");
    else
        text_format(&words->headline, " may be deadlocked.");
    if (has_token)
        add_sentence(&words->details, "Other code can reach that token's source, and may yet "
                                      "cancel it.");
    if (has_queue)
        add_sentence(&words->details, "No new reader is let in while a writer waits.");
    if (threads.count == 1 && deadlock->waits->kind == WAIT_SEMAPHORE)
        add_sentence(&words->details,
                     "A semaphore cannot be entered again by the code that holds it.");
    else
        add_sentence(&words->details, are_all_locks
                                          ? "Take these locks in one order everywhere."
                                          : "Do not wait for another thread while holding "
                                            "what it needs.");
    vector_free(&threads);
}

static void add_remedy_for_abandoned(sentence_list *sentences,
                                     const struct deadlocked_threads *deadlock)
{
    add_sentence(sentences,
                 deadlock->waits->mode || deadlock->is_certain
                     ? "Nothing can release that lock now."
                     : "A monitor knows its owner by a number, which Mono gives to a new thread "
                       "once the owner "
                       "has exited, and no method of the living thread refers to this lock.");
    add_sentence(sentences,
                 deadlock->waits->mode
                     ? "Exit it in a finally block, on the thread that entered it, "
                       "with no await between the two."
                     : "Pair each Monitor.Enter with an Exit in a finally block, as `lock` does.");
}

void write_deadlock(struct worded_finding *words, const struct inspection *inspection,
                    const void *subject)
{
    const struct deadlocked_threads *deadlock = subject;
    for (size_t i = 0; i < deadlock->count; i++)
        vector_push(&words->threads, deadlock->waits[i].thread);
    if (deadlock->is_abandoned) {
        append_waiter(&words->headline, inspection->heap, deadlock->waits);
        finish_sentence(&words->headline, ".");
        add_remedy_for_abandoned(&words->details, deadlock);
    } else {
        append_cycle(words, inspection->heap, deadlock);
    }
    if (deadlock->behind)
        add_sentence(&words->details, "%s stuck behind this.",
                     label_counted(deadlock->behind, "more thread is", "more threads are").text);
    if (inspection->heap->execution.has_class_library)
        text_format(&words->next, "locks");
    else
        text_format(&words->next, "threads");
}

void write_blocked_context(struct worded_finding *words, const struct inspection *inspection,
                           const void *subject)
{
    const struct wait *wait = ((const struct deadlocked_threads *)subject)->waits;
    struct wait plain = {.thread = wait->thread, .kind = wait->kind, .caller = wait->caller};
    append_waiter(&words->headline, inspection->heap, &plain);
    finish_sentence(&words->headline, " that can finish only on that same thread.");
    add_sentence(
        &words->details,
        "The task needs %s, which is ready to resume and has been posted to the thread's %s.",
        wait->posted_method, wait->context_class);
    add_sentence(&words->details, "Await the task instead of calling Wait or Result, or use "
                                  "ConfigureAwait(false) in the methods that it runs.");
    vector_push(&words->threads, wait->thread);
    text_format(&words->next, "tasks");
}

void write_stuck_collection(struct worded_finding *words, const struct inspection *inspection,
                            const void *subject)
{
    const struct stuck_collection *found = subject;
    const struct heap *heap = inspection->heap;
    const struct heap_thread *thread = found->first;
    thread_list late = late_threads(heap);
    append_pending_stop(&words->headline, heap, &late);
    finish_sentence(&words->headline, ", and the other threads wait with it.");
    vector_free(&late);
    const char *call = foreign_call(thread, 0);
    const struct frame *place = program_frame(thread, 0);
    if (!place && thread->frames.count)
        place = thread->frames.items;
    text_buffer *text = add_sentence(&words->details, "Thread %s is %s", thread->name,
                                     thread->wait.is_asleep ? "asleep" : "running");
    if (call)
        text_format(text, " in the native function %s", call);
    if (place) {
        text_format(text, "%s ", call ? ", called from" : " in");
        append_frame(text, place);
    }
    text_format(text, ".");
    add_sentence(&words->details,
                 call ? "Native code that blocks the collector's signals has this effect."
                      : "It has to reach a safepoint, or to tell the collector before it blocks.");
    if (!found->is_proven)
        add_sentence(&words->details,
                     "A core does not show for how long; a second core would confirm it.");
    words_suggest_thread(words, thread);
}

void write_starved_pool(struct worded_finding *words, const struct inspection *inspection,
                        const void *subject)
{
    const struct starved_pool *pool = subject;
    text_format(&words->headline, "The thread pool is starved: %s busy",
                label_counted(pool->state.busy, "worker is", "workers are").text);
    if (pool->state.is_known)
        text_format(&words->headline, " (the limit is %s)", label_count(pool->state.limit).text);
    text_format(&words->headline, ", all blocked, and %s queued.",
                label_counted(pool->queued, "work item is", "work items are").text);
    text_buffer *text = add_sentence(
        &words->details, "%s ", label_counted(pool->alike, "worker waits", "workers wait").text);
    if (pool->commonest.caller) {
        text_format(text, "in ");
        append_frame(text, pool->commonest.caller);
        text_format(text, " ");
    }
    struct wait typical = pool->commonest;
    if (!wait_is_for_a_lock(&typical))
        typical = (struct wait){.kind = typical.kind,
                                .limit = typical.limit,
                                .object = typical.object,
                                .field = typical.field};
    append_wait(text, inspection->heap, NULL, &typical);
    text_format(text, ".");
    add_sentence(&words->details,
                 typical.kind == WAIT_TASK
                     ? "Await tasks instead of calling Wait or Result on a pool thread."
                     : "Wait asynchronously, or give such work a thread of its own.");
    vector_push(&words->threads, pool->commonest.thread);
    text_format(&words->next, typical.kind == WAIT_TASK ? "tasks" : "threads");
}

void write_blocked_finalizer(struct worded_finding *words, const struct inspection *inspection,
                             const void *subject)
{
    const struct blocked_finalizer *found = subject;
    text_format(&words->headline, "The finalizer thread is %s in %s",
                found->is_proven ? "blocked" : "blocked or slow",
                found->method ? "" : "a finalizer");
    if (found->method)
        append_frame(&words->headline, found->method);
    text_format(&words->headline, ", and the %s %s in memory.",
                label_counted(found->backlog.count, "dead object behind it keeps",
                              "dead objects behind it keep")
                    .text,
                label_size(found->retained).text);
    bool waits = found->wait.kind != WAIT_NONE;
    text_buffer *text = add_sentence(
        &words->details, waits ? "It waits " : "It has run for over a second without returning");
    if (waits)
        append_wait(text, inspection->heap, NULL, &found->wait);
    text_format(text, ".");
    add_sentence(&words->details, "Most of the backlog is %s.", found->commonest_class);
    add_sentence(&words->details, "One thread runs every finalizer, so none may wait.");
    vector_push(&words->threads, finalizer_thread(inspection->heap));
    text_format(&words->next, "finalizers");
}
