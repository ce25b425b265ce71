// The threads: who they are, what a collection would scan of each, and how one crashed.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_THREADS_H
#define INSPECTOR_DECODER_MONO_EXECUTION_THREADS_H

#include "inspector/decoder/mono/stacks/frames.h"

// Fills heap.threads, with the frames and roots that `heap->parts` asks for. `thread_by_statics`
// gets each thread's index by the address of its thread statics.
void mono_read_threads(struct mono *mono, struct heap *heap, frame_code_list *codes,
                       struct map *thread_by_statics);

// The signal that a crash began with. Mono handles it, prints a report and then aborts or exits.
// Replaces `thread->fault` if the stack shows an earlier signal. Needs the thread's frames and its
// wait. `info` is its MonoThreadInfo, or 0.
void mono_find_first_signal(struct mono *mono, address_t info, const activation_list *activations,
                            struct heap_thread *thread);

// Takes back a signal that has become an exception, and looks past one that hit the crash report.
// Needs the frames' names.
void mono_review_fault(struct heap_thread *thread);

// What the stack of a thread that has crashed says about its calls to and from native code.
// Fills in `is_freed` and `returns_text` for its frames, which must have their names, and
// execution.callbacks if it was in code of unknown origin.
void mono_review_native_calls(struct mono *mono, struct heap *heap, const frame_code_list *codes);

#endif
