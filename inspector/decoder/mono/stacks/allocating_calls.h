// Where the program's own code takes native memory, read from its IL.
#ifndef INSPECTOR_DECODER_MONO_STACKS_ALLOCATING_CALLS_H
#define INSPECTOR_DECODER_MONO_STACKS_ALLOCATING_CALLS_H

#include "inspector/decoder/mono/runtime.h"

// Adds those of one trusted image to heap.native.unpaired_calls. Needs heap.native.imports.
void mono_add_unpaired_calls(struct mono *mono, struct heap *heap, address_t image);

#endif
