#include "inspector/analysis/dotnet/roles.h"

#include "inspector/analysis/dotnet/unity.h"
#include "inspector/analysis/values/value.h"

bool type_is_delegate(struct heap *heap, struct heap_type *type)
{
    return type->layout.shape == SHAPE_PLAIN && type_is_a(heap, type, "System.Delegate");
}

bool type_is_registration(const struct heap_type *type)
{
    return type->layout.shape == SHAPE_PLAIN &&
           (strcmp(type->name, "System.Threading.Timer") == 0 ||
            text_starts_with(type->name, "System.Threading.CancellationCallbackInfo"));
}

uint32_t delegate_method_offset(struct heap *heap, struct heap_type *type)
{
    heap_describe_type(heap, type);
    for (uint32_t i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, "method") == 0 &&
            type->fields[i].offset + sizeof(address_t) <= type->layout.base_size)
            return type->fields[i].offset;
    return 0;
}

bool type_is_callback(struct heap *heap, struct heap_type *type)
{
    return type->layout.shape == SHAPE_PLAIN &&
           (text_matches("System.Threading.*", type->name) || type_is_delegate(heap, type));
}

bool name_is_collection(const char *class_name)
{
    return text_matches("System.Collections.*", class_name);
}

bool type_is_collection(const struct heap_type *type)
{
    return type->layout.shape == SHAPE_ARRAY || name_is_collection(type->name) ||
           strcmp(type->name, "System.Text.StringBuilder") == 0 ||
           strcmp(type->name, "System.IO.MemoryStream") == 0;
}

bool type_is_queue(const struct heap_type *type)
{
    return name_is_collection(type->name) &&
           (strstr(type->name, ".Queue") || strstr(type->name, ".ConcurrentQueue<"));
}

bool type_is_container(struct heap *heap, struct heap_type *type)
{
    return type_is_collection(type) || type_is_callback(heap, type) ||
           text_matches("System.Runtime.CompilerServices.*", type->name) ||
           text_matches("UnityEngine.Events.*", type->name);
}

bool name_is_framework(const char *name)
{
    return text_matches("System.*", name) || text_matches("Mono.*", name) || name_is_engines(name);
}

bool type_is_users(struct heap *heap, struct heap_type *type)
{
    if (heap->lacks & PART_ANCESTRY)
        return !name_is_framework(type->name);
    heap_describe_ancestry(heap, type);
    return !type->assembly.is_framework;
}

bool type_is_generated(const struct heap_type *type)
{
    const char *bracket = strchr(type->name, '<');
    return bracket && (bracket == type->name || bracket[-1] == '.');
}

enum leak_pattern type_leak_pattern(const struct heap_type *type)
{
    static const struct {
        const char *class_pattern;
        enum leak_pattern pattern;
    } MARKS[] = {
        {"System.Threading.Timer*", PATTERN_TIMERS},
        {"System.Threading.Cancellation*", PATTERN_CANCELLATION},
        {"System.Delegate[]", PATTERN_EVENT},
        {"UnityEngine.Events.InvokableCallList", PATTERN_EVENT},
        {"System.Text.StringBuilder", PATTERN_COLLECTION}, // its chunks are not the program's chain
    };
    for (size_t i = 0; i < COUNT_OF(MARKS); i++)
        if (text_matches(MARKS[i].class_pattern, type->name))
            return MARKS[i].pattern;
    return PATTERN_UNKNOWN;
}

bool field_has_continuations(const struct field *field)
{
    return field && strcmp(field->name, "m_continuationObject") == 0;
}

const char *class_left_by(const char *class_name, size_t *rank)
{
    static const struct {
        const char *class_pattern, *source;
    } SOURCES[] = {
        {"System.Threading.Tasks.*.CompleteOnInvokePromise", "calls of Task.WhenAny"},
        {"System.Threading.Tasks.Task.WhenAllPromise*", "calls of Task.WhenAll"},
        {"System.Threading.Tasks.Continuation*TaskFrom*", "calls of ContinueWith"},
        {"System.Threading.Tasks.Task.DelayPromise", "calls of Task.Delay"},
        {"System.Threading.CancellationTokenSource.Linked*", "calls of CreateLinkedTokenSource"},
        {"System.Runtime.CompilerServices.*.MoveNextRunner", "`await`"},
    };
    for (*rank = 0; *rank < COUNT_OF(SOURCES); ++*rank)
        if (text_matches(SOURCES[*rank].class_pattern, class_name))
            return SOURCES[*rank].source;
    return NULL;
}
