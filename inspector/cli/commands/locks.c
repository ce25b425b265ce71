#include "inspector/analysis/threads/locks.h"

#include "inspector/cli/commands.h"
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
    emit_unsigned(json, "depth", lock->depth);
    emit_boolean(json, "inflated", lock->is_inflated);
    emit_threads(json, "waiters", "waiter_tids", &lock->waiters);
    emit_threads(json, "pulse_waiters", NULL, &lock->listeners);
    emit_object_end(json);
}

static struct wait name_lock(const struct call *call, const struct wait *wait)
{
    struct wait named = *wait;
    named.field = lock_field(call->inspection, wait->object.address);
    return named;
}

static void print_threads(const struct call *call, const char *label, const thread_list *threads)
{
    text_buffer names = {0};
    append_threads(&names, call->inspection->heap, threads, call->output->row_limit);
    if (threads->count)
        output_line(call->output, "  %s %s", label, names.items);
    vector_free(&names);
}

static void print_owner(const struct call *call, const struct lock *lock, const wait_list *waits)
{
    text_buffer text = {0};
    const struct wait *wait = lock->owner ? wait_of(waits, lock->owner) : NULL;
    if (wait)
        append_thread(&text, call->inspection->heap, lock->owner);
    else
        text_format(&text, "%s", lock->depth ? "a thread that has exited" : "nobody");
    if (lock->depth > 1)
        text_format(&text, ", %s times over", label_count(lock->depth).text);
    if (wait)
        text_format(&text, ", which %s", wait->kind == WAIT_NONE ? "is running" : "waits");
    if (wait && wait->caller)
        text_format(&text, " in %s", wait->caller->name);
    if (wait && wait->kind != WAIT_NONE) {
        text_format(&text, " ");
        struct wait named = name_lock(call, wait);
        append_wait(&text, call->inspection->heap, NULL, &named);
    }
    output_line(call->output, "  held by %s", text.items);
    vector_free(&text);
}

// A lock that threads only await a pulse on is no trouble, and idle threads have many of them.
static bool is_in_use(const struct lock *lock)
{
    return lock->depth || lock->waiters.count;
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

static void print_deadlock(const struct call *call, const struct deadlock *deadlock,
                           const wait_list *waits)
{
    output_styled(call->output, STYLE_BAD, "Deadlock:");
    for (size_t i = 0; i < call_rows(call, deadlock->threads.count); i++) {
        text_buffer text = {0};
        struct wait wait = name_lock(call, wait_of(waits, deadlock->threads.items[i]));
        append_waiter(&text, call->inspection->heap, &wait);
        output_line(call->output, "  %s", text.items);
        vector_free(&text);
    }
    output_left_out(call->output, deadlock->threads.count);
    print_threads(call, "stuck behind that:", &deadlock->behind);
}

static void show_deadlocks(const struct call *call, const deadlock_list *deadlocks,
                           const wait_list *waits)
{
    if (!deadlocks->count)
        output_styled(call->output, STYLE_GOOD, "No threads wait for each other's locks.");
    emit_array(call->json, "deadlocks");
    for (size_t i = 0; i < call_rows(call, deadlocks->count); i++) {
        emit_threads(call->json, NULL, NULL, &deadlocks->items[i].threads);
        print_deadlock(call, &deadlocks->items[i], waits);
    }
    emit_array_end(call->json);
    output_left_out(call->output, deadlocks->count);
}

static bool run_locks(struct call *call)
{
    const struct graph *graph;
    if (!call_execution(call, PART_MONITORS, "monitors", &graph))
        return false;
    if (!graph) {
        emit_literal(call->json, "deadlocks", "[]");
        emit_literal(call->json, "locks", "[]");
        return true;
    }
    struct blockage blockage = blockage_find(graph, call_values(call), false);
    lock_list locks;
    bool succeeded = locks_find(graph, &blockage.waits, &locks, call->error);
    if (succeeded) {
        show_deadlocks(call, &blockage.deadlocks, &blockage.waits);
        show_locks(call, &locks, &blockage.waits);
    }
    locks_free(&locks);
    blockage_free(&blockage);
    return succeeded;
}

const struct command LOCKS_COMMAND = {
    .name = "locks",
    .summary = "held and awaited locks, and deadlocks",
    .example = "locks",
    .run = run_locks,
};
