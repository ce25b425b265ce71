// Constants and enums, which Mono leaves in the assembly. The image must be trusted.
#ifndef INSPECTOR_DECODER_MONO_METADATA_CONSTANTS_H
#define INSPECTOR_DECODER_MONO_METADATA_CONSTANTS_H

#include "inspector/decoder/mono/runtime.h"

// Where the value of a row of the Field table lies; starts at 0 if the field is no constant.
struct range mono_find_constant(struct mono *mono, address_t image, uint32_t field_row);

// Whether the class that `token` names has the attribute [Flags].
bool mono_has_flags_attribute(struct mono *mono, address_t image, uint32_t token);

#endif
