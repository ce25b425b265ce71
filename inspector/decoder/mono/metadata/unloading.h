// Mono frees an app domain's classes, and with them their names, when it unloads the domain.
#ifndef INSPECTOR_DECODER_MONO_METADATA_UNLOADING_H
#define INSPECTOR_DECODER_MONO_METADATA_UNLOADING_H

#include "inspector/decoder/mono/runtime.h"

// Whether a domain is half freed, so that its objects and tables cannot be trusted.
bool mono_is_freeing_domain(struct mono *mono);

// These two are the decoder's operations of the same names.
enum type_lifetime mono_judge_types(struct mono *mono);
bool mono_has_freed_types(struct mono *mono);

#endif
