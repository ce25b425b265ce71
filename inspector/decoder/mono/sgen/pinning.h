// The collector's own record of what it pinned.
#ifndef INSPECTOR_DECODER_MONO_SGEN_PINNING_H
#define INSPECTOR_DECODER_MONO_SGEN_PINNING_H

#include "inspector/decoder/mono/runtime.h"

void mono_read_cemented(struct mono *mono, struct heap *heap);
void mono_read_last_pins(struct mono *mono, struct heap *heap);

// As the decoder operations pinning_done_function and read_pin_queue.
address_t mono_begin_watching_pins(struct mono *mono);
bool mono_read_pin_queue(struct mono *mono, struct pin_queue *queue);

#endif
