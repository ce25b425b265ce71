#include "inspector/cli/threads/words.h"

#include "inspector/analysis/capture/outside.h"
#include "inspector/analysis/dotnet/methods.h"
#include "inspector/cli/render/source.h"

#include <signal.h>

enum {
    MAX_THREADS_IN_LINE = 8,
    LATE_THREADS_NAMED = 5,
    HOLDERS_NAMED = 5,
};

void append_thread(text_buffer *text, const struct heap *heap, const struct heap_thread *thread)
{
    text_format(text, "%s", thread->name);
    VECTOR_EACH(other, &heap->threads) {
        if (other != thread && strcmp(other->name, thread->name) == 0) {
            text_format(text, " (tid %d)", thread->tid);
            return;
        }
    }
}

void append_threads(text_buffer *text, const struct heap *heap, const thread_list *threads,
                    uint64_t most)
{
    most = min_u64(most, MAX_THREADS_IN_LINE);
    for (size_t i = 0; i < min_u64(threads->count, most); i++) {
        text_format(text, "%s", !i ? "" : i + 1 == threads->count ? " and " : ", ");
        append_thread(text, heap, threads->items[i]);
    }
    if (threads->count > most)
        text_format(text, " and %s more", label_count(threads->count - most).text);
}

void emit_threads(struct emitter *json, const char *key, const char *tids_key,
                  const thread_list *threads)
{
    emit_array(json, key);
    VECTOR_EACH(thread, threads)
        emit_string(json, NULL, (*thread)->name);
    emit_array_end(json);
    if (!tids_key)
        return;
    emit_array(json, tids_key);
    VECTOR_EACH(thread, threads)
        emit_signed(json, NULL, (*thread)->tid);
    emit_array_end(json);
}

void append_object_in_field(text_buffer *text, const struct wait *wait)
{
    text_format(text, "%s %s", wait->field ? "the" : "a",
                wait->object.type ? wait->object.type->name : "managed object");
    if (wait->field)
        text_format(text, " in %s", wait->field);
}

static void append_lock(text_buffer *text, const struct output *output, const struct wait *wait)
{
    append_object_in_field(text, wait);
    if (output)
        text_format(text, " at %s", label_address(output, wait->object.address).text);
}

static void append_reader_writer_wait(text_buffer *text, const struct output *output,
                                      const struct wait *wait)
{
    static const char *const MODES[] = {[LOCK_READ] = "the read lock",
                                        [LOCK_UPGRADEABLE] = "the upgradeable lock",
                                        [LOCK_WRITE] = "the write lock"};
    text_format(text, "for %s of ", MODES[wait->mode]);
    append_lock(text, output, wait);
}

// `relation` is for those that hold a lock in no particular mode.
static void append_holders(text_buffer *text, const struct heap *heap, const struct wait *wait,
                           const char *relation)
{
    static const char *const RELATIONS[] = {[LOCK_READ] = ", held for reading by",
                                            [LOCK_UPGRADEABLE] = ", held as upgradeable by",
                                            [LOCK_WRITE] = ", held for writing by",
                                            [LOCK_QUEUED] = ", queued behind the writing"};
    for (enum lock_mode mode = LOCK_EXCLUSIVE; mode <= LOCK_QUEUED; mode++) {
        thread_list threads = {0};
        VECTOR_EACH(holder, &wait->holders)
            if (holder->mode == mode && holder->thread == wait->holder)
                vector_push(&threads, holder->thread);
        VECTOR_EACH(holder, &wait->holders)
            if (holder->mode == mode && holder->thread != wait->holder)
                vector_push(&threads, holder->thread);
        if (!mode && !wait->holders.count && wait->holder)
            vector_push(&threads, wait->holder);
        if (threads.count)
            text_format(text, "%s thread%s ", mode ? RELATIONS[mode] : relation,
                        threads.count > 1 ? "s" : "");
        append_threads(text, heap, &threads, HOLDERS_NAMED);
        vector_free(&threads);
    }
}

void append_possible_owner(text_buffer *text, const struct heap *heap,
                           const struct heap_thread *thread)
{
    text_format(text, "a thread that has exited, or else by thread ");
    append_thread(text, heap, thread);
}

static bool is_in_blocked_call(const struct wait *wait)
{
    return wait->thread && (wait->kind == WAIT_SYSTEM_CALL || wait->kind == WAIT_SOCKET) &&
           blocked_call_of(wait->thread);
}

static void append_blocked_call(text_buffer *text, const struct wait *wait, enum blocked_call call)
{
    static const char *const CALLS[] = {[CALL_READ] = "read()",
                                        [CALL_WRITE] = "write()",
                                        [CALL_ACCEPT] = "accept()",
                                        [CALL_CONNECT] = "connect()",
                                        [CALL_LOCK_FILE] = "a file lock"};
    static const char *const STANDARD[] = {"standard input", "standard output", "standard error"};
    const struct thread_wait *known = &wait->thread->wait;
    uint32_t descriptor = known->argument;
    text_format(text, "for %s on ", CALLS[call]);
    if (descriptor < COUNT_OF(STANDARD))
        text_format(text, "%s", STANDARD[descriptor]);
    else
        text_format(text, "descriptor %" PRIu32, descriptor);
    if (known->channel && text_matches("pipe:*", known->channel))
        text_format(text, call == CALL_WRITE ? ", a full pipe" : ", a pipe");
    else if (wait->kind == WAIT_SOCKET ||
             (known->channel && text_matches("socket:*", known->channel)))
        text_format(text, call == CALL_WRITE ? ", a socket whose buffer is full" : ", a socket");
}

void append_far_end(text_buffer *text, const struct heap *heap, const struct wait *wait)
{
    if (!is_in_blocked_call(wait))
        return;
    const struct thread_wait *known = &wait->thread->wait;
    const struct descriptor *listed = descriptor_numbered(&heap->descriptors, known->argument);
    if (listed && listed->peer)
        text_format(text, ", connected to %s", listed->peer);
    else if (known->channel && !text_matches("pipe:*", known->channel) &&
             !text_matches("socket:*", known->channel))
        text_format(text, ", %s", known->channel);
}

void append_wait(text_buffer *text, const struct heap *heap, const struct output *output,
                 const struct wait *wait)
{
    static const struct {
        const char *what, *holder;
    } WORDS[WAIT_KIND_COUNT] = {
        [WAIT_NONE] = {"for nothing", NULL},
        [WAIT_MONITOR] = {"for the lock on ", ", held by"},
        [WAIT_MUTEX] = {"for a Mutex", ", held by"},
        [WAIT_READER_WRITER_LOCK] = {"for a reader-writer lock", ", held for writing by"},
        [WAIT_NATIVE_MUTEX] = {"for a native mutex", ", held by"},
        [WAIT_STATIC_CONSTRUCTOR] = {"for a static constructor", ", running on"},
        [WAIT_JOIN] = {"for the end of", ""},
        [WAIT_TASK] = {"for a task", ", running on"},
        [WAIT_FINALIZERS] = {"for the pending finalizers", ", running on"},
        [WAIT_PULSE] = {"for a pulse on ", NULL},
        [WAIT_EVENT] = {"for an event", NULL},
        [WAIT_SEMAPHORE] = {"for a semaphore", ", apparently held by"},
        [WAIT_QUEUE] = {"for a BlockingCollection", NULL},
        [WAIT_HANDLE] = {"for a wait handle", ", apparently held by"},
        [WAIT_SLEEP] = {"for Thread.Sleep to return", NULL},
        [WAIT_CONSOLE] = {"for console input", NULL},
        [WAIT_SOCKET] = {"for a socket", NULL},
        [WAIT_PROCESS] = {"for a process to exit", NULL},
        [WAIT_SYSTEM_CALL] = {"for a system call to return", NULL},
    };
    if (wait->mode) {
        append_reader_writer_wait(text, output, wait);
    } else if (wait->holders.count > 1) {
        text_format(text, "for %s of several Mutexes", wait->needs_any ? "any" : "all");
    } else if (is_in_blocked_call(wait)) {
        append_blocked_call(text, wait, blocked_call_of(wait->thread));
        if (output)
            append_far_end(text, heap, wait);
    } else if (wait->object.type && wait->kind != WAIT_MONITOR && wait->kind != WAIT_PULSE &&
               (wait->field || wait->kind != WAIT_MUTEX)) {
        text_format(text, wait->kind != WAIT_QUEUE ? "for "
                          : wait->is_adding        ? "for room in "
                                                   : "for an item from ");
        append_lock(text, output, wait);
    } else {
        text_format(text, "%s", WORDS[wait->kind].what);
    }
    if (wait->kind == WAIT_MONITOR || wait->kind == WAIT_PULSE)
        append_lock(text, wait->kind == WAIT_MONITOR ? output : NULL, wait);
    if (wait->may_be_abandoned) {
        text_format(text, ", held by ");
        append_possible_owner(text, heap, wait->holder);
    } else if (wait->context_class) {
        text_format(text, " that needs %s, which has been posted to the %s of thread ",
                    wait->posted_method, wait->context_class);
        append_thread(text, heap, wait->holder);
    } else if (wait->holder && WORDS[wait->kind].holder) {
        append_holders(text, heap, wait, WORDS[wait->kind].holder);
    } else if (wait->kind == WAIT_JOIN) {
        text_format(text, " another thread");
    }
    if (wait->is_abandoned)
        text_format(text, ", %sheld by a thread that has exited", wait->holder ? "and " : "");
    if (wait->limit == WAIT_TIMED && wait->kind != WAIT_SLEEP)
        text_format(text, ", with a timeout");
    else if (wait->token_source)
        text_format(text, ", until %s%s is cancelled",
                    wait->field ? "the CancellationTokenSource in " : "its CancellationToken",
                    wait->field ? wait->field : "");
}

void append_waiter(text_buffer *text, const struct heap *heap, const struct wait *wait)
{
    text_format(text, "thread ");
    append_thread(text, heap, wait->thread);
    text_format(text, " waits ");
    if (wait->caller) {
        text_format(text, "in ");
        append_frame(text, wait->caller);
        text_format(text, " ");
    }
    append_wait(text, heap, NULL, wait);
}

void append_awaited(text_buffer *text, const struct heap *heap, const struct await *await)
{
    static const char *const WORDS[AWAIT_STATE_COUNT] = {
        [AWAIT_RUNNING] = "code that is running",
        [AWAIT_READY] = "its turn to be resumed: what it awaited is done",
        [AWAIT_DELAY] = "Task.Delay",
        [AWAIT_SEMAPHORE] = "SemaphoreSlim.WaitAsync",
        [AWAIT_QUEUED] = "a task that no thread has started",
        [AWAIT_WORK] = "a task that is running",
        [AWAIT_TASKS] = "several tasks",
        [AWAIT_COMPLETION] = "a TaskCompletionSource or I/O",
        [AWAIT_OTHER] = "an awaiter",
    };
    text_format(text, "%s", WORDS[await->state]);
    if (await->field)
        text_format(text, " on %s", await->field);
    if (await->awaited_class && (await->state == AWAIT_COMPLETION || await->state == AWAIT_OTHER))
        text_format(text, " (%s)", await->awaited_class);
    if (await->state == AWAIT_READY && await->is_in_pool)
        text_format(text, ", and it is in the pool's queue");
    if (await->runner) {
        text_format(text, " on thread ");
        append_thread(text, heap, await->runner);
    }
}

static void append_signal(text_buffer *text, int signal)
{
    static const char *const NAMES[] = {[SIGSEGV] = "SIGSEGV",
                                        [SIGBUS] = "SIGBUS",
                                        [SIGILL] = "SIGILL",
                                        [SIGFPE] = "SIGFPE",
                                        [SIGABRT] = "SIGABRT"};
    text_format(text, "signal %d (", signal);
    if ((size_t)signal < COUNT_OF(NAMES) && NAMES[signal])
        text_format(text, "%s, ", NAMES[signal]);
    text_format(text, "%s)", strsignal(signal));
}

static void append_fault_place(text_buffer *text, const struct heap_thread *thread,
                               struct first_signal fault)
{
    const struct frame *place = signal_origin(thread), *caller = program_frame(thread, fault.frame);
    if (!place)
        return;
    text_format(text, ", in ");
    append_frame(text, place);
    if (caller && caller != place) {
        text_format(text, ", called from ");
        append_frame(text, caller);
    }
}

void append_fault(text_buffer *text, const struct heap_thread *thread)
{
    struct first_signal fault = thread_fault(thread);
    text_format(text, "%sreceived ", fault.is_stack_overflow ? "overflowed its stack and " : "");
    append_signal(text, fault.signal);
    if (fault.has_address)
        text_format(text, " at address " ADDRESS_FORMAT, fault.address);
    if (fault.sender)
        text_format(text, " from process %d", fault.sender);
    else if (fault.is_external)
        text_format(text, " from outside the process");
    else
        append_fault_place(text, thread, fault);
}

void emit_fault(struct emitter *json, const struct heap_thread *thread)
{
    struct first_signal fault = thread_fault(thread);
    if (!fault.signal)
        return;
    emit_signed(json, "signal", fault.signal);
    if (fault.has_address) {
        char address[32];
        snprintf(address, sizeof address, ADDRESS_FORMAT, fault.address);
        emit_string(json, "fault_address", address);
    }
    if (fault.is_stack_overflow)
        emit_boolean(json, "stack_overflow", true);
    if (fault.is_external)
        emit_signed(json, "sender", fault.sender);
    if (thread->fatal_signal && thread->fatal_signal != fault.signal)
        emit_signed(json, "final_signal", thread->fatal_signal);
}

void append_pending_stop(text_buffer *text, const struct heap *heap, const thread_list *late)
{
    uint64_t waited = heap->execution.stop_milliseconds;
    if (waited)
        text_format(text, "a collection has waited %s",
                    label_duration(min_u64(waited, UINT64_MAX / 1000000) * 1000000).text);
    else
        text_format(text, "a collection is waiting");
    text_format(text, " for thread%s ", late->count > 1 ? "s" : "");
    append_threads(text, heap, late, LATE_THREADS_NAMED);
    text_format(text, " to stop");
}
