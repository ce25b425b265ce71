// What Mono has taken from malloc for itself.
#ifndef INSPECTOR_DECODER_MONO_METADATA_POOLS_H
#define INSPECTOR_DECODER_MONO_METADATA_POOLS_H

#include "inspector/decoder/mono/runtime.h"

// The process may be running, so the caller must find each address in a block before believing it.
void mono_list_runtime_blocks(struct mono *mono, runtime_block_list *blocks);

#endif
