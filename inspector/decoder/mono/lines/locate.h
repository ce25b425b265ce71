// The source lines of a Mono that was started without --debug. None of this is for the pause.
#ifndef INSPECTOR_DECODER_MONO_LINES_LOCATE_H
#define INSPECTOR_DECODER_MONO_LINES_LOCATE_H

#include "inspector/decoder/mono/stacks/code.h"

// Of the instruction at `ip`, which lies in `code`, of any kind.
struct source_place mono_locate_code(struct mono *mono, struct heap *heap, const struct code *code,
                                     address_t ip);
// As heap_source_of_await, for the state machine's MonoClass.
struct source_place mono_locate_await(struct mono *mono, struct heap *heap, address_t klass,
                                      uint32_t state);

#endif
