#include "inspector/analysis/threads/locks.h"

#include "inspector/cli/commands.h"
#include "inspector/cli/render/source.h"
#include "inspector/cli/threads/execution.h"
#include "inspector/cli/threads/words.h"

static void emit_lock(struct emitter *json, const struct lock *lock, const char *field)
{
    emit_object(json, NULL);
    emit_address(json, "address", lock->object.address);
    emit_string(json, "class", lock->object.type->name);
    emit_string(json, "field", field);
    emit_string(json, "owner", lock->owner ? lock->owner->name : NULL);
    if (lock->owner)
        emit_signed(json, "owner_tid", lock->owner->tid);
    if (lock->possible_owner)
        emit_string(json, "possible_owner", lock->possible_owner->name);
    if (lock->shared) {
        const struct heap_thread *upgrader = lock->shared->upgrader;
        emit_string(json, "upgradeable_owner", upgrader ? upgrader->name : NULL);
        emit_threads(json, "readers", "reader_tids", &lock->shared->readers);
        emit_unsigned(json, "exited_readers", lock->shared->exited_readers);
    }
    emit_unsigned(json, "depth", lock->depth);
    emit_boolean(json, "inflated", lock->is_inflated);
    emit_threads(json, "waiters", "waiter_tids", &lock->waiters);
    emit_threads(json, "pulse_waiters", NULL, &lock->listeners);
    emit_object_end(json);
}

static void print_threads(const struct call *call, const char *label, const thread_list *threads)
{
    text_buffer names = {0};
    append_threads(&names, call->inspection->heap, threads, call->output->row_limit);
    if (threads->count)
        output_line(call->output, "  %s %s", label, names.items);
    vector_free(&names);
}

static void append_activity(text_buffer *text, const struct call *call, const struct wait *wait)
{
    append_thread(text, call->inspection->heap, wait->thread);
    text_format(text, ", which %s", wait->kind == WAIT_NONE ? "is running" : "waits");
    if (wait->caller) {
        text_format(text, " in ");
        append_frame(text, wait->caller);
    }
    if (wait->kind != WAIT_NONE) {
        text_format(text, " ");
        struct wait named = wait_with_field(call->inspection, wait);
        append_wait(text, call->inspection->heap, NULL, &named);
    }
}

// `thread` is NULL if it has exited.
static void print_holder(const struct call *call, const wait_list *waits, const char *how,
                         const struct heap_thread *thread)
{
    text_buffer text = {0};
    if (thread)
        append_activity(&text, call, wait_of(waits, thread));
    output_line(call->output, "  held %sby %s", how,
                thread ? text.items : "a thread that has exited");
    vector_free(&text);
}

static void print_sharers(const struct call *call, const struct reader_writer_lock *lock,
                          const wait_list *waits)
{
    if (lock->writer || lock->has_exited_writer)
        print_holder(call, waits, "for writing ", lock->writer);
    if (lock->upgrader || lock->has_exited_upgrader)
        print_holder(call, waits, "as upgradeable ", lock->upgrader);
    for (size_t i = 0; i < call_rows(call, lock->readers.count); i++)
        print_holder(call, waits, "for reading ", lock->readers.items[i]);
    output_left_out(call->output, lock->readers.count);
    if (lock->is_in_doubt)
        output_line(call->output, "  or held by a thread that had the same id and has exited");
    if (lock->exited_readers)
        output_line(
            call->output, "  held for reading by %s exited",
            label_counted(lock->exited_readers, "thread that has", "threads that have").text);
}

static void print_owner(const struct call *call, const struct lock *lock, const wait_list *waits)
{
    text_buffer text = {0};
    if (lock->shared) {
        print_sharers(call, lock->shared, waits);
    } else if (lock->possible_owner) {
        append_possible_owner(&text, call->inspection->heap, lock->possible_owner);
        output_line(call->output, "  held by %s", text.items);
    } else if (lock->depth) {
        if (lock->depth > 1)
            text_format(&text, "%s times over ", label_count(lock->depth).text);
        print_holder(call, waits, text_string(&text), lock->owner);
    } else {
        output_line(call->output, "  held by nobody");
    }
    vector_free(&text);
}

// A lock that threads only await a pulse on is no trouble, and idle threads have many of them.
static bool is_in_use(const struct lock *lock)
{
    return lock->depth || lock->shared || lock->waiters.count;
}

static void show_locks(const struct call *call, const lock_list *locks, const wait_list *waits)
{
    size_t count = 0;
    while (count < locks->count && is_in_use(&locks->items[count]))
        count++;
    output_section(call->output, NULL);
    output_line(call->output, "%s held or awaited.",
                count ? label_counted(count, "lock is", "locks are").text : "No lock is");
    emit_array(call->json, "locks");
    for (size_t i = 0; i < call_rows(call, count); i++) {
        const struct lock *lock = &locks->items[i];
        const char *field = lock_field(call->inspection, lock->object.address);
        emit_lock(call->json, lock, field);
        output_section(call->output, NULL);
        output_styled(call->output, STYLE_HEADING, "%s %s%s%s",
                      label_address(call->output, lock->object.address).text,
                      lock->object.type->name, field ? ", in " : "", field ? field : "");
        print_owner(call, lock, waits);
        print_threads(call, "awaited by", &lock->waiters);
        print_threads(call, "in Monitor.Wait:", &lock->listeners);
    }
    emit_array_end(call->json);
    output_left_out(call->output, count);
}

static void show_semaphore(const struct call *call, const struct wait_analysis *wait_analysis,
                           const struct synchronizer *semaphore)
{
    const wait_list *waits = &wait_analysis->waits;
    emit_object(call->json, NULL);
    emit_address(call->json, "address", semaphore->object.address);
    emit_string(call->json, "class", semaphore->object.type->name);
    emit_string(call->json, "field", semaphore->field);
    emit_threads(call->json, "waiters", "waiter_tids", &semaphore->threads);
    emit_unsigned(call->json, "async_waiters", semaphore->tasks.count);
    output_section(call->output, NULL);
    output_styled(call->output, STYLE_HEADING, "%s %s%s%s",
                  label_address(call->output, semaphore->object.address).text,
                  semaphore->object.type->name, semaphore->field ? ", in " : "",
                  semaphore->field ? semaphore->field : "");
    emit_array(call->json, "holders");
    for (size_t i = 0; i < call_rows(call, semaphore->releasers.count); i++) {
        uint32_t holder = semaphore->releasers.items[i];
        const char *method = holder < waits->count
                                 ? NULL
                                 : wait_analysis->awaits.items.items[holder - waits->count].method;
        emit_string(call->json, NULL, method ? method : waits->items[holder].thread->name);
        if (method)
            output_line(call->output, "  held apparently by a call of %s", method);
        else
            print_holder(call, waits, "apparently ", waits->items[holder].thread);
    }
    emit_array_end(call->json);
    emit_object_end(call->json);
    output_left_out(call->output, semaphore->releasers.count);
    if (!semaphore->releasers.count && semaphore->are_releasers_known)
        output_line(call->output,
                    "  no permit is left, and nobody is in a method that releases one");
    print_threads(call, "awaited by", &semaphore->threads);
    if (semaphore->tasks.count)
        output_line(call->output, "  awaited by %s",
                    label_counted(semaphore->tasks.count, "async call", "async calls").text);
}

// Those that are signals are left out, as the monitors are that threads only await a pulse on.
static void show_semaphores(const struct call *call, const struct wait_analysis *wait_analysis)
{
    size_t count = 0;
    emit_array(call->json, "semaphores");
    VECTOR_EACH(each, &wait_analysis->synchronizers) {
        if (each->kind != SYNCHRONIZER_PERMITS)
            continue;
        if (!count++)
            output_section(call->output, "Semaphores that have a queue");
        if (call_rows(call, count) == count)
            show_semaphore(call, wait_analysis, each);
    }
    emit_array_end(call->json);
    output_left_out(call->output, count);
}

static void print_deadlock(const struct call *call, const struct deadlock *deadlock,
                           const wait_list *waits)
{
    output_styled(call->output, STYLE_BAD,
                  "%s:", deadlock->is_certain ? "Deadlock" : "Possible deadlock");
    for (size_t i = 0; i < call_rows(call, deadlock->threads.count); i++) {
        text_buffer text = {0};
        struct wait wait =
            wait_with_field(call->inspection, wait_of(waits, deadlock->threads.items[i]));
        append_waiter(&text, call->inspection->heap, &wait);
        output_line(call->output, "  %s", text.items);
        vector_free(&text);
    }
    output_left_out(call->output, deadlock->threads.count);
    print_threads(call, "stuck behind that:", &deadlock->behind);
}

// Returns how many there are. A thread that blocks its own context is left to `tasks`.
static size_t show_deadlocks(const struct call *call, const struct wait_analysis *wait_analysis,
                             bool are_certain)
{
    size_t count = 0;
    emit_array(call->json, are_certain ? "deadlocks" : "possible_deadlocks");
    VECTOR_EACH(deadlock, &wait_analysis->deadlocks) {
        const thread_list *threads = &deadlock->threads;
        if (deadlock->is_certain != are_certain ||
            (threads->count == 1 &&
             wait_of(&wait_analysis->waits, threads->items[0])->context_class))
            continue;
        count++;
        if (call_rows(call, count) < count)
            continue;
        emit_threads(call->json, NULL, NULL, threads);
        print_deadlock(call, deadlock, &wait_analysis->waits);
    }
    emit_array_end(call->json);
    output_left_out(call->output, count);
    return count;
}

static bool run_locks(struct call *call)
{
    const struct graph *graph;
    if (!call_execution(call, PART_MONITORS, "monitors", &graph))
        return false;
    if (!graph) {
        emit_literal(call->json, "deadlocks", "[]");
        emit_literal(call->json, "possible_deadlocks", "[]");
        emit_literal(call->json, "locks", "[]");
        emit_literal(call->json, "semaphores", "[]");
        return true;
    }
    struct wait_analysis wait_analysis = wait_analysis_find(graph, call_values(call), false);
    lock_list locks;
    bool succeeded = locks_find(graph, &wait_analysis, &locks, call->error);
    if (succeeded) {
        size_t certain = show_deadlocks(call, &wait_analysis, true);
        if (!show_deadlocks(call, &wait_analysis, false) && !certain)
            output_styled(call->output, STYLE_GOOD, "No threads wait for each other's locks.");
        show_locks(call, &locks, &wait_analysis.waits);
        show_semaphores(call, &wait_analysis);
    }
    locks_free(&locks);
    wait_analysis_free(&wait_analysis);
    return succeeded;
}

const struct command LOCKS_COMMAND = {
    .name = "locks",
    .summary = "held and awaited locks, and deadlocks",
    .example = "locks",
    .run = run_locks,
    .shows_lines = true,
};
