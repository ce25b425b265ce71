// Mono's allocations and pauses, as they happen.
#ifndef INSPECTOR_DECODER_MONO_PROBES_PROBES_H
#define INSPECTOR_DECODER_MONO_PROBES_PROBES_H

#include "inspector/model/probes.h"

extern const struct probe_operations mono_probe_operations;

#endif
