// What the stack of a thread that has crashed says about its calls to and from native code.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_INTEROP_H
#define INSPECTOR_DECODER_MONO_EXECUTION_INTEROP_H

#include "inspector/decoder/mono/stacks/frames.h"

// Fills in `is_freed` and `returns_text` for its frames, which must have their names, and
// execution.callbacks if it was in code of unknown origin.
void mono_review_native_calls(struct mono *mono, struct heap *heap, const frame_code_list *codes);

#endif
