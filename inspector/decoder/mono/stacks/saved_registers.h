// A local variable often lives in a callee-saved register, and so turns up in the frame of whatever
// the method called, or in the register itself. This traces such a root back to the method.
#ifndef INSPECTOR_DECODER_MONO_STACKS_SAVED_REGISTERS_H
#define INSPECTOR_DECODER_MONO_STACKS_SAVED_REGISTERS_H

#include "inspector/decoder/mono/stacks/unwinder.h"

// Sets `owner` in those of one thread's stack and register roots that are saved registers.
void mono_trace_saved_registers(const struct arch *arch, const activation_list *activations,
                                struct root *roots, size_t count);

#endif
