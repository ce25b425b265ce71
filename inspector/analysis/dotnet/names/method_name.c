#include "inspector/analysis/dotnet/names/method_name.h"

static size_t bracketed_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth || !length); length++)
        depth += (text[length] == '<') - (text[length] == '>');
    return length;
}

// The dot that ends the part of a name at `part`, or the end of the name.
static const char *end_of_part(const char *part)
{
    while (*part && *part != '.')
        part += *part == '<' ? bracketed_length(part) : 1;
    return part;
}

static bool is_body(const char *member)
{
    return !*member || strcmp(member, ".MoveNext") == 0;
}

static const char *basic_name(struct arena *arena, const char *name)
{
    static const char MARK[] = ".VB$StateMachine_";
    const char *machine = strstr(name, MARK);
    const char *method = machine ? strchr(machine + strlen(MARK), '_') : NULL;
    if (!method || !is_body(end_of_part(method)))
        return name;
    return arena_format(arena, "%.*s.%.*s", (int)(machine - name), name,
                        (int)(end_of_part(method) - method - 1), method + 1);
}

const char *method_name_in_source(struct arena *arena, const char *name)
{
    // A part that was made up starts with the name of the user's method in brackets, or with "<>".
    const char *first = NULL, *last = NULL, *method = NULL;
    for (const char *dot = end_of_part(name); *dot; dot = end_of_part(dot + 1)) {
        if (dot[1] != '<')
            continue;
        last = dot + 1;
        first = first ? first : last;
        method = bracketed_length(last) > 2 ? last : method;
    }
    if (!method || !is_body(end_of_part(last)))
        return basic_name(arena, name);
    // Roslyn wraps an async one's name again: "<<Main>b__0>d", "<<Main>g__Load|0_0>d".
    method += method[1] == '<';
    int length = (int)max_u64(bracketed_length(method), 2);
    const char *kind = method + strnlen(method, length);
    const char *outer =
        arena_format(arena, "%.*s%.*s", (int)(first - name), name, length - 2, method + 1);
    if (text_matches("g__*", kind))
        return arena_format(arena, "%s.%.*s", outer, (int)strcspn(kind + 3, "|>"), kind + 3);
    bool is_lambda = text_matches("b__*", kind) || text_matches("m__*", kind) ||
                     (first != last && !text_matches("<>*__Finally*", last));
    return is_lambda ? arena_format(arena, "%s (lambda)", outer) : outer;
}
