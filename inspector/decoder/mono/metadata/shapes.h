// The size and shape of a class's objects, which are the same under every collector.
#ifndef INSPECTOR_DECODER_MONO_METADATA_SHAPES_H
#define INSPECTOR_DECODER_MONO_METADATA_SHAPES_H

#include "inspector/decoder/mono/metadata/fields.h"

// Fills all of `layout` but its references. False if the class makes no sense.
bool mono_read_shape(struct mono *mono, address_t klass, struct type_layout *layout);
struct type_layout mono_array_shape(struct mono *mono, enum type_shape shape,
                                    uint32_t element_size);

// A copy in the heap's arena.
struct offset_list mono_keep_offsets(struct heap *heap, const offset_vector *offsets);

#endif
