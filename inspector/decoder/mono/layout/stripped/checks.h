// Holding a layout that no DWARF vouches for against the process.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_CHECKS_H
#define INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_CHECKS_H

#include "inspector/decoder/mono/runtime.h"

// The variable from which the first check that fails starts, or NULL. The process may be running.
const char *mono_find_failed_check(struct mono *mono);

// Checks the layout of a stripped Mono, once. An extra that fails is taken out of the layout.
// Fails if anything else does, or with ERROR_MONO_NOT_STARTED if there is nothing to check yet.
bool mono_confirm_layout(struct mono *mono, struct error *error);

#endif
