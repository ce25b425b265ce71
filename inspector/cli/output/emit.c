#include "inspector/cli/output/emit.h"

#include "inspector/cli/output/meter.h"

#include <jansson.h>

enum {
    FEW_CHARACTERS = 4 // are quicker to write one by one
};

static void put(struct emitter *emitter, const char *text, size_t length)
{
    if (length > FEW_CHARACTERS)
        fwrite_unlocked(text, 1, length, emitter->stream);
    else
        for (size_t i = 0; i < length; i++)
            putc_unlocked(text[i], emitter->stream);
}

// The members of the document, and the items of its lists, each get a line.
static void break_line(struct emitter *emitter, unsigned depth)
{
    if (!emitter->is_one_line)
        put(emitter, "\n    ", 1 + 2 * depth);
}

static void separate(struct emitter *emitter)
{
    if (!emitter->depth) {
        meter_clear();
        put(emitter, "{", 1);
        break_line(emitter, emitter->depth = 1);
        fprintf(emitter->stream, "\"schema\": %d", JSON_SCHEMA);
        emitter->needs_comma = true;
    }
    bool breaks = emitter->depth <= 2 && !emitter->is_one_line;
    if (emitter->needs_comma)
        put(emitter, ", ", breaks ? 1 : 2);
    if (breaks)
        break_line(emitter, emitter->depth);
    emitter->needs_comma = true;
}

static void begin_value(struct emitter *emitter, const char *key)
{
    if (!emitter->has_key)
        separate(emitter);
    emitter->has_key = false;
    if (!key)
        return;
    put(emitter, "\"", 1);
    put(emitter, key, strlen(key));
    put(emitter, "\": ", 3);
}

static void open_container(struct emitter *emitter, const char *key, const char *bracket)
{
    if (!emitter)
        return;
    begin_value(emitter, key);
    put(emitter, bracket, 1);
    emitter->depth++;
    emitter->needs_comma = false;
}

static void close_container(struct emitter *emitter, const char *bracket)
{
    if (!emitter)
        return;
    if (emitter->depth-- <= 2 && emitter->needs_comma)
        break_line(emitter, emitter->depth);
    put(emitter, bracket, 1);
    emitter->needs_comma = true;
}

void emit_object(struct emitter *emitter, const char *key)
{
    open_container(emitter, key, "{");
}

void emit_object_end(struct emitter *emitter)
{
    close_container(emitter, "}");
}

void emit_array(struct emitter *emitter, const char *key)
{
    open_container(emitter, key, "[");
}

void emit_array_end(struct emitter *emitter)
{
    close_container(emitter, "]");
}

void emit_finish(struct emitter *emitter)
{
    if (!emitter)
        return;
    close_container(emitter, "}");
    put(emitter, "\n", 1);
}

static void put_quoted(struct emitter *emitter, const char *text, size_t length)
{
    size_t plain = 0;
    while (plain < length && text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
        plain++;
    // Lists of millions repeat names that need no escape, and jansson would take most of the time.
    if (plain == length) {
        put(emitter, "\"", 1);
        put(emitter, text, length);
        put(emitter, "\"", 1);
        return;
    }
    json_t *string = json_stringn(text, length);
    json_dumpf(string ? string : json_null(), emitter->stream, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(string);
}

void emit_key(struct emitter *emitter, const char *key)
{
    if (!emitter)
        return;
    separate(emitter);
    put_quoted(emitter, key, strlen(key));
    put(emitter, ": ", 2);
    emitter->has_key = true;
}

void emit_literal(struct emitter *emitter, const char *key, const char *literal)
{
    if (!emitter)
        return;
    begin_value(emitter, key);
    put(emitter, literal, strlen(literal));
}

void emit_text(struct emitter *emitter, const char *key, const char *text, size_t length)
{
    if (!emitter)
        return;
    begin_value(emitter, key);
    put_quoted(emitter, text, length);
}

void emit_string(struct emitter *emitter, const char *key, const char *text)
{
    if (text)
        emit_text(emitter, key, text, strlen(text));
    else
        emit_literal(emitter, key, "null");
}

// Writes backwards from `end`, and returns the first digit.
static inline char *put_digits(char *end, uint64_t number, unsigned base)
{
    do
        *--end = "0123456789abcdef"[number % base];
    while (number /= base);
    return end;
}

void emit_address(struct emitter *emitter, const char *key, address_t address)
{
    char text[24] = {[22] = '"'};
    char *start = put_digits(text + 22, address, 16);
    *--start = 'x';
    *--start = '0';
    *--start = '"';
    emit_literal(emitter, key, address ? start : "null");
}

void emit_unsigned(struct emitter *emitter, const char *key, uint64_t number)
{
    char text[24] = {0};
    emit_literal(emitter, key, put_digits(text + 23, number, 10));
}

void emit_signed(struct emitter *emitter, const char *key, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    emit_literal(emitter, key, text);
}

void emit_boolean(struct emitter *emitter, const char *key, bool value)
{
    emit_literal(emitter, key, value ? "true" : "false");
}
