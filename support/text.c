#include "support/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

static const char REPLACEMENT[] = "\xef\xbf\xbd";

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

static void convert(text_buffer *text, const char *to, const char *from, const void *units,
                    size_t count, size_t unit_size)
{
    iconv_t converter = iconv_open(to, from);
    char *in = (char *)units;
    size_t in_left = count * unit_size;
    bool to_utf8 = strcmp(to, "UTF-8") == 0;
    while (in_left) {
        char chunk[1024], *out = chunk;
        size_t out_left = sizeof chunk;
        bool stuck = iconv(converter, &in, &in_left, &out, &out_left) == SIZE_MAX && errno != E2BIG;
        text_append(text, chunk, out - chunk);
        if (stuck) {
            text_append(text, to_utf8 ? REPLACEMENT : "\xfd\xff", to_utf8 ? 3 : 2);
            in += unit_size;
            in_left -= unit_size;
        }
    }
    iconv_close(converter);
}

void text_append_units(text_buffer *text, const void *units, size_t count, size_t unit_size)
{
    text_buffer wide = {0};
    if (unit_size == 1) {
        // By way of UTF-16, because glibc's UTF-8 lets through code points that Unicode forbids.
        convert(&wide, "UTF-16LE", "UTF-8", units, count, 1);
        units = wide.items;
        count = wide.count / 2;
    }
    text_append(text, "", 0);
    convert(text, "UTF-8", "UTF-16LE", units, count, 2);
    vector_free(&wide);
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
