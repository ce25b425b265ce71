// The nursery, the major blocks and the large objects.
#ifndef INSPECTOR_DECODER_MONO_SGEN_SPACES_H
#define INSPECTOR_DECODER_MONO_SGEN_SPACES_H

#include "inspector/decoder/mono/runtime.h"

struct range mono_nursery_range(struct mono *mono);
uint32_t mono_block_size(struct mono *mono);

// Fills in the formats and the spaces, and validates them. Reads no block.
bool mono_read_spaces(struct mono *mono, struct heap *heap, struct error *error);

// Adds the dirty cards, those of the mod-union tables included.
void mono_read_cards(struct mono *mono, struct heap *heap);

#endif
