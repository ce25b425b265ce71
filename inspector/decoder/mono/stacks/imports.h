// The native functions that the program's own code has called.
#ifndef INSPECTOR_DECODER_MONO_STACKS_IMPORTS_H
#define INSPECTOR_DECODER_MONO_STACKS_IMPORTS_H

#include "inspector/decoder/mono/runtime.h"

// Fills `imports` and `unpaired_calls` of heap.native. It needs no pause.
void mono_read_imports(struct mono *mono, struct heap *heap);

// Where the program's own code takes native memory, read from its IL.
// Adds those of one trusted image to heap.native.unpaired_calls. Needs heap.native.imports.
void mono_add_unpaired_calls(struct mono *mono, struct heap *heap, address_t image);

#endif
