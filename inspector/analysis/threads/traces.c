#include "inspector/analysis/threads/traces.h"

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

// The code of a dynamic method or of an unloaded app domain may be gone.
static void add_frame(struct heap *heap, method_list *frames, const char *name, address_t ip)
{
    if (frames->count < MAX_FRAMES)
        vector_push(frames, name ? name : arena_format(&heap->arena, ADDRESS_FORMAT, ip));
}

static void add_captured(struct values *values, struct value stack, method_list *frames)
{
    struct value captured = value_field(values, stack, "frames");
    for (uint64_t i = 0; i < value_length(captured) && frames->count < MAX_FRAMES; i++) {
        struct value frame = value_element(values, captured, i);
        address_t start = value_integer_or(values, value_field(values, frame, "methodAddress"), 0);
        const char *name = heap_native_name(values->heap, NATIVE_CODE, start);
        if (!name)
            name = value_native_name(values, value_field(values, frame, "methodBase.mhandle"),
                                     NATIVE_METHOD);
        if (name || start)
            add_frame(values->heap, frames, name, start);
    }
}

static void add_recorded(struct values *values, struct value words, method_list *frames)
{
    struct heap *heap = values->heap;
    uint64_t stride = heap->execution.trace_entry_words;
    if (!stride || !value_is_a(values, words, "System.IntPtr[]"))
        return;
    for (uint64_t i = 0; i + stride <= value_length(words) && frames->count < MAX_FRAMES;
         i += stride) {
        address_t ip = value_integer_or(values, value_element(values, words, i), 0);
        const char *name = heap_native_name(heap, NATIVE_CODE, ip);
        // An interpreted method has no machine code.
        if (!name && stride > CODE_RECORD_WORD)
            name = value_native_name(values, value_element(values, words, i + CODE_RECORD_WORD),
                                     NATIVE_CODE_RECORD);
        add_frame(heap, frames, name, ip);
    }
}

method_list exception_trace(struct values *values, struct value exception)
{
    method_list frames = {0};
    struct value earlier = value_field(values, exception, "captured_traces");
    for (uint64_t i = 0; i < min_u64(value_length(earlier), MAX_FRAMES); i++)
        add_captured(values, value_element(values, earlier, i), &frames);
    add_recorded(values, value_field(values, exception, IPS), &frames);
    return frames;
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
