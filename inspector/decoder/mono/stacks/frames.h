// A thread's frames as the heap lists them. They are found in the pause and named after it.
#ifndef INSPECTOR_DECODER_MONO_STACKS_FRAMES_H
#define INSPECTOR_DECODER_MONO_STACKS_FRAMES_H

#include "inspector/decoder/mono/stacks/unwinder.h"

// What each frame runs: thread by thread, in the order of their frames. Zero-initialise.
typedef VECTOR(struct code) frame_code_list;

// Threads are given in the order of heap.threads.
void mono_add_frames(struct mono *mono, const activation_list *activations,
                     struct heap_thread *thread, frame_code_list *codes);
// Allocated anew in the heap's arena.
const char *mono_code_name(struct mono *mono, struct heap *heap, const struct code *code,
                           address_t ip);
void mono_name_frames(struct mono *mono, struct heap *heap, const frame_code_list *codes);

// The code at any address, after the pause. `tables` starts zeroed, and keeps what one call has
// read for the next.
struct code mono_code_at(struct mono *mono, struct code_tables *tables, address_t ip);
// As read_native_name, for NATIVE_CODE and NATIVE_CODE_RECORD.
const char *mono_name_traced_code(struct mono *mono, struct heap *heap, struct code_tables *tables,
                                  enum native_kind kind, address_t address);

// Which methods a thread is compiling.
struct compilation {
    size_t activation; // the index of the compiler's outermost frame
    address_t method;  // 0 if it cannot be told
};

typedef VECTOR(struct compilation) compilation_list;

// Appends them outermost first. There are several if one runs a static constructor.
void mono_find_compilations(struct mono *mono, const activation_list *activations,
                            compilation_list *compilations);

#endif
