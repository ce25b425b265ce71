// Which of a thread's frames owns a stack slot, in time that does not grow with the stack's depth.
#ifndef INSPECTOR_ANALYSIS_ROOTS_FRAME_INDEX_H
#define INSPECTOR_ANALYSIS_ROOTS_FRAME_INDEX_H

#include "inspector/model/roots.h"

struct frame_span {
    address_t start; // of the frame's slots
    const struct frame *frame;
    const struct frame *method; // the nearest managed frame from there outwards, or NULL
    const char *name;           // for the caller to keep here; NULL at first
};

// Zero-initialise; release with vector_free(&index.spans).
struct frame_index {
    const struct heap_thread *thread;
    VECTOR(struct frame_span) spans; // of the frames that own slots, ascending
    struct frame_span *innermost;
};

void frame_index_fill(struct frame_index *index, const struct heap_thread *thread);

// NULL if no frame owns the slot. A register, whose slot is 0, belongs to the innermost frame, and
// so does the red zone below it.
struct frame_span *frame_index_find(const struct frame_index *index, address_t slot);

#endif
