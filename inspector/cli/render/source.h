// A place in the program's source, as every command shows it.
#ifndef INSPECTOR_CLI_RENDER_SOURCE_H
#define INSPECTOR_CLI_RENDER_SOURCE_H

#include "inspector/cli/output/emit.h"
#include "inspector/cli/output/output.h"
#include "inspector/cli/output/skipped_symbols.h"

// Adds `file`, `line` and `il_offset` to the JSON object that is open. `place` may be NULL.
void emit_source(struct emitter *json, const struct source_place *place);
// "Shop.cs:13", or without symbols "IL_002f", after `lead`; nothing if neither is known.
void append_place(text_buffer *text, const char *lead, const struct source_place *place);
// To follow a method's name in a stack: that, after " at ".
void append_source(text_buffer *text, const struct source_place *place);
// The same in a sentence, where an IL offset would be in the way: a line or nothing.
void append_line(text_buffer *text, const struct source_place *place);
// A method's name, with lambdas, iterators and async methods spelled as their source does.
void append_method_name(text_buffer *text, const char *name);
// A frame's method and then its line.
void append_frame(text_buffer *text, const struct frame *frame);

#endif
