/* The call stack that the host reports, to which allocations are charged. */
#include <string.h>

#include "target-runtime/src/mutator/threads.h"

#define MIN_FRAMES 64
#define MAX_FRAMES 65536

tenure_method *tenure_define_method(const char *name)
{
    if (!tenure_check_initialized())
        return NULL;
    tenure_method *method = calloc(1, sizeof *method);
    char *copy = strdup(name ? name : "");
    tenure_lock();
    bool defined = method && copy && TABLE_HAS_ROOM(tenure_heap.records.methods);
    if (defined) {
        method->name = copy;
        TABLE_PUSH(tenure_heap.records.methods, method);
    }
    tenure_unlock();
    if (defined)
        return method;
    free(copy);
    free(method);
    tenure_fail("no memory for a method");
    return NULL;
}

/* Not realloc, which would leave `frames` dangling for a moment. */
static bool grow_frames(struct tenure_mutator *mutator)
{
    size_t capacity = max_size(2 * mutator->frame_capacity, MIN_FRAMES);
    struct tenure_frame *frames = capacity <= MAX_FRAMES ? calloc(capacity, sizeof *frames) : NULL;
    if (!frames)
        return false;
    struct tenure_frame *old = mutator->frames;
    if (old)
        memcpy(frames, old, mutator->frame_count * sizeof *frames);
    PUBLISH(mutator->frames, frames);
    mutator->frame_capacity = capacity;
    free(old);
    return true;
}

static void push_frame(tenure_thread *thread, tenure_method *method, bool compiling)
{
    if (!tenure_heap.records.sites_enabled)
        return;
    struct tenure_mutator *mutator = mutator_of(thread);
    __atomic_fetch_add(compiling ? &method->compilations : &method->calls, 1, __ATOMIC_RELAXED);
    if (mutator->frames_dropped ||
        (mutator->frame_count == mutator->frame_capacity && !grow_frames(mutator))) {
        mutator->frames_dropped++;
        return;
    }
    mutator->frames[mutator->frame_count] = (struct tenure_frame){
        .method = method, .compiling = compiling, .start_ns = compiling ? tenure_now_ns() : 0};
    PUBLISH(mutator->frame_count, mutator->frame_count + 1);
}

/* An exit with no match is ignored: the method was entered before the thread attached. */
static void pop_frames(tenure_thread *thread, const tenure_method *method, bool compiling)
{
    struct tenure_mutator *mutator = mutator_of(thread);
    if (mutator->frames_dropped) {
        mutator->frames_dropped--;
        return;
    }
    const struct tenure_frame *frames = mutator->frames;
    size_t depth = mutator->frame_count;
    while (depth &&
           (frames[depth - 1].method != method || frames[depth - 1].compiling != compiling))
        depth--;
    if (!depth)
        return;
    for (size_t i = depth - 1; i < mutator->frame_count; i++)
        if (frames[i].compiling)
            __atomic_fetch_add(&frames[i].method->compile_ns, tenure_now_ns() - frames[i].start_ns,
                               __ATOMIC_RELAXED);
    PUBLISH(mutator->frame_count, depth - 1);
}

void tenure_method_enter(tenure_thread *thread, tenure_method *method)
{
    push_frame(thread, method, false);
}

void tenure_method_exit(tenure_thread *thread, tenure_method *method)
{
    pop_frames(thread, method, false);
}

void tenure_compile_begin(tenure_thread *thread, tenure_method *method)
{
    push_frame(thread, method, true);
}

void tenure_compile_end(tenure_thread *thread, tenure_method *method)
{
    pop_frames(thread, method, true);
}
