// The signal that a crash began with. Mono handles it, prints a report and then aborts or exits.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_CRASHES_H
#define INSPECTOR_DECODER_MONO_EXECUTION_CRASHES_H

#include "inspector/decoder/mono/stacks/unwinder.h"

// Replaces `thread->fault` if the stack shows an earlier signal. Needs the thread's frames and its
// wait. `info` is its MonoThreadInfo, or 0.
void mono_find_first_signal(struct mono *mono, address_t info, const activation_list *activations,
                            struct heap_thread *thread);

// Takes back a signal that has become an exception, and looks past one that hit the crash report.
// Needs the frames' names.
void mono_review_fault(struct heap_thread *thread);

#endif
