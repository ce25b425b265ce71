// Building strings, and making the target's strings safe to show.
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "support/vector.h"

#include <stdarg.h>

// Zero-initialise; release with vector_free. `items` is terminated once anything was appended.
typedef VECTOR(char) text_buffer;

void text_append(text_buffer *text, const char *bytes, size_t length);
void text_format(text_buffer *text, const char *format, ...) PRINTF_LIKE(2);
void text_format_list(text_buffer *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static inline const char *text_string(const text_buffer *text)
{
    return text->count ? text->items : "";
}

// Appends valid UTF-8; whatever is malformed becomes U+FFFD. `unit_size` is 1 for UTF-8 input and
// 2 for UTF-16.
void text_append_units(text_buffer *text, const void *units, size_t count, size_t unit_size);

// Appends UTF-8 with its control, invisible and direction-changing characters spelled as escapes.
void text_append_printable(text_buffer *text, const char *utf8, size_t length);

// Both of the above: what every name from the target goes through before it is stored.
const char *text_name(struct arena *arena, const void *units, size_t count, size_t unit_size);

// If `at` starts with \uXXXX, a surrogate pair of those or \UXXXXXXXX, appends the character and
// returns the escape's length; otherwise 0.
size_t text_append_unescaped(text_buffer *text, const char *at);
// A name as it is stored, whichever of its characters were typed as escapes.
const char *text_typed_name(struct arena *arena, const char *typed);

// Owns its strings.
typedef VECTOR(char *) string_list;
void string_list_free(string_list *strings);

static inline bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool text_starts_in_any_case_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

// `*` matches any run of characters; nothing else is special.
bool text_matches(const char *pattern, const char *text);

#endif
