// The call-frame instructions that Mono keeps for its own code: DWARF's, with no CIE.
#ifndef INSPECTOR_DECODER_MONO_STACKS_UNWIND_PROGRAM_H
#define INSPECTOR_DECODER_MONO_STACKS_UNWIND_PROGRAM_H

#include "inspector/decoder/mono/arch/arch.h"

// `offset` and `epilog` count from the start of the code; an epilog of 0 is unknown. False if the
// program is malformed or defines no frame.
bool mono_run_unwind_program(const struct arch *arch, const uint8_t *program, size_t size,
                             uint64_t offset, uint64_t epilog, struct unwind_rule *rule);

#endif
