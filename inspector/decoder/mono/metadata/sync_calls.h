// What the program's own code does with semaphores and their kin, read from its IL.
#ifndef INSPECTOR_DECODER_MONO_METADATA_SYNC_CALLS_H
#define INSPECTOR_DECODER_MONO_METADATA_SYNC_CALLS_H

#include "inspector/decoder/mono/runtime.h"

// Adds those of one trusted image to execution.sync_calls. One that was loaded from bytes has none.
void mono_add_sync_calls(struct mono *mono, struct heap *heap, address_t image);

#endif
