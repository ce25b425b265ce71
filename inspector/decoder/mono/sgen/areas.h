// Memory that the collector holds and that no object occupies.
#ifndef INSPECTOR_DECODER_MONO_SGEN_AREAS_H
#define INSPECTOR_DECODER_MONO_SGEN_AREAS_H

#include "inspector/decoder/mono/runtime.h"

// Where the reading of the list of empty blocks stands.
struct empty_blocks {
    address_t next;
    uint64_t left;
};

// Each empty block costs a read. So the pause covers only those that Mono would reuse first, and
// mono_finish_areas follows the rest of the list after it.
void mono_read_areas(struct mono *mono, struct heap *heap, struct empty_blocks *rest);
void mono_finish_areas(struct mono *mono, struct heap *heap, struct empty_blocks *rest);

#endif
