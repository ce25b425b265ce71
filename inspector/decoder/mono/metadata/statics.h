// The blocks in which classes keep their static fields.
#ifndef INSPECTOR_DECODER_MONO_METADATA_STATICS_H
#define INSPECTOR_DECODER_MONO_METADATA_STATICS_H

#include "inspector/decoder/mono/runtime.h"

// How Mono packs the place of a thread or context static.
enum {
    PACKED_CHUNK_MASK = 0x3f,
    PACKED_OFFSET_SHIFT = 6,
    PACKED_OFFSET_MASK = 0x1ffffff,
    PACKED_CONTEXT_SHIFT = 31,
};

// The address of a vtable's block, or 0 if its class has no statics.
address_t mono_static_block(struct mono *mono, address_t vtable);

// In the pause: copies every block into heap.statics, and with PART_ROOTS the thread statics that
// are no references, and not zero.
void mono_read_statics(struct mono *mono, struct heap *heap);

#endif
