#include "inspector/analysis/sql/rewrite.h"

#include "inspector/analysis/sql/tables.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_SYMBOL,
};

struct token {
    enum token_kind kind;
    const char *start;
    int length;
    size_t opener;  // the place of the innermost parenthesis around it, or 0
    size_t partner; // of a parenthesis
    const char *replacement;
    const char *prefix, *suffix; // written around it, and not when it is repeated
    // Of the parenthesis that closes a call of value():
    size_t call;
    bool is_call, is_collated;
};

// Places count from 1. Tokens of TOKEN_END lie on both sides, so looking a few places away is safe.
struct rewriter {
    VECTOR(struct token) list;
    struct token *tokens;
    size_t last;
    struct arena arena;
};

enum {
    MARGIN = 6
};

// A stretch of tokens that is one operand.
struct operand {
    size_t first, last;
};

static const char COMPARISONS[] = "= == != <> < <= > >=", ARITHMETIC[] = "+ - * / %";
static const char BIT_OPERATORS[] = "& | << >> ~";
// The functions whose result is one of their arguments.
static const char CHOOSERS[] = "min max coalesce ifnull nullif iif lag lead first_value last_value";

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character & 0x80 || character == '_' ||
           character == '$';
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\n\f\r");
        if (strncmp(at, "--", 2) == 0) {
            at = strchrnul(at, '\n');
        } else if (strncmp(at, "/*", 2) == 0) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static struct token read_token(const char *start)
{
    const char *end = start + 1;
    enum token_kind kind = TOKEN_SYMBOL;
    if (strchr("'\"`[", *start)) {
        char quote = (char)(*start == '[' ? ']' : *start);
        // A quote inside is doubled.
        while (*(end = strchrnul(end, quote)) && *++end == quote && quote != ']')
            end++;
        kind = quote == '\'' ? TOKEN_STRING : TOKEN_QUOTED_NAME;
    } else if (isdigit((unsigned char)start[*start == '.'])) {
        (void)strtod(start, (char **)&end);
        kind = TOKEN_NUMBER;
    } else if (is_word_character(*start)) {
        while (is_word_character(*end))
            end++;
        kind = TOKEN_WORD;
    } else if (strchr("<>=!|", *start)) {
        end += *end && strchr(*start == '|' ? "|" : "<>=", *end);
    }
    return (struct token){kind, start, (int)(end - start), .replacement = NULL};
}

static void read_tokens(struct rewriter *rewriter, const char *query)
{
    size_t opener = 0;
    for (int i = 0; i <= MARGIN; i++)
        vector_push(&rewriter->list, (struct token){.start = query});
    for (const char *at = skip_blanks(query); *at;) {
        struct token token = read_token(at);
        size_t place = ++rewriter->last;
        if (*at == ')' && opener) {
            struct token *open = &rewriter->list.items[MARGIN + opener];
            open->partner = place;
            token.partner = opener;
            opener = open->opener;
        }
        token.opener = opener;
        opener = *at == '(' ? place : opener;
        vector_push(&rewriter->list, token);
        at = skip_blanks(at + token.length);
    }
    for (int i = 0; i < MARGIN; i++)
        vector_push(&rewriter->list, (struct token){.start = ""});
    rewriter->tokens = rewriter->list.items + MARGIN;
}

static struct text_span unquoted(const struct token *token)
{
    bool is_quoted = token->kind == TOKEN_STRING || token->kind == TOKEN_QUOTED_NAME;
    return (struct text_span){token->start + is_quoted, token->start + token->length - is_quoted};
}

static bool spells(struct text_span text, const char *word, size_t length)
{
    return (size_t)(text.end - text.at) == length && strncasecmp(text.at, word, length) == 0;
}

// Whether it is one of `words`, which spaces separate.
static bool is(const struct token *token, const char *words)
{
    for (size_t length; *words; words += length + (words[length] != 0)) {
        length = strcspn(words, " ");
        if (spells((struct text_span){token->start, token->start + token->length}, words, length))
            return true;
    }
    return false;
}

// SQLite lets some of its keywords be names.
static bool is_name(const struct token *token)
{
    return token->kind == TOKEN_QUOTED_NAME ||
           (token->kind == TOKEN_WORD && (!sqlite3_keyword_check(token->start, token->length) ||
                                          is(token, "replace key first last action range")));
}

// Takes in a table's name before it, parentheses, and functions that give it back as it is.
static struct operand widen(const struct token *tokens, struct operand operand)
{
    if (is(&tokens[operand.first] - 1, "."))
        operand.first -= 2;
    for (;;) {
        const struct token *before = &tokens[operand.first] - 1;
        size_t opener = tokens[operand.first].opener;
        if (!opener || !is(before, "( , DISTINCT") || !is(&tokens[operand.last + 1], ") ,"))
            return operand;
        const struct token *function = &tokens[opener - 1];
        bool is_alone = is(before, "(") && tokens[opener].partner == operand.last + 1;
        if (!is(function, CHOOSERS) && (!is_alone || is_name(function) || is(function, "IN")))
            return operand;
        operand = (struct operand){opener - is(function, CHOOSERS), tokens[opener].partner};
    }
}

static bool is_literal(const struct token *token)
{
    return token->kind == TOKEN_STRING || token->kind == TOKEN_NUMBER;
}

// Adds the literal that starts at `place`, if one does, and returns the place after it.
static size_t add_literal(const struct token *tokens, size_t place, address_list *literals)
{
    place += is(&tokens[place], "+ -");
    if (!is_literal(&tokens[place]))
        return place;
    if (!is(&tokens[place + 1], "||"))
        vector_push(literals, place);
    return place + 1;
}

// The places of the literals that an operand is compared with.
static address_list compared_literals(const struct token *tokens, struct operand operand)
{
    address_list literals = {0};
    const struct token *before = &tokens[operand.first] - 1;
    if (is(before, COMPARISONS) && is_literal(before - 1) && !is(before - 2, "||"))
        vector_push(&literals, operand.first - 2);
    size_t place = operand.last + 1 + is(&tokens[operand.last + 1], "NOT");
    if (is(&tokens[place], COMPARISONS) || is(&tokens[place], "IS")) {
        add_literal(tokens, place + 1 + is(&tokens[place + 1], "NOT"), &literals);
    } else if (is(&tokens[place], "BETWEEN")) {
        place = add_literal(tokens, place + 1, &literals);
        if (is(&tokens[place], "AND"))
            add_literal(tokens, place + 1, &literals);
    } else if (is(&tokens[place], "IN") && is(&tokens[place + 1], "(")) {
        for (place++; is(&tokens[place], "( ,");)
            place = add_literal(tokens, place + 1, &literals);
    }
    return literals;
}

// SQLite would round a number beyond its integers, or take it for a negative one.
static bool make_digits(struct rewriter *rewriter, struct token *number)
{
    const char *text = arena_format(&rewriter->arena, "%.*s", number->length, number->start);
    double real = strtod(text, NULL);
    char *end;
    errno = 0;
    uint64_t exact = strtoull(text, &end, tolower(text[1]) == 'x' ? 16 : 10);
    if (is(number - 1, "-") || (*end || errno ? real < 0x1p63 : exact <= INT64_MAX))
        return false;
    number->replacement = *end    ? arena_format(&rewriter->arena, "'%.0f'", real)
                          : errno ? arena_format(&rewriter->arena, "'%s'", text)
                                  : arena_format(&rewriter->arena, "'%" PRIu64 "'", exact);
    return true;
}

// Notes what the query does with an operand. Returns whether it chooses a collation for it.
static bool note_uses(struct rewriter *rewriter, struct operand operand, struct value_call *call)
{
    struct token *tokens = rewriter->tokens;
    const struct token *before = &tokens[operand.first] - 1, *after = &tokens[operand.last + 1];
    if (is(before, ARITHMETIC) || is(after, ARITHMETIC) ||
        (is(before, "(") && is(before - 1, "sum total avg abs round")))
        call->uses |= USE_AS_NUMBER | USE_IN_SUM;
    if (is(before, BIT_OPERATORS) || is(after, BIT_OPERATORS))
        call->uses |= USE_AS_NUMBER | USE_AS_BITS;
    address_list literals = compared_literals(tokens, operand);
    VECTOR_EACH(place, &literals) {
        struct text_span text = unquoted(&tokens[*place]);
        if (tokens[*place].kind == TOKEN_STRING)
            vector_push(&call->literals, memory_format("%.*s", (int)(text.end - text.at), text.at));
        else
            call->uses |= USE_AS_NUMBER;
        if (tokens[*place].kind == TOKEN_NUMBER && !(call->uses & (USE_IN_SUM | USE_AS_BITS)) &&
            make_digits(rewriter, &tokens[*place]))
            call->uses |= USE_WITH_DIGITS;
    }
    vector_free(&literals);
    // Of two collations in a comparison the left one counts, and the user's may be on the right.
    for (; after->kind && !is(after, ") , AND OR FROM WHERE GROUP ORDER HAVING THEN UNION");
         after++) {
        if (is(after, "COLLATE"))
            return true;
        after = is(after, "(") ? &tokens[after->partner] : after;
    }
    return false;
}

// The same wherever the name that follows the operand, if any, stands for it.
static bool note_uses_of_alias(struct rewriter *rewriter, struct operand operand,
                               struct value_call *call)
{
    const struct token *tokens = rewriter->tokens, *alias = &tokens[operand.last + 1];
    alias += is(alias, "AS");
    struct text_span name = unquoted(alias);
    bool is_collated = false;
    if (!is_name(alias) || !is(&tokens[operand.first] - 1, "SELECT DISTINCT ALL ,"))
        return false;
    for (size_t i = 1; i <= rewriter->last; i++)
        if (&tokens[i] != alias && spells(unquoted(&tokens[i]), name.at, name.end - name.at) &&
            is_name(&tokens[i]) && !is(&tokens[i + 1], "( ."))
            is_collated |= note_uses(rewriter, widen(tokens, (struct operand){i, i}), call);
    return is_collated;
}

// SQLite matches a term of ORDER BY with a result column only if they call the same function.
static size_t add_call(value_call_list *calls, struct value_call call)
{
    VECTOR_EACH(known, calls) {
        if (known->uses != call.uses || strcmp(known->text, call.text) != 0)
            continue;
        vector_append(&known->literals, &call.literals);
        vector_free(&call.literals);
        free(call.text);
        return known - calls->items;
    }
    vector_push(calls, call);
    return calls->count - 1;
}

static void rewrite_call(struct rewriter *rewriter, size_t place, value_call_list *calls)
{
    struct token *tokens = rewriter->tokens;
    size_t last = tokens[place + 1].partner;
    struct operand operand = widen(tokens, (struct operand){place, last});
    text_buffer text = {0};
    for (size_t i = place + 1; i <= last; i++)
        text_append(&text, tokens[i].start, tokens[i].length);
    struct value_call call = {.text = memory_format("%s", text_string(&text))};
    vector_free(&text);
    bool is_collated = note_uses(rewriter, operand, &call);
    is_collated |= note_uses_of_alias(rewriter, operand, &call);
    size_t number = add_call(calls, call), opener = tokens[operand.first].opener;
    tokens[place].replacement = arena_format(&rewriter->arena, VALUE_CALL_PREFIX "%zu", number);
    // A collation would be passed on to what substr() or || make of the value.
    const struct token *before = &tokens[operand.first] - 1, *after = &tokens[operand.last + 1];
    bool is_argument =
        opener && is_name(&tokens[opener - 1]) && is(before, "( ,") && is(after, ") ,");
    tokens[last].call = number;
    tokens[last].is_call = true;
    tokens[last].is_collated =
        !is_collated && !is_argument && !is(before, "||") && !is(after, "||");
    if (tokens[last].is_collated)
        tokens[last].replacement =
            arena_format(&rewriter->arena, ") COLLATE " VALUE_CALL_PREFIX "%zu ", number);
}

static const char CONDITION_STARTS[] = "ON WHERE AND OR (";
static const char CONDITION_ENDS[] = ") ; , AND OR WHERE GROUP ORDER LIMIT WINDOW JOIN INNER LEFT "
                                     "CROSS UNION EXCEPT INTERSECT";

// Whether the stretch is names, literals and calls with arithmetic between them, gives the same
// when it is repeated, and differs from row to row.
static bool is_join_operand(const struct token *tokens, struct operand operand)
{
    bool has_name = false;
    for (size_t i = operand.first; i <= operand.last; i++) {
        const struct token *token = &tokens[i];
        bool is_alias = i > operand.first && token->kind != TOKEN_SYMBOL &&
                        (token[-1].kind != TOKEN_SYMBOL || is(token - 1, ")"));
        if (is(token, "random randomblob min max nullif") || is_alias ||
            !(is_name(token) || is_literal(token) || is(token, ARITHMETIC) ||
              is(token, "( ) , . ||")))
            return false;
        has_name |= is_name(token) && !is(token + 1, "(");
    }
    return has_name;
}

static void append_tokens(text_buffer *text, const struct token *tokens, size_t first, size_t last)
{
    for (const struct token *token = &tokens[first]; token <= &tokens[last]; token++)
        text_format(text, "%.*s ", token->replacement ? INT_MAX : token->length,
                    token->replacement ? token->replacement : token->start);
}

// The column of a side that has only one, as the first argument of value() or number(); else {0}.
static struct operand indexable_column(const struct token *tokens, struct operand side)
{
    struct operand column = {0};
    for (size_t i = side.first; i <= side.last; i++) {
        if (!is_name(&tokens[i]) || is(&tokens[i + 1], "("))
            continue;
        if (column.first || !is(&tokens[i - 1], "(") || !is(&tokens[i - 1] - 1, "value number"))
            return (struct operand){0};
        column = (struct operand){i, i + (is(&tokens[i + 1], ".") ? 2 : 0)};
        i = column.last;
    }
    return column.first && is(&tokens[column.last + 1], ", )") ? column : (struct operand){0};
}

// The index has a call of its own, so that objects which the query leaves out teach it no ordering.
static struct value_call index_call(const struct token *tokens, struct operand side,
                                    struct operand column, const value_call_list *calls)
{
    const struct token *closer = &tokens[tokens[column.first - 1].partner];
    text_buffer text = {0};
    append_tokens(&text, tokens, side.first, column.first - 3);
    if (closer->is_call)
        text_format(&text, VALUE_CALL_PREFIX "%zu(" JOIN_COLUMN, calls->count);
    else
        text_format(&text, "number(" JOIN_COLUMN);
    append_tokens(&text, tokens, column.last + 1, closer - tokens - 1);
    text_format(&text, ")");
    append_tokens(&text, tokens, closer - tokens + 1, side.last);
    return (struct value_call){text.items, closer->is_call ? calls->items[closer->call].uses : 0,
                               .is_for_index = true};
}

// Adds the conditions of joins.h to an equality that is a whole condition.
static void rewrite_join(struct rewriter *rewriter, size_t equals, value_call_list *calls)
{
    struct token *tokens = rewriter->tokens;
    size_t start = equals - 1, end = equals + 1;
    for (; tokens[start].kind && !is(&tokens[start], CONDITION_STARTS); start--)
        start = is(&tokens[start], ")") && tokens[start].partner ? tokens[start].partner : start;
    for (; tokens[end].kind && !is(&tokens[end], CONDITION_ENDS); end++)
        end = is(&tokens[end], "(") && tokens[end].partner ? tokens[end].partner : end;
    struct operand sides[] = {{start + 1, equals - 1}, {equals + 1, end - 1}};
    if (!start || !is_join_operand(tokens, sides[0]) || !is_join_operand(tokens, sides[1]))
        return;
    // The AND may be that of a BETWEEN, and a comma would part a function's arguments.
    for (size_t i = start - 1; is(&tokens[start], "AND") && i && !is(&tokens[i], "ON WHERE AND");
         i--)
        if (is(&tokens[i], "BETWEEN"))
            return;
    for (size_t i = start + 1; i < equals; i++)
        if (is(&tokens[i], ",") && tokens[i].opener == tokens[equals].opener)
            return;
    size_t collated = start + 1;
    while (collated < end && !tokens[collated].is_collated)
        collated++;
    // Without a collation of ours, a subquery's column may bring one that cannot be known here.
    if (collated == end &&
        !(indexable_column(tokens, sides[0]).first && indexable_column(tokens, sides[1]).first))
        return;
    text_buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(sides) && calls->count < MAX_JOIN_CALLS; i++) {
        struct operand column = indexable_column(tokens, sides[i]);
        if (!column.first)
            continue;
        text_format(&text, " AND " JOIN_PREFIX "%zu(", calls->count);
        append_tokens(&text, tokens, column.first, column.last);
        text_format(&text, ", ");
        append_tokens(&text, tokens, sides[!i].first, sides[!i].last);
        text_format(&text, ")");
        struct value_call call = index_call(tokens, sides[i], column, calls);
        call.collation = collated < end ? tokens[collated].call : NO_COLLATION;
        vector_push(calls, call);
    }
    if (text.count) {
        tokens[start + 1].prefix = "(";
        tokens[end - 1].suffix = arena_format(&rewriter->arena, "%s) ", text.items);
    }
    vector_free(&text);
}

// Whether a column of that name is in a USING, or in an equality with another column.
static bool is_joined_on(const struct rewriter *rewriter, const struct token *alias)
{
    const struct token *tokens = rewriter->tokens;
    struct text_span name = unquoted(alias);
    for (size_t i = 1; i <= rewriter->last; i++) {
        if (!is_name(&tokens[i]) || !spells(unquoted(&tokens[i]), name.at, name.end - name.at))
            continue;
        const struct token *before = &tokens[i] - (is(&tokens[i] - 1, ".") ? 3 : 1);
        if ((is(before, "= ==") && is_name(before - 1)) ||
            (is(&tokens[i + 1], "= ==") && is_name(&tokens[i + 2])) ||
            is(&tokens[tokens[i].opener] - 1, "USING"))
            return true;
    }
    return false;
}

// SQLite would merge a subquery into the join on its value(), which is then read for each pair of
// rows. One with an OFFSET it stores and indexes.
static void keep_subquery_apart(struct rewriter *rewriter, size_t call_end)
{
    struct token *tokens = rewriter->tokens;
    struct operand operand =
        widen(tokens, (struct operand){tokens[call_end].partner - 1, call_end});
    const struct token *alias = &tokens[operand.last + 1];
    alias += is(alias, "AS");
    size_t opener = tokens[operand.first].opener, closer = tokens[opener].partner;
    if (!opener || !is(&tokens[opener + 1], "SELECT") ||
        !is(&tokens[opener - 1], "AS FROM JOIN ,") || !is_name(alias) ||
        !is_joined_on(rewriter, alias))
        return;
    for (size_t i = opener; i < closer; i++)
        if (tokens[i].opener == opener && is(&tokens[i], "LIMIT VALUES"))
            return;
    tokens[closer].prefix = " LIMIT -1 OFFSET 0";
}

static bool is_quoted_address(const struct token *token)
{
    struct text_span text = unquoted(token);
    size_t length = text.end - text.at;
    return text.at > token->start && length > 2 && length <= 18 &&
           strncasecmp(text.at, "0x", 2) == 0 &&
           strspn(text.at + 2, "0123456789abcdefABCDEF") == length - 2;
}

static bool is_address_column(const struct token *token)
{
    const struct sql_table *table;
    for (size_t i = 0; is_name(token) && (table = sql_table_at(i)); i++)
        for (const struct table_column *column = table->columns; column->name; column++)
            if (column->type == COLUMN_ADDRESS &&
                spells(unquoted(token), column->name, strlen(column->name)))
                return true;
    return false;
}

// Beside a column of addresses it is one for sure, and elsewhere if it lies in the heap.
static void rewrite_addresses(struct rewriter *rewriter)
{
    struct token *tokens = rewriter->tokens;
    for (size_t i = 1; i <= rewriter->last; i++) {
        struct token *token = &tokens[i];
        if (is_address_column(token)) {
            address_list literals =
                compared_literals(tokens, widen(tokens, (struct operand){i, i}));
            VECTOR_EACH(place, &literals)
                if (is_quoted_address(&tokens[*place]))
                    tokens[*place].replacement =
                        arena_format(&rewriter->arena, " %.*s ", tokens[*place].length - 2,
                                     tokens[*place].start + 1);
            vector_free(&literals);
        }
        bool follows_printf =
            is(token - 2, ")") && is(&tokens[token[-2].partner] - 1, "printf format");
        if (is_quoted_address(token) && !token->replacement && !follows_printf &&
            !is(token - 1, "|| LIKE GLOB AS") && !is(token + 1, "||"))
            token->replacement = arena_format(&rewriter->arena, " address('%.*s')",
                                              token->length - 2, token->start + 1);
    }
}

char *query_rewrite(const char *query, value_call_list *calls)
{
    struct rewriter rewriter = {0};
    read_tokens(&rewriter, query);
    const struct token *tokens = rewriter.tokens;
    rewrite_addresses(&rewriter);
    for (size_t i = 1; i <= rewriter.last; i++) {
        if (!is_name(&tokens[i]) || !spells(unquoted(&tokens[i]), "value", 5) ||
            !is(&tokens[i + 1], "("))
            continue;
        const struct token *after = &tokens[tokens[i + 1].partner + 1];
        // That would be a table of WITH.
        if (!is(after, "AS") || !is(after + 1, "("))
            rewrite_call(&rewriter, i, calls);
    }
    for (size_t i = 1; i <= rewriter.last; i++) {
        if (is(&tokens[i], "= =="))
            rewrite_join(&rewriter, i, calls);
        if (tokens[i].is_call)
            keep_subquery_apart(&rewriter, i);
    }
    text_buffer text = {0};
    for (const struct token *token = &tokens[1]; token <= &tokens[rewriter.last]; token++) {
        text_format(&text, "%.*s%s%.*s%s", (int)(token->start - query), query,
                    token->prefix ? token->prefix : "",
                    token->replacement ? INT_MAX : token->length,
                    token->replacement ? token->replacement : token->start,
                    token->suffix ? token->suffix : "");
        query = token->start + token->length;
    }
    text_format(&text, "%s", query);
    vector_free(&rewriter.list);
    arena_free(&rewriter.arena);
    return text.items;
}

void value_calls_free(value_call_list *calls)
{
    VECTOR_EACH(call, calls) {
        free(call->text);
        string_list_free(&call->literals);
    }
    vector_free(calls);
}
