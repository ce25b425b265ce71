// Finding out which collector a target runs.
#ifndef INSPECTOR_DECODER_DETECT_DETECT_H
#define INSPECTOR_DECODER_DETECT_DETECT_H

#include "inspector/model/decoder.h"

// Finds the target's collector and resolves its layout. The target is not stopped.
struct decoder *decoder_open(struct target *target, const struct symbols_options *options,
                             struct error *error);
void decoder_close(struct decoder *decoder);

#endif
