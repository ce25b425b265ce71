#include "support/text.h"

#include <stdio.h>
#include <unictype.h>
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

// Whether it could steer a terminal, reorder a line, or make two different names look alike.
static bool needs_escape(ucs4_t character)
{
    enum {
        BLANK_BRAILLE = 0x2800
    };
    if (character < 0x80)
        return character < ' ' || character == 0x7f;
    return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf |
                                                           UC_CATEGORY_MASK_Co |
                                                           UC_CATEGORY_MASK_Z) ||
           uc_is_property_default_ignorable_code_point(character) ||
           uc_is_property_not_a_character(character) || character == BLANK_BRAILLE;
}

// Control characters are spelled as JSON usually has them, and the rest as C# does.
static void append_escape(text_buffer *text, ucs4_t character)
{
    if (character == '\n' || character == '\t' || character == '\r')
        text_format(text, "\\%c", character == '\n' ? 'n' : character == '\t' ? 't' : 'r');
    else if (character < 0xa0)
        text_format(text, "\\u%04x", (unsigned)character);
    else if (character <= UINT16_MAX)
        text_format(text, "\\u%04X", (unsigned)character);
    else
        text_format(text, "\\U%08X", (unsigned)character);
}

void text_append_printable(text_buffer *text, const char *utf8, size_t length)
{
    size_t copied = 0;
    for (size_t at = 0, step; at < length; at += step) {
        ucs4_t character = (uint8_t)utf8[at];
        step = character < 0x80
                   ? 1
                   : decode_character((const uint8_t *)utf8 + at, length - at, 1, &character);
        if (!needs_escape(character))
            continue;
        text_append(text, utf8 + copied, at - copied);
        append_escape(text, character);
        copied = at + step;
    }
    text_append(text, utf8 + copied, length - copied);
}

static size_t read_code(const char *at, ucs4_t *code)
{
    size_t count = at[0] != '\\' ? 0 : at[1] == 'u' ? 4 : at[1] == 'U' ? 8 : 0;
    if (!count || strspn(at + 2, "0123456789abcdefABCDEF") < count)
        return 0;
    char digits[9] = {0};
    *code = strtoul(memcpy(digits, at + 2, count), NULL, 16);
    return 2 + count;
}

size_t text_append_unescaped(text_buffer *text, const char *at)
{
    ucs4_t code, low;
    size_t length = read_code(at, &code);
    if (!length)
        return 0;
    size_t more = code >> 10 == 0xd800 >> 10 ? read_code(at + length, &low) : 0;
    if (more && low >> 10 == 0xdc00 >> 10) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        length += more;
    }
    uint8_t bytes[LONGEST_UTF8];
    int count = u8_uctomb(bytes, code, sizeof bytes);
    if (count > 0)
        text_append(text, (const char *)bytes, count);
    return count > 0 ? length : 0;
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

const char *text_typed_name(struct arena *arena, const char *typed)
{
    text_buffer plain = {0};
    for (size_t length; *typed; typed += length)
        if (!(length = text_append_unescaped(&plain, typed)))
            text_append(&plain, typed, length = 1);
    const char *name = text_name(arena, text_string(&plain), plain.count, 1);
    vector_free(&plain);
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
