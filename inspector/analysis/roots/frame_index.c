#include "inspector/analysis/roots/frame_index.h"

#include "support/sort.h"

void frame_index_fill(struct frame_index *index, const struct heap_thread *thread)
{
    index->thread = thread;
    index->spans.count = 0;
    index->innermost = NULL;
    const struct frame *method = NULL;
    for (size_t i = thread->frames.count; i-- > 0;) {
        const struct frame *frame = &thread->frames.items[i];
        if (!range_size(frame->stack))
            continue;
        method = frame->kind == FRAME_MANAGED ? frame : method;
        vector_push(&index->spans, (struct frame_span){frame->stack.start, frame, method, NULL});
    }
    // The frames of a signal handler on a stack of its own may lie anywhere.
    vector_sort(&index->spans, compare_leading_address);
    VECTOR_EACH(span, &index->spans)
        if (!index->innermost || span->frame < index->innermost->frame)
            index->innermost = span;
}

struct frame_span *frame_index_find(const struct frame_index *index, address_t slot)
{
    if (!index->innermost)
        return NULL;
    size_t before = vector_count_starting_by(&index->spans, slot);
    if (before && range_contains(index->spans.items[before - 1].frame->stack, slot))
        return &index->spans.items[before - 1];
    bool is_below = range_contains(index->thread->stack, slot) && slot < index->innermost->start;
    return !slot || is_below ? index->innermost : NULL;
}
