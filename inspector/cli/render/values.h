// The values of fields and elements.
#ifndef INSPECTOR_CLI_RENDER_VALUES_H
#define INSPECTOR_CLI_RENDER_VALUES_H

#include "inspector/analysis/walk/walk.h"
#include "inspector/cli/render/emit.h"
#include "support/text.h"

// `bytes` has the type's size, and for a struct all that its fields lie in.
struct value {
    const struct value_type *type;
    const uint8_t *bytes;
};

// The value of a member of `owner`; one with no type if the member does not fit in `size` bytes.
struct value value_of_field(const struct field *field, const uint8_t *owner, uint64_t size);

// A reference is an address or null, an enum its name, and a struct an object.
void emit_value(struct emitter *json, const struct heap *heap, const char *key, struct value value);
// Appends any value but a reference or a struct.
void append_scalar(text_buffer *text, struct value value);

// Appends up to `most` characters of a string object as valid UTF-8. False if there are more. They
// must be loaded, as the first STRING_PREVIEW always are.
enum {
    STRING_PREVIEW = 80
};
bool append_string(text_buffer *text, const struct object *string, uint64_t most);
// The same, in quotes and fit for a terminal.
void append_quoted_string(text_buffer *text, const struct object *string, uint64_t most);

#endif
