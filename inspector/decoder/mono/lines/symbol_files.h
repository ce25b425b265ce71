// Finding the symbols of the very build of an assembly that Mono loaded.
#ifndef INSPECTOR_DECODER_MONO_LINES_SYMBOL_FILES_H
#define INSPECTOR_DECODER_MONO_LINES_SYMBOL_FILES_H

#include "inspector/decoder/mono/runtime.h"

// The place of an IL offset in a method, by its row from 0. Too slow for the pause.
struct source_place mono_locate_il(struct mono *mono, struct heap *heap, address_t image,
                                   uint32_t row, uint32_t il_offset);
// Drops the files that were read, so that they are looked for again.
void mono_forget_symbol_files(struct mono *mono);

#endif
