// JSON, written as it is produced, so that a list of any length takes no memory.
//
// `key` is NULL inside an array. Keys are ours, except in emit_key. Every function does nothing if
// the emitter is NULL, as it is when the answer is text.
#ifndef INSPECTOR_CLI_OUTPUT_EMIT_H
#define INSPECTOR_CLI_OUTPUT_EMIT_H

#include "support/address.h"

#include <stdio.h>

enum {
    JSON_SCHEMA = 1
};

// The document's own object is opened by the first value, and closed by emit_finish.
struct emitter {
    FILE *stream;
    bool is_one_line; // for JSON Lines
    unsigned depth;
    bool needs_comma, has_key;
};

void emit_object(struct emitter *emitter, const char *key);
void emit_object_end(struct emitter *emitter);
void emit_array(struct emitter *emitter, const char *key);
void emit_array_end(struct emitter *emitter);
void emit_finish(struct emitter *emitter);

// The key of the next value, when it comes from the target.
void emit_key(struct emitter *emitter, const char *key);

// A NULL string, and the address 0, are null. Strings are valid UTF-8.
void emit_string(struct emitter *emitter, const char *key, const char *text);
void emit_text(struct emitter *emitter, const char *key, const char *text, size_t length);
void emit_address(struct emitter *emitter, const char *key, address_t address);
void emit_unsigned(struct emitter *emitter, const char *key, uint64_t number);
void emit_signed(struct emitter *emitter, const char *key, int64_t number);
void emit_boolean(struct emitter *emitter, const char *key, bool value);
// `literal` is JSON already.
void emit_literal(struct emitter *emitter, const char *key, const char *literal);

#endif
