#include "inspector/analysis/stacks/stacks.h"

#include "inspector/analysis/stacks/wait.h"
#include "support/text.h"

#include <stdio.h>

enum {
    MAX_PERIOD = 64
};

static int compare_tid(const void *tid, const void *thread)
{
    int32_t left = *(const int32_t *)tid, right = ((const struct heap_thread *)thread)->tid;
    return (left > right) - (left < right);
}

const struct heap_thread *thread_with_tid(const struct heap *heap, int32_t tid)
{
    return heap->threads.count ? bsearch(&tid, heap->threads.items, heap->threads.count,
                                         sizeof *heap->threads.items, compare_tid)
                               : NULL;
}

struct first_signal thread_fault(const struct heap_thread *thread)
{
    return thread->fault.signal ? thread->fault
                                : (struct first_signal){.signal = thread->fatal_signal};
}

const struct heap_thread *signalled_thread(const struct heap *heap)
{
    const struct heap_thread *found = NULL;
    VECTOR_EACH(thread, &heap->threads)
        if (thread_fault(thread).signal &&
            (!found || (found->fault.is_external && !thread->fault.is_external)))
            found = thread;
    return found;
}

const struct frame *signal_origin(const struct heap_thread *thread)
{
    static const char *const RAISERS[] = {"*kill*", "*raise", "gsignal", "*abort", "libc.so*+0x*"};
    for (size_t i = thread->fault.frame; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        bool is_raiser = false;
        for (size_t k = 0; k < COUNT_OF(RAISERS); k++)
            is_raiser |= frame->kind == FRAME_NATIVE && text_matches(RAISERS[k], frame->name);
        if (thread->fault.has_address || !is_raiser)
            return frame;
    }
    return NULL;
}

thread_list late_threads(const struct heap *heap)
{
    thread_list late = {0};
    VECTOR_EACH(thread, &heap->threads)
        if (thread->stop_role == STOP_ROLE_LATE)
            vector_push(&late, thread);
    return late;
}

static bool name_matches(const char *filter, const char *name)
{
    return strchr(filter, '*') ? text_matches(filter, name) : strcasestr(name, filter) != NULL;
}

bool thread_matches(const struct heap_thread *thread, const char *filter)
{
    char tid[16];
    snprintf(tid, sizeof tid, "%d", thread->tid);
    if (strcmp(filter, tid) == 0 || name_matches(filter, thread->name))
        return true;
    // A number is not sought in frames, where it would be found in any address.
    if (!filter[strspn(filter, "0123456789")])
        return false;
    VECTOR_EACH(frame, &thread->frames)
        if (name_matches(filter, frame->name))
            return true;
    return false;
}

static uint64_t frame_hash(const struct frame *frame)
{
    return (hash_text(frame->name) * 31 + (frame->parameters ? hash_text(frame->parameters) : 0)) *
               31 +
           frame->kind;
}

static address_list frame_hashes(const struct heap_thread *thread)
{
    address_list hashes = {0};
    vector_reserve(&hashes, thread->frames.count + 1);
    VECTOR_EACH(frame, &thread->frames)
        vector_push(&hashes, frame_hash(frame));
    return hashes;
}

uint64_t stack_hash(const struct heap_thread *thread)
{
    address_list hashes = frame_hashes(thread);
    for (size_t i = 0; i < hashes.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        hashes.items[i] +=
            frame->kind == FRAME_NATIVE ? frame->ip : source_place_hash(frame_source(frame));
    }
    uint64_t hash = hash_bytes(hashes.items, hashes.count * sizeof *hashes.items);
    vector_free(&hashes);
    return hash;
}

// The repetition that covers the most frames, with the shortest period that does.
static struct frame_run longest_run(const address_list *hashes, size_t first)
{
    const uint64_t *from = hashes->items + first;
    size_t left = hashes->count - first;
    struct frame_run best = {first, 1, 1};
    for (size_t period = 1; period <= min_u64(left / 2, MAX_PERIOD); period++) {
        size_t length = period;
        while (length < left && from[length] == from[length - period])
            length++;
        size_t repeats = length / period;
        if (repeats > 1 && repeats * period > best.repeats * best.period)
            best = (struct frame_run){first, period, repeats};
    }
    return best;
}

frame_run_list stack_runs(const struct heap_thread *thread)
{
    address_list hashes = frame_hashes(thread);
    frame_run_list runs = {0};
    for (size_t first = 0; first < hashes.count;) {
        struct frame_run run = longest_run(&hashes, first);
        vector_push(&runs, run);
        first += run.period * run.repeats;
    }
    vector_free(&hashes);
    return runs;
}

const struct frame *recursion_entry(const struct heap_thread *thread, struct frame_run run)
{
    struct map members = {0};
    for (size_t i = 0; i < run.period; i++)
        map_add(&members, frame_hash(&thread->frames.items[run.first + i]));
    const struct frame *frame = &thread->frames.items[run.first];
    const struct frame *end = thread->frames.items + thread->frames.count;
    while (frame < end && (frame->omitted || map_find(&members, frame_hash(frame))))
        frame++;
    map_free(&members);
    return frame < end ? frame : NULL;
}

const char *foreign_call(const struct heap_thread *thread, size_t first)
{
    for (size_t i = first; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame->kind == FRAME_MANAGED)
            return frame->method.wrapper == WRAPPER_NATIVE_CALL && !frame->method.is_framework
                       ? frame->method.full_name
                       : NULL;
    }
    return NULL;
}

static bool is_method(const struct frame *frame)
{
    return frame->kind != FRAME_NATIVE && !frame->method.wrapper;
}

static bool calls_native(const struct frame *frame)
{
    return frame->kind == FRAME_MANAGED && frame->method.wrapper == WRAPPER_NATIVE_CALL;
}

bool *stack_relevance(const struct heap_thread *thread)
{
    const struct frame *frames = thread->frames.items;
    bool has_wrapper = false, has_method = false, has_users = false;
    VECTOR_EACH(frame, &thread->frames) {
        has_wrapper |= frame->kind == FRAME_MANAGED && frame->method.wrapper;
        has_method |= is_method(frame);
        has_users |= is_method(frame) && method_is_users(&frame->method);
    }
    bool *is_relevant = memory_new(thread->frames.count + 1, sizeof *is_relevant);
    bool is_called_by_user = false, is_in_users_library = false;
    for (size_t i = thread->frames.count; i-- > 0;) {
        const struct frame *frame = &frames[i];
        // A runtime that makes no wrappers has few frames, which cannot be told from its host's.
        is_relevant[i] = !has_wrapper || !has_method || frame->omitted ||
                         (frame->kind == FRAME_NATIVE && is_in_users_library);
        if (is_method(frame) || calls_native(frame)) {
            bool is_users = !frame->method.is_framework;
            is_relevant[i] |= is_users || (is_method(frame) && (is_called_by_user || !has_users));
            is_called_by_user = is_users;
            is_in_users_library = is_users && calls_native(frame);
        }
    }
    for (size_t i = thread->fault.frame; thread_fault(thread).signal && i < thread->frames.count;
         i++) {
        is_relevant[i] = true;
        if (frames[i].kind != FRAME_NATIVE)
            break;
    }
    return is_relevant;
}

enum {
    // A function that can be cancelled makes its call a few frames further in.
    LIBRARY_FRAMES = 4
};

enum blocked_call blocked_call_of(const struct heap_thread *thread)
{
    static const struct {
        const char *name;
        enum blocked_call call;
    } FUNCTIONS[] = {
        {"read", CALL_READ},        {"readv", CALL_READ},      {"recv", CALL_READ},
        {"recvfrom", CALL_READ},    {"recvmsg", CALL_READ},    {"write", CALL_WRITE},
        {"writev", CALL_WRITE},     {"send", CALL_WRITE},      {"sendto", CALL_WRITE},
        {"sendmsg", CALL_WRITE},    {"accept", CALL_ACCEPT},   {"accept4", CALL_ACCEPT},
        {"connect", CALL_CONNECT},  {"flock", CALL_LOCK_FILE}, {"fcntl", CALL_LOCK_FILE},
        {"fcntl64", CALL_LOCK_FILE}};
    for (size_t i = 0; thread->wait.is_asleep && i < min_u64(thread->frames.count, LIBRARY_FRAMES);
         i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame->kind != FRAME_NATIVE || thread->wait.limit)
            break;
        // "write", "__write", "__libc_write" or "__GI___libc_write"
        const char *last = *frame->name == '_' ? strrchr(frame->name, '_') + 1 : frame->name;
        for (size_t k = 0; k < COUNT_OF(FUNCTIONS); k++)
            if (strcmp(last, FUNCTIONS[k].name) == 0)
                return FUNCTIONS[k].call;
    }
    return CALL_OTHER;
}
