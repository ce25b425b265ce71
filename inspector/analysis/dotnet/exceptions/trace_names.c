#include "inspector/analysis/dotnet/exceptions/traces.h"

#include "inspector/analysis/dotnet/names/method_name.h"

#include <ctype.h>

// What the class library marks with StackTraceHidden.
static bool is_hidden(const char *method)
{
    static const char *const PATTERNS[] = {
        "System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw",
        "System.Runtime.CompilerServices.*TaskAwaiter*.GetResult",
        "System.Runtime.CompilerServices.TaskAwaiter.ValidateEnd",
        "System.Runtime.CompilerServices.TaskAwaiter.HandleNonSuccessAndDebuggerNotification",
        "System.Runtime.CompilerServices.TaskAwaiter.ThrowForNonSuccess",
        "System.Threading.Tasks.ValueTask.ThrowIfCompletedUnsuccessfully",
        "System.Threading.Tasks.Sources.ManualResetValueTaskSourceCore*.GetResult",
        "System.Threading.Tasks.Sources.ManualResetValueTaskSourceCoreShared.Throw*",
        "System.ThrowHelper.*",
        "System.Math.ThrowAbsOverflow"};
    for (size_t i = 0; method[0] == 'S' && i < COUNT_OF(PATTERNS); i++)
        if (text_matches(PATTERNS[i], method))
            return true;
    return false;
}

// Code that is shared among reference types calls its parameter T_REF.
static const char *without_sharing(struct arena *arena, const char *method)
{
    static const char MARK[] = "_REF";
    if (!strstr(method, MARK))
        return method;
    char *name = arena_format(arena, "%s", method);
    for (char *at = name; (at = strstr(at, MARK)); at++) {
        const char *rest = at + strlen(MARK);
        if (*rest == '>' || *rest == ',')
            memmove(at, rest, strlen(rest) + 1);
    }
    return name;
}

const char *trace_frame_name(struct arena *arena, const char *method)
{
    static const char *const MACHINES[] = {"*.<*>c__async*.MoveNext", "*.<*>d__*.MoveNext",
                                           "*.<<*>d.MoveNext", "*.<<*>d<*>.MoveNext",
                                           "*.VB$StateMachine_*.MoveNext"};
    if (is_hidden(method))
        return NULL;
    method = without_sharing(arena, method);
    bool is_move_next = strstr(method, ".MoveNext");
    for (size_t i = 0; is_move_next && i < COUNT_OF(MACHINES); i++)
        if (text_matches(MACHINES[i], method))
            return method_name_in_source(arena, method);
    return method;
}

// From "  at Shop.Cart`1+Line[T].Add (System.Int32 count) [0x00000] in ...", where a wrapper has
// "(wrapper KIND) " in front.
const char *trace_line_method(struct arena *arena, const char *line, size_t length)
{
    const char *end = line + length, *start = line;
    while (start < end && *start == ' ')
        start++;
    if (end - start < 4 || memcmp(start, "at ", 3) != 0)
        return NULL;
    start += 3;
    const char *parameters = memchr(start + 1, '(', end - start - 1);
    end = parameters ? parameters : end;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    text_buffer name = {0};
    for (const char *at = start; at < end; at++) {
        bool is_array =
            (*at == '[' && at + 1 < end && at[1] == ']') || (*at == ']' && at[-1] == '[');
        if (*at == '`')
            while (at + 1 < end && isdigit((unsigned char)at[1]))
                at++;
        else
            text_append(&name,
                        *at == '+' || *at == ':'  ? "."
                        : *at == '[' && !is_array ? "<"
                        : *at == ']' && !is_array ? ">"
                                                  : at,
                        1);
    }
    const char *method = text_name(arena, text_string(&name), name.count, 1);
    vector_free(&name);
    return method;
}

// From "... [0x0001d] in /src/Shop.cs:12", where a Mono without symbols has "<GUID>:0".
struct source_place trace_line_source(struct arena *arena, const char *line, size_t length)
{
    static const char START[] = ") [0x", MIDDLE[] = "] in ";
    struct source_place place = {0};
    const char *start = memmem(line, length, START, strlen(START)), *end = line + length;
    if (!start)
        return place;
    char *rest;
    place.il_offset = strtoul(start + strlen(START), &rest, 16);
    if (end - rest < (ptrdiff_t)strlen(MIDDLE) || memcmp(rest, MIDDLE, strlen(MIDDLE)) != 0)
        return (struct source_place){0};
    place.has_il_offset = true;
    const char *file = rest + strlen(MIDDLE), *colon = memrchr(file, ':', end - file);
    place.line = colon && isdigit((unsigned char)colon[1]) ? strtoul(colon + 1, NULL, 10) : 0;
    if (place.line)
        place.file = text_name(arena, file, colon - file, 1);
    return place;
}
