#include "inspector/cli/shell/words.h"

#include "inspector/cli/aliases.h"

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

// The length of `["...` up to and with its closing quote, if `at` starts so; otherwise 0.
static size_t key_length(const char *at, const char *end, bool *is_open)
{
    if (end - at < 2 || memcmp(at, "[\"", 2) != 0)
        return 0;
    const char *next = at + 2;
    while (next < end && *next != '"')
        next += *next == '\\' && next + 1 < end ? 2 : 1;
    *is_open = next == end;
    return next - at + !*is_open;
}

static const char *read_word(const char *at, const char *end, struct words *words)
{
    text_buffer word = {0};
    text_append(&word, "", 0);
    char quote = 0;
    for (; at < end && (quote || !space_length(at, end)); at++) {
        size_t key = quote ? 0 : key_length(at, end, &words->has_open_key);
        if (key) {
            text_append(&word, at, key);
            at += key - 1;
            continue;
        }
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

static const char *command_of(const struct words *words)
{
    // Only --limit can come before the command with a value, which starts with a digit.
    VECTOR_EACH(word, &words->list)
        if (**word != '-' && !isdigit((unsigned char)**word))
            return *word;
    return "";
}

// Whether a query that is not in quotes starts at `at`.
static bool starts_query(const struct words *words, const char *at)
{
    return isalpha((unsigned char)*at) && is_spelling_of(command_of(words), "sql");
}

// It is one word, just as it was typed. It ends with its ';', before an option, or with the line.
static const char *read_query(const char *at, const char *end, struct words *words)
{
    const char *start = at;
    char quote = 0;
    for (bool has_ended = false; at < end && !has_ended;) {
        if (!quote && isspace((unsigned char)*at) && end - at > 3 && memcmp(at + 1, "--", 2) == 0 &&
            isalpha((unsigned char)at[3]))
            break;
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = quote ? 0 : *at;
        has_ended = *at++ == ';' && !quote;
    }
    vector_push(&words->list, memory_format("%.*s", (int)(at - start), start));
    words->open_quote = quote;
    return at;
}

// In a budget, a '>' before a number compares.
static bool starts_redirection(const struct words *words, const char *at, const char *end)
{
    const char *command = command_of(words);
    if (*at != '|' && *at != '>')
        return false;
    if (*at == '|' || !is_spelling_of(command, "check"))
        return true;
    do
        at++;
    while (at < end && space_length(at, end));
    return at < end && !isdigit((unsigned char)*at) && !strchr("=-+)", *at);
}

struct words words_split(const char *line, size_t length)
{
    struct words words = {.open_word = length, .redirection = length};
    for (const char *at = line, *end = line + length; at < end && *at != '#';) {
        const char *start = at;
        at += space_length(at, end);
        if (at > start)
            continue;
        if (starts_redirection(&words, at, end)) {
            words.redirection = at - line;
            break;
        }
        at = (starts_query(&words, at) ? read_query : read_word)(at, end, &words);
        if (at == end)
            words.open_word = start - line;
    }
    return words;
}

void words_append_quoted(text_buffer *text, const char *word, size_t length, char quote)
{
    for (const char *at = word; at < word + length; at++) {
        size_t key = quote ? 0 : key_length(at, word + length, &(bool){false});
        if (key) {
            text_append(text, at, key);
            at += key - 1;
            continue;
        }
        if (*at == '\'' && quote == '\'')
            text_format(text, "'\\''");
        else if (!quote && at == word && strchr("|>", *at))
            text_format(text, "'%c'", *at);
        else
            text_format(text, "%s%c", is_escapable(*at, quote) ? "\\" : "", *at);
    }
}
