// SGen's descriptors, which say how big an object is and which of its words are references.
#ifndef INSPECTOR_DECODER_MONO_SGEN_DESCRIPTORS_H
#define INSPECTOR_DECODER_MONO_SGEN_DESCRIPTORS_H

#include "inspector/decoder/mono/runtime.h"

enum {
    DESCRIPTOR_KIND_BITS = 3,
    DESCRIPTOR_KIND_MASK = (1 << DESCRIPTOR_KIND_BITS) - 1,
};

// Ascending byte offsets.
typedef VECTOR(uint32_t) offset_vector;

// Adds the offset of word `first_word + i` for each bit i that is set.
void mono_add_bitmap(offset_vector *offsets, uint64_t bitmap, uint32_t first_word);
// The same for `count` bitmap words in the target. False if they are unreadable or absurdly many.
bool mono_add_long_bitmap(struct mono *mono, offset_vector *offsets, address_t words,
                          uint64_t count);
// The same for an entry of the table of complex descriptors.
bool mono_add_complex_bitmap(struct mono *mono, offset_vector *offsets, uint64_t index);

// As the decoder operation read_layout. Reads no name, so it needs no assembly file.
bool mono_read_layout(struct mono *mono, struct heap *heap, address_t vtable,
                      struct type_layout *layout);

#endif
