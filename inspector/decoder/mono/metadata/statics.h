// The blocks in which classes keep their static fields.
#ifndef INSPECTOR_DECODER_MONO_METADATA_STATICS_H
#define INSPECTOR_DECODER_MONO_METADATA_STATICS_H

#include "inspector/decoder/mono/runtime.h"

// The address of a vtable's block, or 0 if its class has no statics.
address_t mono_static_block(struct mono *mono, address_t vtable);

// In the pause: copies every block into heap.statics.
void mono_read_statics(struct mono *mono, struct heap *heap);

#endif
