#include "inspector/analysis/threads/movement.h"

#include "inspector/analysis/dotnet/methods.h"

#include <unistd.h>

enum {
    FIRST_WAIT_MILLISECONDS = 20,
    WAIT_GROWTH = 4,
};

// From where on a stack stays the same while the thread is at one job. A finalizer may spin or
// poll, but its callers hold the object, which is pinned. A signal handler changes only native
// frames.
static address_t settled_part(const struct heap_thread *thread)
{
    if (finalizer_frame(thread))
        return finalizer_frame(thread)->stack.end;
    VECTOR_EACH(frame, &thread->frames)
        if (frame->kind == FRAME_MANAGED && frame->stack.start)
            return frame->stack.start;
    return UINT64_MAX;
}

uint64_t collection_count(const struct heap *heap)
{
    uint64_t count = 0;
    VECTOR_EACH(counter, &heap->counters)
        count += text_matches("*_collections", counter->name) ? counter->value : 0;
    return count;
}

// Changes when one of the threads moves on.
static uint64_t position_of(const struct heap *heap, const thread_list *threads)
{
    address_t *settled = memory_new(heap->threads.count + 1, sizeof *settled);
    uint64_t position = 0;
    VECTOR_EACH(each, threads) {
        const struct heap_thread *thread = thread_with_tid(heap, (*each)->tid);
        if (thread && (*each)->stop_role == STOP_ROLE_LATE)
            position += thread->stop_role == STOP_ROLE_LATE ? collection_count(heap) + 1 : 0;
        else if (thread)
            position += settled[thread - heap->threads.items] = settled_part(thread);
    }
    VECTOR_EACH(root, &heap->roots) {
        address_t from = root->thread == NO_THREAD ? 0 : settled[root->thread];
        const uint64_t words[] = {root->slot, root->value};
        if (from &&
            (root->kind == ROOT_FINALIZER || (root->kind == ROOT_STACK && root->slot >= from)))
            position += hash_bytes(words, sizeof words);
    }
    free(settled);
    return position;
}

enum thread_movement threads_watch(struct inspection *inspection, const thread_list *threads,
                                   unsigned milliseconds)
{
    struct decoder *decoder = inspection->heap->decoder;
    if (inspection->is_approximate || !target_can_run(decoder->target))
        return MOVEMENT_UNKNOWN;
    // Only where a finalizer has no frame is its object among the other roots.
    struct plan plan = {.parts = PARTS_FOR_PINS | PART_WAITS |
                                 (inspection->heap->execution.has_class_library ? 0 : PART_ROOTS)};
    uint64_t position = position_of(inspection->heap, threads);
    for (unsigned waited = 0, wait = FIRST_WAIT_MILLISECONDS; waited < milliseconds;
         waited += wait, wait = min_u64((uint64_t)wait * WAIT_GROWTH, milliseconds - waited)) {
        usleep(wait * 1000);
        struct inspection *later = inspection_take(decoder, &plan, NULL);
        if (!later)
            return MOVEMENT_UNKNOWN;
        inspection->pause_ms += later->pause_ms;
        inspection->stops += later->stops;
        bool has_moved = position_of(later->heap, threads) != position;
        inspection_destroy(later);
        if (has_moved)
            return MOVEMENT_SEEN;
    }
    return MOVEMENT_NONE;
}
