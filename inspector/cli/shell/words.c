#include "inspector/cli/shell/words.h"

#include <ctype.h>

// Text copied from a web page or a chat has no-break spaces in it.
static size_t space_length(const char *at, const char *end)
{
    return end - at >= 2 && memcmp(at, "\xc2\xa0", 2) == 0 ? 2 : isspace((unsigned char)*at) != 0;
}

// Elsewhere a backslash is itself, as in the escapes that names from the target are shown with.
static bool is_escapable(char character, char quote)
{
    return character && strchr(quote == '\'' ? "" : quote ? "\"\\" : " #'\"\\", character);
}

static const char *read_word(const char *at, const char *end, struct words *words)
{
    text_buffer word = {0};
    text_append(&word, "", 0);
    char quote = 0;
    for (; at < end && (quote || !space_length(at, end)); at++) {
        if (*at == '\\' && at + 1 < end && is_escapable(at[1], quote))
            text_append(&word, ++at, 1);
        else if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = quote ? 0 : *at;
        else
            text_append(&word, at, 1);
    }
    vector_push(&words->list, word.items);
    words->open_quote = quote;
    return at;
}

struct words words_split(const char *line, size_t length)
{
    struct words words = {.open_word = length};
    for (const char *at = line, *end = line + length; at < end && *at != '#';) {
        const char *start = at;
        at += space_length(at, end);
        if (at == start && (at = read_word(at, end, &words)) == end)
            words.open_word = start - line;
    }
    return words;
}

void words_append_quoted(text_buffer *text, const char *word, size_t length, char quote)
{
    for (const char *at = word; at < word + length; at++) {
        if (*at == '\'' && quote == '\'')
            text_format(text, "'\\''");
        else
            text_format(text, "%s%c", is_escapable(*at, quote) ? "\\" : "", *at);
    }
}
