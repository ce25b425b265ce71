#include "inspector/analysis/threads/waits.h"

#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/roots/finalizers.h"
#include "support/text.h"

static enum wait_kind kind_of(const struct heap_thread *thread)
{
    static const enum wait_kind LOCKS[] = {[RESOURCE_MONITOR] = WAIT_MONITOR,
                                           [RESOURCE_MUTEX] = WAIT_MUTEX,
                                           [RESOURCE_STATIC_CONSTRUCTOR] = WAIT_STATIC_CONSTRUCTOR,
                                           [RESOURCE_NATIVE_MUTEX] = WAIT_NATIVE_MUTEX};
    if (!thread->wait.is_asleep)
        return WAIT_NONE;
    if (LOCKS[thread->wait.resource])
        return LOCKS[thread->wait.resource];
    enum wait_kind kind = wait_kind_by_frames(thread);
    // Interpreted methods have no frames.
    return kind == WAIT_SYSTEM_CALL && thread->wait.resource == RESOURCE_PULSE ? WAIT_PULSE : kind;
}

bool waits_prepare(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    (void)context, (void)error;
    struct walk *walk = walk_create(heap_bytes);
    VECTOR_EACH(thread, &heap_bytes->heap->threads)
        if (thread->wait.object)
            walk_prepare_find(walk, thread->wait.object);
    walk_destroy(walk);
    return true;
}

static struct wait describe_wait(struct walk *walk, const struct heap_thread *thread)
{
    const struct thread_wait *known = &thread->wait;
    struct wait wait = {.thread = thread, .kind = kind_of(thread), .limit = known->limit};
    wait.caller = program_frame(thread, 0);
    if ((wait.kind == WAIT_MONITOR || wait.kind == WAIT_PULSE) &&
        !walk_find(walk, known->object, &wait.object))
        wait.object = (struct object){.address = known->object};
    const struct heap_thread *holder = NULL;
    if (wait.kind == WAIT_FINALIZERS) {
        holder = finalizer_thread(walk->heap);
    } else if (known->resource != RESOURCE_THREAD || wait.kind == WAIT_JOIN) {
        holder = known->holder > 0 ? thread_with_tid(walk->heap, known->holder) : NULL;
        wait.is_abandoned = known->holder == HOLDER_EXITED;
    }
    if (holder)
        wait_add_holder(&wait, (struct holder){holder, LOCK_EXCLUSIVE});
    return wait;
}

wait_list waits_list(struct heap_bytes *heap_bytes)
{
    struct walk *walk = walk_create(heap_bytes);
    wait_list waits = {0};
    VECTOR_EACH(thread, &heap_bytes->heap->threads)
        vector_push(&waits, describe_wait(walk, thread));
    walk_destroy(walk);
    return waits;
}

void waits_check_owners(wait_list *waits, const struct heap *heap, const struct graph *graph,
                        const struct thread_ids *ids)
{
    if (!waits_include(waits, WAIT_MONITOR))
        return;
    struct owners owners = owners_gather(heap, graph, ids);
    VECTOR_EACH(wait, waits)
        wait->may_be_abandoned = wait->kind == WAIT_MONITOR && wait->holder &&
                                 !owner_is_certain(&owners, wait->holder, wait->object.address);
    owners_free(&owners);
}

void waits_free(wait_list *waits)
{
    VECTOR_EACH(wait, waits)
        vector_free(&wait->holders);
    vector_free(waits);
}

static bool reads_input(const struct heap_thread *thread)
{
    static const char *const CALLS[] = {"*read", "*recv*", "*accept*", "*pause", "*wait4"};
    for (size_t i = 0; i < min_u64(thread->frames.count, 3); i++)
        for (size_t k = 0; k < COUNT_OF(CALLS); k++)
            if (thread->frames.items[i].kind == FRAME_NATIVE &&
                text_matches(CALLS[k], thread->frames.items[i].name) &&
                !strstr(thread->frames.items[i].name, "thread"))
                return true;
    return false;
}

enum wait_duration wait_own_duration(const struct heap *heap, const struct wait *wait)
{
    const struct thread_wait *known = &wait->thread->wait;
    bool is_lock = wait->kind == WAIT_MONITOR || wait->kind == WAIT_NATIVE_MUTEX;
    bool is_native = wait->kind == WAIT_NATIVE_MUTEX ||
                     (wait->kind == WAIT_SYSTEM_CALL && known->limit == WAIT_FOREVER);
    // A lock with no holder is being handed over. The runtime's own waits end by themselves.
    if (wait->kind == WAIT_NONE || (is_lock && !wait->holder && !wait->is_abandoned) ||
        (is_native && heap->execution.has_class_library && !foreign_call(wait->thread, 0)))
        return DURATION_SHORT;
    if (wait->kind == WAIT_CONSOLE || wait->kind == WAIT_SOCKET || wait->kind == WAIT_PROCESS ||
        reads_input(wait->thread))
        return DURATION_UNTIL_INPUT;
    return known->limit == WAIT_FOREVER ||
                   (known->limit == WAIT_TIMED && known->milliseconds >= LONG_WAIT_MILLISECONDS)
               ? DURATION_LONG
               : DURATION_SHORT;
}

enum wait_duration *waits_duration(const struct heap *heap, const wait_list *waits)
{
    enum wait_duration *duration = memory_new(waits->count + 1, sizeof *duration);
    size_t *next = memory_new(waits->count + 1, sizeof *next);
    for (size_t i = 0; i < waits->count; i++) {
        const struct wait *wait = &waits->items[i];
        duration[i] = wait_own_duration(heap, wait);
        next[i] =
            wait->holder && !wait->is_abandoned ? (size_t)(wait->holder - heap->threads.items) : i;
    }
    // Each round doubles the length of the chains of holders that have been followed.
    for (size_t reach = 1; reach < 2 * waits->count; reach *= 2) {
        for (size_t i = 0; i < waits->count; i++) {
            duration[i] = (enum wait_duration)min_u64(duration[i], duration[next[i]]);
            next[i] = next[next[i]];
        }
    }
    free(next);
    return duration;
}

const char *wait_kind_name(unsigned kind)
{
    static const char *const NAMES[WAIT_KIND_COUNT] = {
        [WAIT_NONE] = "none",
        [WAIT_MONITOR] = "monitor",
        [WAIT_MUTEX] = "mutex",
        [WAIT_READER_WRITER_LOCK] = "reader-writer-lock",
        [WAIT_NATIVE_MUTEX] = "native-mutex",
        [WAIT_STATIC_CONSTRUCTOR] = "static-constructor",
        [WAIT_JOIN] = "join",
        [WAIT_TASK] = "task",
        [WAIT_FINALIZERS] = "finalizers",
        [WAIT_PULSE] = "pulse",
        [WAIT_EVENT] = "event",
        [WAIT_SEMAPHORE] = "semaphore",
        [WAIT_QUEUE] = "queue",
        [WAIT_HANDLE] = "handle",
        [WAIT_SLEEP] = "sleep",
        [WAIT_CONSOLE] = "console",
        [WAIT_SOCKET] = "socket",
        [WAIT_PROCESS] = "process",
        [WAIT_SYSTEM_CALL] = "system-call",
    };
    return NAMES[kind];
}
