// The Boehm collector, release 7.7, as Mono 6.12 and Unity have it.
#ifndef INSPECTOR_DECODER_MONO_BOEHM_BOEHM_H
#define INSPECTOR_DECODER_MONO_BOEHM_BOEHM_H

#include "inspector/decoder/mono/collector.h"

extern const struct mono_collector boehm_collector;

#endif
