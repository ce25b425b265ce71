// Mono's generational collector.
#ifndef INSPECTOR_DECODER_MONO_SGEN_SGEN_H
#define INSPECTOR_DECODER_MONO_SGEN_SGEN_H

#include "inspector/decoder/mono/collector.h"

extern const struct mono_collector sgen_collector;

#endif
