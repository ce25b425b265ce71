// From text to steps.
#include "inspector/analysis/expressions/expression.h"

#include <ctype.h>
#include <errno.h>

struct parser {
    struct expression *expression;
    const char *at;
    struct error *error;
    text_buffer text; // of the step being read
};

static bool expected(const struct parser *parser, const char *what)
{
    const char *source = parser->expression->source;
    if (!*parser->at)
        return error_usage(parser->error, "expected %s at the end of '%.200s'", what, source);
    return error_usage(parser->error, "expected %s at '%.40s' in '%.200s'", what, parser->at,
                       source);
}

static void skip_spaces(struct parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
}

static bool take(struct parser *parser, char character)
{
    skip_spaces(parser);
    bool is_there = *parser->at == character;
    parser->at += is_there;
    return is_there;
}

static void trim_text(struct parser *parser)
{
    while (parser->text.count && isspace((unsigned char)parser->text.items[parser->text.count - 1]))
        parser->text.count--;
}

static bool read_number(struct parser *parser, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(parser->at, &end, base);
    if (!isxdigit((unsigned char)*parser->at) || end == parser->at || errno)
        return false;
    parser->at = end;
    return true;
}

// Generic arguments, and the names that compilers make up, may hold anything between < and >.
// Reflection's spellings are accepted too: Outer+Inner, and an arity such as `1.
static bool read_name(struct parser *parser, struct expression_step *step)
{
    skip_spaces(parser);
    int depth = 0;
    while (*parser->at && (depth || !strchr(".+[]@\"", *parser->at))) {
        char next = *parser->at++;
        depth += (next == '<') - (next == '>' && depth);
        if (next == '`' && isdigit((unsigned char)*parser->at))
            parser->at += strspn(parser->at, "0123456789");
        else if (!depth || next != ' ')
            text_append(&parser->text, depth && next == '+' ? "." : &next, 1);
    }
    trim_text(parser);
    if (depth || !parser->text.count)
        return expected(parser, depth ? "'>'" : "a name");
    uint64_t copy = 0;
    if (take(parser, '@') && (!read_number(parser, 10, &copy) || !copy || copy > UINT32_MAX))
        return expected(parser, "the number of a copy, from 1");
    step->copy = copy;
    return true;
}

// The escapes are those with which strings are shown.
static bool read_escape(struct parser *parser)
{
    static const char LETTERS[] = "ntr\\\"'", MEANINGS[] = "\n\t\r\\\"'";
    const char *letter = *parser->at ? strchr(LETTERS, *parser->at) : NULL;
    if (letter) {
        text_append(&parser->text, &MEANINGS[letter - LETTERS], 1);
        parser->at++;
        return true;
    }
    size_t length = text_append_unescaped(&parser->text, parser->at - 1);
    if (!length)
        return expected(parser, "n, t, r, u, a quote or a backslash after the backslash");
    parser->at += length - 1;
    return true;
}

static bool read_key(struct parser *parser, struct expression_step *step)
{
    char quote = take(parser, '"') ? '"' : take(parser, '\'') ? '\'' : 0;
    step->kind = quote ? STEP_QUOTED_KEY : STEP_KEY;
    while (*parser->at && *parser->at != (quote ? quote : ']')) {
        char next = *parser->at++;
        if (!quote || next != '\\')
            text_append(&parser->text, &next, 1);
        else if (!read_escape(parser))
            return false;
    }
    if (quote && !take(parser, quote))
        return expected(parser, "the closing quote");
    if (!quote)
        trim_text(parser);
    if (!quote && !parser->text.count)
        return expected(parser, "an index or a key");
    return take(parser, ']') || expected(parser, "']'");
}

static bool read_step(struct parser *parser, bool needs_dot)
{
    struct expression *expression = parser->expression;
    struct expression_step step = {.kind = STEP_NAME};
    parser->text.count = 0;
    if (expression->steps.count >= MAX_EXPRESSION_STEPS)
        return error_usage(parser->error, "an expression may have %d steps at most",
                           MAX_EXPRESSION_STEPS);
    if (take(parser, '[')) {
        if (!read_key(parser, &step))
            return false;
    } else if (!take(parser, '.') && !take(parser, '+') && needs_dot) {
        return expected(parser, "'.' or '['");
    } else if (!read_name(parser, &step)) {
        return false;
    }
    step.length = parser->text.count;
    step.text = memcpy(arena_new(&expression->arena, step.length + 1, 1),
                       text_string(&parser->text), step.length);
    if (step.kind == STEP_NAME) {
        step.text = text_typed_name(&expression->arena, step.text);
        step.length = strlen(step.text);
    }
    step.end = parser->at - expression->source;
    vector_push(&expression->steps, step);
    return true;
}

static bool read_steps(struct parser *parser)
{
    struct expression *expression = parser->expression;
    expression->start_end = parser->at - expression->source;
    bool is_right = true;
    for (skip_spaces(parser); is_right && *parser->at; skip_spaces(parser))
        is_right = read_step(parser, expression->steps.count || expression->start != START_NAME);
    vector_free(&parser->text);
    return is_right;
}

static bool begin(const char *source, struct parser *parser)
{
    if (strnlen(source, MAX_EXPRESSION_BYTES + 1) > MAX_EXPRESSION_BYTES)
        return error_usage(parser->error, "an expression may be %d bytes long at most",
                           MAX_EXPRESSION_BYTES);
    parser->at = parser->expression->source =
        arena_format(&parser->expression->arena, "%s", source);
    skip_spaces(parser);
    return true;
}

bool expression_parse_steps(const char *source, struct expression *expression, struct error *error)
{
    struct parser parser = {.expression = expression, .error = error};
    return begin(source, &parser) && read_steps(&parser);
}

bool expression_parse(const char *source, struct expression *expression, struct error *error)
{
    struct parser parser = {.expression = expression, .error = error};
    if (!begin(source, &parser))
        return false;
    if (parser.at[0] == '$' && isdigit((unsigned char)parser.at[1])) {
        parser.at++;
        expression->start = START_SHORTCUT;
    } else if (isdigit((unsigned char)*parser.at)) {
        expression->start = START_ADDRESS;
    } else if (!*parser.at || strchr(".+[", *parser.at)) {
        return expected(&parser, "an address or the name of a static");
    }
    if (expression->start != START_NAME &&
        (!read_number(&parser, expression->start == START_SHORTCUT ? 10 : 16,
                      &expression->number) ||
         isalnum((unsigned char)*parser.at)))
        return error_usage(error, "'%.200s' is not an address", source);
    return read_steps(&parser);
}

void expression_free(struct expression *expression)
{
    vector_free(&expression->steps);
    arena_free(&expression->arena);
    *expression = (struct expression){0};
}
