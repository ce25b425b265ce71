// The threads: who they are, and what a collection would scan of each.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_THREADS_H
#define INSPECTOR_DECODER_MONO_EXECUTION_THREADS_H

#include "inspector/decoder/mono/stacks/frames.h"

// Fills heap.threads, with the frames and roots that `heap->parts` asks for. `thread_by_statics`
// gets each thread's index by the address of its thread statics.
void mono_read_threads(struct mono *mono, struct heap *heap, frame_code_list *codes,
                       struct map *thread_by_statics);

#endif
