// The ranges that are registered as roots: statics, the runtime's tables and the host's own.
#ifndef INSPECTOR_DECODER_MONO_SGEN_ROOTS_H
#define INSPECTOR_DECODER_MONO_SGEN_ROOTS_H

#include "inspector/decoder/mono/sgen/root_names.h"

// Adds the roots that `heap->parts` asks for, and leaves their names to `namer`.
// `thread_by_statics` gives a thread's index by the address of its thread statics.
void mono_read_roots(struct mono *mono, struct heap *heap, const struct map *thread_by_statics,
                     struct root_namer *namer);

#endif
