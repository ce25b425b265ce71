#include "inspector/analysis/dotnet/exceptions/traces.h"

#include "support/parallel.h"

enum {
    CODE_RECORD_WORD = 2
};

static const char IPS[] = "_stackTrace|trace_ips";

bool type_is_exception(struct heap *heap, struct heap_type *type)
{
    return type->layout.shape == SHAPE_PLAIN && type_is_a(heap, type, "System.Exception");
}

bool exception_was_thrown(struct values *values, struct value exception)
{
    return value_field(values, exception, IPS).form == FORM_OBJECT ||
           value_field(values, exception, "captured_traces").form == FORM_OBJECT;
}

struct tracer {
    struct values *values;
    method_list frames;
    size_t met; // with those that are hidden
};

static bool has_room(struct tracer *tracer)
{
    if (tracer->met++ < MAX_FRAMES)
        return true;
    values_add_gap(tracer->values, "an exception's stack is too deep, so its end is left out");
    return false;
}

// The code of a dynamic method or of an unloaded app domain may be gone.
static void add_frame(struct tracer *tracer, const char *name, address_t ip,
                      struct source_place source)
{
    struct heap *heap = tracer->values->heap;
    name = name ? trace_frame_name(&heap->arena, name)
                : arena_format(&heap->arena, ADDRESS_FORMAT, ip);
    if (name)
        vector_push(&tracer->frames, (struct traced_frame){name, source});
}

static void add_captured(struct tracer *tracer, struct value stack)
{
    struct values *values = tracer->values;
    struct value captured = value_field(values, stack, "frames");
    for (uint64_t i = 0; i < value_length(captured) && has_room(tracer); i++) {
        struct value frame = value_element(values, captured, i);
        address_t start = value_field_integer(values, frame, "methodAddress", 0);
        const char *name = heap_native_name(values->heap, NATIVE_CODE, start);
        if (!name)
            name = value_native_name(values, value_field(values, frame, "methodBase.mhandle"),
                                     NATIVE_METHOD);
        int64_t offset = value_field_integer(values, frame, "nativeOffset", -1);
        if (name || start)
            add_frame(tracer, name, start,
                      heap_source_at(values->heap, start && offset >= 0 ? start + offset : 0));
    }
}

static void add_recorded(struct tracer *tracer, struct value words)
{
    struct values *values = tracer->values;
    uint64_t stride = values->heap->execution.trace_entry_words;
    if (!stride || !value_is_a(values, words, "System.IntPtr[]"))
        return;
    heap_bytes_load_constant(values->heap_bytes, &words.object, words.object.size);
    int64_t ip;
    for (uint64_t i = 0; i + stride <= value_length(words) && has_room(tracer) &&
                         value_integer(values, value_element(values, words, i), &ip);
         i += stride) {
        const char *name = heap_native_name(values->heap, NATIVE_CODE, ip);
        // An interpreted method has no machine code.
        if (!name && stride > CODE_RECORD_WORD)
            name = value_native_name(values, value_element(values, words, i + CODE_RECORD_WORD),
                                     NATIVE_CODE_RECORD);
        add_frame(tracer, name, ip, heap_source_at(values->heap, ip));
    }
}

// An exception that was serialized, as between app domains, keeps its stack as text.
static bool add_written(struct tracer *tracer, struct value string)
{
    if (!value_has_shape(string, SHAPE_STRING))
        return false;
    struct values *values = tracer->values;
    text_buffer text = {0};
    heap_bytes_load_constant(values->heap_bytes, &string.object, string.object.size);
    value_append_string(values, string, UINT64_MAX, &text);
    for (const char *line = text_string(&text), *end; *line && has_room(tracer);
         line = end + (*end != 0)) {
        end = strchrnul(line, '\n');
        const char *name = trace_line_method(&values->heap->arena, line, end - line);
        if (name)
            add_frame(tracer, name, 0, trace_line_source(&values->heap->arena, line, end - line));
    }
    vector_free(&text);
    return true;
}

method_list exception_trace(struct values *values, struct value exception)
{
    struct tracer tracer = {.values = values};
    add_written(&tracer, value_field(values, exception, "_remoteStackTraceString"));
    struct value words = value_field(values, exception, IPS);
    if (words.form != FORM_OBJECT &&
        add_written(&tracer, value_field(values, exception, "_stackTraceString")))
        return tracer.frames;
    struct value earlier = value_field(values, exception, "captured_traces");
    for (uint64_t i = 0; i < value_length(earlier) && has_room(&tracer); i++)
        add_captured(&tracer, value_element(values, earlier, i));
    add_recorded(&tracer, words);
    return tracer.frames;
}

struct search {
    bool *is_exception; // by type
    size_t type_count;
    address_list found[MAX_WORKERS];
};

static void find_exceptions(void *context, struct walk *walk)
{
    struct search *search = context;
    struct cursor cursor = walk_cursor(walk);
    for (struct object object; cursor_next(&cursor, &object);)
        if (object.type->index < search->type_count && search->is_exception[object.type->index])
            vector_push(&search->found[walk->worker], object.address);
}

bool traces_learn_names(struct heap_bytes *heap_bytes, struct error *error)
{
    struct heap *heap = heap_bytes->heap;
    if (!heap->execution.has_class_library)
        return true;
    struct search search = {
        memory_new(heap->types.count + 1, sizeof(bool)), heap->types.count, {{0}}};
    for (size_t i = 0; i < search.type_count; i++)
        search.is_exception[i] = type_is_exception(heap, heap->types.items[i]);
    bool succeeded = walk_heap(heap_bytes, find_exceptions, &search, error);
    struct values *values = values_create(heap_bytes);
    for (address_list *found = search.found; found < search.found + MAX_WORKERS; found++) {
        VECTOR_EACH(address, found) {
            method_list frames = exception_trace(values, value_at(values, *address));
            vector_free(&frames);
        }
        vector_free(found);
    }
    values_destroy(values);
    free(search.is_exception);
    return succeeded;
}
