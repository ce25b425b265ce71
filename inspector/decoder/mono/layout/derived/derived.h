// The layout of a Mono for which there is neither debug information nor a table, such as Unity's.
// No version is asked for. Each member comes from an exported accessor, or is the one place that
// holds data of the right shape, or is as in 6.12; and each is then tested against the process.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_DERIVED_DERIVED_H
#define INSPECTOR_DECODER_MONO_LAYOUT_DERIVED_DERIVED_H

#include "inspector/decoder/mono/runtime.h"

// Reads only the file, and leaves in mono->layout what will be tested. Sets mono->stripped, for the
// functions that are found by their messages.
struct derivation *derivation_open(struct mono *mono);
void derivation_close(struct derivation *derivation);

// Works out what is still unknown and is needed for these parts of a heap. The process may be
// running. Fails if nothing can be read at all, with all that a bug report needs.
bool derivation_advance(struct derivation *derivation, unsigned parts, struct error *error);
// Tells the heap what could not be established, as far as these parts need it.
void derivation_report(const struct derivation *derivation, unsigned parts, struct heap *heap);

#endif
