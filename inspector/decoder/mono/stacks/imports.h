// The native functions that the program's own code has called.
#ifndef INSPECTOR_DECODER_MONO_STACKS_IMPORTS_H
#define INSPECTOR_DECODER_MONO_STACKS_IMPORTS_H

#include "inspector/decoder/mono/runtime.h"

// Fills `imports` and `unpaired_calls` of heap.native. It needs no pause.
void mono_read_imports(struct mono *mono, struct heap *heap);

#endif
