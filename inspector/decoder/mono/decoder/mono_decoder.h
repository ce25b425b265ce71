// The decoder for Mono's SGen collector, in the `mono` program or embedded as a library.
#ifndef INSPECTOR_DECODER_MONO_DECODER_MONO_DECODER_H
#define INSPECTOR_DECODER_MONO_DECODER_MONO_DECODER_H

#include "inspector/model/decoder.h"

decoder_constructor mono_decoder_create;

#endif
