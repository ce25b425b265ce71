// Objects, roots and classes as every command shows them.
#ifndef INSPECTOR_CLI_RENDER_DESCRIBE_H
#define INSPECTOR_CLI_RENDER_DESCRIBE_H

#include "inspector/analysis/roots/resolved_roots.h"
#include "inspector/analysis/walk/census.h"
#include "inspector/cli/call.h"
#include "inspector/cli/render/table.h"

// These add members to the JSON object that is open.
void emit_object_members(struct emitter *json, const struct object *object);
void emit_root_place(struct emitter *json,
                     const struct resolved_root *root); // thread, frame, slot...
void emit_root_members(struct emitter *json,
                       const struct resolved_root *root); // with kind and name

// Appends a root in words: "static Shop.Program.orders", "the stack of thread main, in Run".
void append_root(text_buffer *text, const struct resolved_root *root);

// "3 objects, 1.2 KiB"
struct label label_tally(struct tally tally);

#endif
