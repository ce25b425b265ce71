// The decoder of libtenure, the bundled collector.
#ifndef INSPECTOR_DECODER_TENURE_TENURE_DECODER_H
#define INSPECTOR_DECODER_TENURE_TENURE_DECODER_H

#include "inspector/model/decoder.h"

decoder_constructor tenure_decoder_create;

#endif
