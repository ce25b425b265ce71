// What Mono does on its way to a crash.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_CRASH_SIGNS_H
#define INSPECTOR_DECODER_MONO_EXECUTION_CRASH_SIGNS_H

#include "inspector/access/process/crash_trap.h"
#include "inspector/model/decoder.h"

void mono_find_crash_signs(struct decoder *decoder, struct crash_signs *signs);

#endif
