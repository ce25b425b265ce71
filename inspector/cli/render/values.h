// Single values in JSON, as `object` and `print` both have them.
#ifndef INSPECTOR_CLI_RENDER_VALUES_H
#define INSPECTOR_CLI_RENDER_VALUES_H

#include "inspector/analysis/values/scalars.h"
#include "inspector/cli/render/emit.h"

// A number or a boolean as itself, and anything else as a string.
void emit_spelled(struct emitter *json, const char *key, enum spelling spelling,
                  const text_buffer *spelled);
// A field or an element as it is stored: a reference is an address or null, and a struct an object.
void emit_slot(struct emitter *json, struct values *values, const char *key, struct value slot);
// Adds `dimensions` for an array that keeps its bounds.
void emit_dimensions(struct emitter *json, struct values *values, struct value array);

#endif
