#include "inspector/analysis/dotnet/names/class_name.h"

#include "inspector/model/limits.h"

#include <ctype.h>

enum {
    TUPLE_LENGTH = 7, // more elements go into another tuple
};

static const struct {
    const char *keyword, *path;
} KEYWORDS[] = {
    {"bool", "System.Boolean"},  {"byte", "System.Byte"},     {"sbyte", "System.SByte"},
    {"char", "System.Char"},     {"short", "System.Int16"},   {"ushort", "System.UInt16"},
    {"int", "System.Int32"},     {"uint", "System.UInt32"},   {"long", "System.Int64"},
    {"ulong", "System.UInt64"},  {"nint", "System.IntPtr"},   {"nuint", "System.UIntPtr"},
    {"float", "System.Single"},  {"double", "System.Double"}, {"decimal", "System.Decimal"},
    {"string", "System.String"}, {"object", "System.Object"}, {"dynamic", "System.Object"},
    {"void", "System.Void"},
};

// The class that the first `length` bytes of `word` stand for, or NULL.
static const char *keyword_class(const char *word, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(KEYWORDS) && islower((unsigned char)*word); i++)
        if (strncmp(word, KEYWORDS[i].keyword, length) == 0 && !KEYWORDS[i].keyword[length])
            return KEYWORDS[i].path;
    return NULL;
}

bool class_has_keyword(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(KEYWORDS); i++)
        if (strcmp(path, KEYWORDS[i].path) == 0)
            return true;
    return false;
}

struct parser {
    struct arena *arena;
    const char *at;
};

// Text from a web page has no-break spaces, which are escapes by now.
static void skip_spaces(struct parser *parser)
{
    static const char NO_BREAK[] = "\\u00A0";
    while (*parser->at == ' ' || text_starts_with(parser->at, NO_BREAK))
        parser->at += *parser->at == ' ' ? 1 : strlen(NO_BREAK);
}

static bool is_next(struct parser *parser, const char *characters)
{
    skip_spaces(parser);
    return *parser->at && strchr(characters, *parser->at);
}

static bool take(struct parser *parser, const char *text)
{
    skip_spaces(parser);
    bool is_there = text_starts_with(parser->at, text);
    parser->at += is_there ? strlen(text) : 0;
    return is_there;
}

static struct class_name *new_name(struct arena *arena, const char *path)
{
    return arena_copy(arena, &(struct class_name){.path = path, .suffix = ""}, 1,
                      sizeof(struct class_name));
}

static void add_argument(struct class_name *name, struct class_name *argument)
{
    struct class_name **last = &name->arguments;
    while (*last)
        last = &(*last)->next;
    *last = argument;
}

static struct class_name *parse_name(struct parser *parser, unsigned depth);

// The names that compilers make up start with brackets that may hold anything: "<Run>d__3".
static bool parse_word(struct parser *parser, text_buffer *path)
{
    take(parser, "@");
    const char *start = parser->at;
    for (int open = 0; *parser->at == '<' || open; parser->at++) {
        if (!*parser->at)
            return false;
        open += (*parser->at == '<') - (*parser->at == '>');
    }
    parser->at += strcspn(parser->at, " .+/,<>[]()`?");
    text_append(path, start, parser->at - start);
    return parser->at > start;
}

// After the '<'. Returns their number, or 0 after a mistake.
static uint32_t parse_arguments(struct parser *parser, struct class_name *name, unsigned depth)
{
    uint32_t count = 0;
    do {
        struct class_name *argument =
            is_next(parser, ",>") ? new_name(parser->arena, "") : parse_name(parser, depth + 1);
        if (!argument || name->arity + ++count > MAX_CLASS_ARITY)
            return 0;
        add_argument(name, argument);
    } while (take(parser, ","));
    return take(parser, ">") ? count : 0;
}

// After the '['. Each is `Name`, or `[Name, Assembly, Version=...]`.
static bool parse_reflected_arguments(struct parser *parser, struct class_name *name,
                                      unsigned depth)
{
    uint32_t count = 0;
    do {
        bool is_qualified = take(parser, "[");
        struct class_name *argument = parse_name(parser, depth + 1);
        parser->at += is_qualified ? strcspn(parser->at, "]") : 0;
        if (!argument || ++count > name->arity || (is_qualified && !take(parser, "]")))
            return false;
        add_argument(name, argument);
    } while (take(parser, ","));
    return take(parser, "]");
}

static bool parse_arity(struct parser *parser, struct class_name *name, unsigned depth)
{
    unsigned long arity = 0;
    if (take(parser, "`")) {
        char *end;
        arity = strtoul(parser->at, &end, 10);
        parser->at = end;
        if (!arity)
            return false;
    }
    if (take(parser, "<") && !(arity = parse_arguments(parser, name, depth)))
        return false;
    name->arity += arity;
    return arity <= MAX_CLASS_ARITY && name->arity <= MAX_CLASS_ARITY;
}

// Empty places, as in Dictionary<,>, take any class.
static bool finish_arguments(struct class_name *name)
{
    uint32_t count = 0, empty = 0;
    for (struct class_name *argument = name->arguments; argument; argument = argument->next) {
        count++;
        if (!*argument->path) {
            argument->path = "*";
            empty++;
        }
    }
    if (empty == count)
        name->arguments = NULL;
    return !name->arguments || count == name->arity;
}

static struct class_name *parse_class(struct parser *parser, unsigned depth)
{
    struct class_name *name = new_name(parser->arena, "");
    text_buffer path = {0};
    bool is_right;
    take(parser, "global::");
    do {
        text_append(&path, ".", path.count > 0);
        is_right = parse_word(parser, &path) && parse_arity(parser, name, depth);
    } while (is_right && (take(parser, ".") || take(parser, "+") || take(parser, "/")));
    const char *builtin = keyword_class(path.items, path.count);
    name->is_keyword = builtin;
    name->path = builtin ? builtin : arena_copy(parser->arena, path.items, path.count + 1, 1);
    vector_free(&path);
    struct parser ahead = *parser;
    if (is_right && name->arity && !name->arguments && take(&ahead, "[") &&
        !is_next(&ahead, "],*")) {
        *parser = ahead;
        is_right = parse_reflected_arguments(parser, name, depth);
    }
    return is_right && finish_arguments(name) ? name : NULL;
}

// After the '(' of "(int id, string name)".
static struct class_name *parse_tuple(struct parser *parser, unsigned depth)
{
    struct class_name *tuple = new_name(parser->arena, "System.ValueTuple");
    do {
        bool is_rest = tuple->arity++ == TUPLE_LENGTH;
        struct class_name *element = depth < MAX_NAME_NESTING
                                         ? (is_rest ? parse_tuple : parse_name)(parser, depth + 1)
                                         : NULL;
        if (!element)
            return NULL;
        add_argument(tuple, element);
        if (is_rest)
            return tuple;
        parser->at += strcspn(parser->at, ",)");
    } while (take(parser, ","));
    return take(parser, ")") ? tuple : NULL;
}

void class_name_reverse_ranks(struct arena *arena, struct class_name *name)
{
    size_t length = strlen(name->suffix);
    if (!strchr(name->suffix, ',') || strchr(name->suffix, '*'))
        return;
    char *reversed = arena_new(arena, length + 1, 1);
    for (size_t i = 0; i < length; i++) {
        char mark = name->suffix[length - 1 - i];
        reversed[i] = mark == '[' ? ']' : mark == ']' ? '[' : mark;
    }
    name->suffix = reversed;
}

static struct class_name *parse_name(struct parser *parser, unsigned depth)
{
    struct class_name *name = depth > MAX_NAME_NESTING ? NULL
                              : take(parser, "(")      ? parse_tuple(parser, depth)
                                                       : parse_class(parser, depth);
    if (!name)
        return NULL;
    if (take(parser, "?")) {
        struct class_name *nullable = new_name(parser->arena, "System.Nullable");
        nullable->arity = 1;
        nullable->arguments = name;
        nullable->is_question = true;
        name = nullable;
    }
    text_buffer suffix = {0};
    bool is_open = false;
    for (; is_next(parser, is_open ? ",*]" : "[*?"); parser->at++) {
        is_open = *parser->at == '[' || (is_open && *parser->at != ']');
        text_append(&suffix, parser->at, *parser->at != '?');
    }
    if (suffix.count)
        name->suffix = arena_copy(parser->arena, suffix.items, suffix.count + 1, 1);
    vector_free(&suffix);
    if (name->is_keyword)
        class_name_reverse_ranks(parser->arena, name);
    return is_open ? NULL : name;
}

struct class_name *class_name_parse(struct arena *arena, const char *text)
{
    struct parser parser = {arena, text};
    struct class_name *name = parse_name(&parser, 0);
    skip_spaces(&parser);
    // Without its version, an assembly's name might be a second class.
    return !*parser.at || text_matches(",*,*Version=*", parser.at) ? name : NULL;
}

void class_name_append(text_buffer *text, const struct class_name *name)
{
    text_format(text, "%s%s", name->path, name->arity ? "<" : "");
    for (uint32_t i = 1; i < name->arity && !name->arguments; i++)
        text_append(text, ",", 1);
    for (const struct class_name *argument = name->arguments; argument; argument = argument->next) {
        class_name_append(text, argument);
        text_append(text, ",", argument->next != NULL);
    }
    text_format(text, "%s%s", name->arity ? ">" : "", name->suffix);
}

enum class_fit class_path_fit(const char *typed, const char *path)
{
    if (text_matches(typed, path))
        return FIT_RESPELLED;
    for (const char *dot = path; *typed && (dot = strpbrk(dot, ".:"));)
        if (text_matches(typed, ++dot))
            return FIT_SHORT;
    return FIT_NONE;
}

static bool ends_in_star(const struct class_name *typed)
{
    return typed->path[strlen(typed->path) - 1] == '*' && !typed->arguments;
}

// As in Dictionary<*>.
static bool takes_any_arguments(const struct class_name *typed)
{
    const struct class_name *only = typed->arguments;
    return only && !only->next && strcmp(only->path, "*") == 0 && !only->arity && !*only->suffix;
}

enum class_fit class_definition_fit(const struct class_name *typed, const char *path,
                                    uint32_t arity)
{
    enum class_fit fit = class_path_fit(typed->path, path);
    if (fit == FIT_NONE || typed->arity == arity || (ends_in_star(typed) && typed->arity < arity) ||
        (arity && takes_any_arguments(typed)))
        return fit;
    return typed->arity ? FIT_NONE : FIT_BARE;
}

static enum class_fit fit_of_parsed(const struct class_name *typed, const struct class_name *name)
{
    bool takes_any_suffix = ends_in_star(typed) && !*typed->suffix;
    // The star of "[*]" is the mark of an array that need not start at 0.
    bool is_literal = strstr(typed->suffix, "[*]");
    if (!takes_any_suffix && (is_literal ? strcmp(typed->suffix, name->suffix) != 0
                                         : !text_matches(typed->suffix, name->suffix)))
        return FIT_NONE;
    enum class_fit fit = class_definition_fit(typed, name->path, name->arity);
    const struct class_name *given = name->arguments;
    for (const struct class_name *argument = typed->arguments; argument && fit != FIT_NONE;
         argument = argument->next, given = given->next) {
        if (!given)
            return FIT_NONE;
        fit = max_u64(fit, fit_of_parsed(argument, given));
    }
    return fit;
}

// A star may stand for brackets too, as in *List<string>*.
static bool matches_as_text(const struct class_name *typed, const char *name)
{
    text_buffer ours = {0};
    class_name_append(&ours, typed);
    bool matches = text_matches(ours.items, name);
    vector_free(&ours);
    return matches;
}

// Spares most names the parsing, which may take place in the pause.
static bool lacks_first_words(const char *typed, const char *name)
{
    typed += strspn(typed, "*");
    size_t length = 0;
    while (isalnum((unsigned char)typed[length]) || typed[length] == '.' || typed[length] == '_')
        length++;
    return typed[length] != ':' && !keyword_class(typed, length) &&
           !memmem(name, strlen(name), typed, length);
}

enum class_fit class_name_fit(const char *typed, const char *name)
{
    if (text_matches(typed, name))
        return FIT_LITERAL;
    if (!*typed || lacks_first_words(typed, name))
        return FIT_NONE;
    struct arena arena = {0};
    const struct class_name *left = class_name_parse(&arena, typed);
    const struct class_name *right = left ? class_name_parse(&arena, name) : NULL;
    enum class_fit fit = right ? fit_of_parsed(left, right) : FIT_NONE;
    if (fit > FIT_RESPELLED && left && strchr(typed, '*') && matches_as_text(left, name))
        fit = FIT_RESPELLED;
    arena_free(&arena);
    return fit;
}
