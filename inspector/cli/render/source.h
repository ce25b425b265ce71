// A place in the program's source, as every command shows it.
#ifndef INSPECTOR_CLI_RENDER_SOURCE_H
#define INSPECTOR_CLI_RENDER_SOURCE_H

#include "inspector/cli/output/emit.h"
#include "inspector/cli/output/output.h"
#include "inspector/model/heap.h"

// Adds `file`, `line` and `il_offset` to the JSON object that is open. `place` may be NULL.
void emit_source(struct emitter *json, const struct source_place *place);
// To follow a method's name in a stack: " at Shop.cs:13", " at IL_002f" or nothing.
void append_source(text_buffer *text, const struct source_place *place);
// The same in a sentence, where an IL offset would be in the way: a line or nothing.
void append_line(text_buffer *text, const struct source_place *place);
// A frame's name and then that.
void append_frame(text_buffer *text, const struct frame *frame);

// Says which symbol files were passed over, and adds `skipped_symbols` to the JSON, if any were.
void show_skipped_symbols(struct emitter *json, const struct heap *heap);

#endif
