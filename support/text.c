#include "support/text.h"

#include <stdio.h>
#include <unistr.h>

enum {
    LONGEST_UTF8 = 4
};

void text_append(text_buffer *text, const char *bytes, size_t length)
{
    vector_reserve(text, text->count + length + 1);
    if (length)
        memcpy(text->items + text->count, bytes, length);
    text->count += length;
    text->items[text->count] = '\0';
}

void text_format_list(text_buffer *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t length = vsnprintf(NULL, 0, format, arguments);
    vector_reserve(text, text->count + length + 1);
    vsnprintf(text->items + text->count, length + 1, format, again);
    va_end(again);
    text->count += length;
}

void text_format(text_buffer *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

// Returns how many units the first character took. A malformed unit reads as U+FFFD.
static size_t decode_character(const uint8_t *units, size_t count, size_t unit_size,
                               ucs4_t *character)
{
    uint16_t wide[2]; // a core may hold a string at an odd offset
    int length;
    if (unit_size == 1) {
        length = u8_mbtoucr(character, units, count);
    } else {
        count = count < 2 ? count : 2;
        memcpy(wide, units, count * sizeof *wide);
        length = u16_mbtoucr(character, wide, count);
    }
    return length > 0 ? (size_t)length : 1;
}

void text_append_units(text_buffer *text, const void *units, size_t count, size_t unit_size)
{
    // No unit grows beyond three bytes.
    vector_reserve(text, text->count + 3 * count + 1);
    for (size_t at = 0; at < count;) {
        ucs4_t character;
        at += decode_character((const uint8_t *)units + at * unit_size, count - at, unit_size,
                               &character);
        text->count +=
            (size_t)u8_uctomb((uint8_t *)text->items + text->count, character, LONGEST_UTF8);
    }
    text->items[text->count] = '\0';
}

// The character at `bytes` if it could steer a terminal or reorder a line, else -1.
static int32_t unsafe_character(const unsigned char *bytes, size_t left, size_t *length)
{
    *length = 1;
    if (bytes[0] < 0x20 || bytes[0] == 0x7f)
        return bytes[0];
    if (bytes[0] == 0xc2 && left >= 2 && bytes[1] < 0xa0) {
        *length = 2;
        return bytes[1];
    }
    if (bytes[0] == 0xe2 && left >= 3) {
        int32_t code = 0x2000 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f);
        if ((code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069)) {
            *length = 3;
            return code;
        }
    }
    return -1;
}

void text_append_printable(text_buffer *text, const char *utf8, size_t length)
{
    size_t copied = 0;
    for (size_t at = 0, step; at < length; at += step) {
        int32_t code = unsafe_character((const unsigned char *)utf8 + at, length - at, &step);
        if (code < 0)
            continue;
        text_append(text, utf8 + copied, at - copied);
        copied = at + step;
        if (code == '\n' || code == '\t' || code == '\r')
            text_format(text, "\\%c", code == '\n' ? 'n' : code == '\t' ? 't' : 'r');
        else
            text_format(text, "\\u%04x", (unsigned)code);
    }
    text_append(text, utf8 + copied, length - copied);
}

const char *text_name(struct arena *arena, const void *units, size_t count, size_t unit_size)
{
    text_buffer valid = {0}, printable = {0};
    text_append_units(&valid, units, count, unit_size);
    text_append_printable(&printable, valid.items, valid.count);
    const char *name = arena_copy(arena, printable.items, printable.count + 1, 1);
    vector_free(&valid);
    vector_free(&printable);
    return name;
}

// fnmatch would take the brackets of an array class for a character set.
bool text_matches(const char *pattern, const char *text)
{
    const char *star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (star) {
            pattern = star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

void string_list_free(string_list *strings)
{
    VECTOR_EACH(string, strings)
        free(*string);
    vector_free(strings);
}
