// Which method a virtual call reaches.
#ifndef INSPECTOR_DECODER_MONO_METADATA_OVERRIDES_H
#define INSPECTOR_DECODER_MONO_METADATA_OVERRIDES_H

#include "inspector/decoder/mono/runtime.h"

// As the decoder operation read_override_name.
const char *mono_override_name(struct mono *mono, struct heap *heap, address_t method,
                               address_t vtable);

#endif
