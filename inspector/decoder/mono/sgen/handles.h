// GC handles and finalizers.
#ifndef INSPECTOR_DECODER_MONO_SGEN_HANDLES_H
#define INSPECTOR_DECODER_MONO_SGEN_HANDLES_H

#include "inspector/decoder/mono/runtime.h"

// Reads the kinds of handle that `heap->parts` asks for.
void mono_read_handles(struct mono *mono, struct heap *heap);
void mono_read_finalizers(struct mono *mono, struct heap *heap);

#endif
