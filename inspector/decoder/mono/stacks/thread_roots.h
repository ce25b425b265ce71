// What a collection would scan of one thread.
#ifndef INSPECTOR_DECODER_MONO_STACKS_THREAD_ROOTS_H
#define INSPECTOR_DECODER_MONO_STACKS_THREAD_ROOTS_H

#include "inspector/decoder/mono/stacks/unwinder.h"

// Adds those of its roots that `heap->parts` asks for. Needs the thread's frames.
void mono_read_thread_roots(struct mono *mono, struct heap *heap, const struct mono_thread *thread,
                            const activation_list *activations);
// Without PART_PINNING_ROOTS, scans just the stacks of the threads that awaited monitors name,
// which show whether they are the owners. `threads` has one entry for each of heap.threads.
void mono_scan_monitor_owners(struct mono *mono, struct heap *heap,
                              const struct mono_thread *threads);

// A local variable often lives in a callee-saved register, and so turns up in the frame of whatever
// the method called, or in the register itself. This sets `owner` in such roots of one thread.
void mono_trace_saved_registers(const struct arch *arch, const activation_list *activations,
                                struct root *roots, size_t count);

#endif
