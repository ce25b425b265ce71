// The signal that a crash began with. Mono handles it, prints a report and then aborts or exits.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_CRASHES_H
#define INSPECTOR_DECODER_MONO_EXECUTION_CRASHES_H

#include "inspector/decoder/mono/stacks/unwinder.h"

// Replaces `thread->fault` if the stack shows an earlier signal. Needs the thread's frames and its
// wait. `info` is its SgenThreadInfo, or 0.
void mono_find_first_signal(struct mono *mono, address_t info, const activation_list *activations,
                            struct heap_thread *thread);

// Once the frames have names: gives a frame its role, and takes back the fault of a thread whose
// signal has become an exception.
enum frame_role mono_role_of_frame(const struct frame *frame);
void mono_drop_thrown_fault(struct heap_thread *thread);

#endif
