// The decoder for Mono's SGen collector, in the `mono` program or embedded as a library.
#ifndef INSPECTOR_DECODER_MONO_DECODER_MONO_DECODER_H
#define INSPECTOR_DECODER_MONO_DECODER_MONO_DECODER_H

#include "inspector/model/decoder.h"

decoder_constructor mono_decoder_create;

// The collector of a file that holds Mono; NULL if it is none that can be read.
const struct mono_collector *mono_collector_in(struct module *module);

#endif
