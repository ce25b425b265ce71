// Source lines and arguments, in a Mono started without --debug. None of this is for the pause.
#ifndef INSPECTOR_DECODER_MONO_LINES_LOCATE_H
#define INSPECTOR_DECODER_MONO_LINES_LOCATE_H

#include "inspector/decoder/mono/stacks/code.h"

// Of the instruction at `ip`, which lies in `code`, of any kind.
struct source_place mono_locate_code(struct mono *mono, struct heap *heap, const struct code *code,
                                     address_t ip);
// As heap_source_of_await, for the state machine's MonoClass.
struct source_place mono_locate_await(struct mono *mono, struct heap *heap, address_t klass,
                                      uint32_t state);

// Of an IL offset in a method, by its row from 0, from the symbols of the very build that was
// loaded.
struct source_place mono_locate_il(struct mono *mono, struct heap *heap, address_t image,
                                   uint32_t row, uint32_t il_offset);
// Drops the files that were read, so that they are looked for again.
void mono_forget_symbol_files(struct mono *mono);

// Those of the program's own methods, where their values are certain. It reads no stack anew.
void mono_read_arguments(struct mono *mono, struct heap *heap, struct code_tables *tables);

#endif
