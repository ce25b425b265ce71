#include "inspector/analysis/dotnet/exceptions/interop.h"

#include "inspector/analysis/dotnet/exceptions/traces.h"
#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/dotnet/values/view.h"

// The wrapper of an internal call keeps its arguments, in order, at the top of its frame.
enum {
    ARGUMENT_AREA = 5 * sizeof(address_t)
};

static bool is_delegate(struct heap *heap, struct heap_type *type)
{
    return !strchr(type->name, '<') && type_is_a(heap, type, "System.MulticastDelegate");
}

static uint64_t hash_callback(const char *delegate_class, const char *method)
{
    return hash_text(delegate_class) * 31 + hash_text(method);
}

// Native callbacks mostly have a class of the program's own, and the lost one may well be the
// only one of its kind.
static void list_candidates(const struct graph *graph, struct values *values,
                            struct lost_callback *lost)
{
    struct map in_heap = {0}, listed = {0};
    instance_list delegates = instances_find(graph, is_delegate);
    VECTOR_EACH(node, &delegates) {
        struct value delegate = instance_value(graph, values, *node);
        const char *method = delegate_own_call(values, delegate).method;
        // One that was found dead loses its entry point first, and may stay until its next
        // collection.
        if (method && value_field_integer(values, delegate, "delegate_trampoline", 1))
            map_add(&in_heap, hash_callback(delegate.object.type->name, method));
    }
    for (unsigned rank = 0; rank < 4 && !lost->candidate_count; rank++) {
        VECTOR_EACH(callback, &graph->heap->execution.callbacks) {
            uint64_t hash = hash_callback(callback->delegate_class, callback->method);
            unsigned own_rank =
                2 * is_library_name(callback->delegate_class) + (map_find(&in_heap, hash) != NULL);
            if (own_rank != rank || !map_add(&listed, hash))
                continue;
            if (lost->candidate_count < CALLBACKS_TOLD)
                lost->candidates[lost->candidate_count] = *callback;
            lost->candidate_count++;
        }
    }
    vector_free(&delegates);
    map_free(&in_heap);
    map_free(&listed);
}

static bool is_of_unknown_origin(const struct frame *frame)
{
    return frame->kind == FRAME_NATIVE && frame->ip >= PAGE_BYTES &&
           text_matches("0x*", frame->name);
}

struct lost_callback lost_callback_find(const struct graph *graph, struct values *values,
                                        const struct heap_thread *thread, size_t first)
{
    const struct frame *frames = thread->frames.items, *code = NULL;
    for (size_t i = first; i < thread->frames.count && !code; i++)
        if (frames[i].is_freed ||
            (i == first && thread->fault.has_address && is_of_unknown_origin(&frames[i])))
            code = &frames[i];
    if (!code || !graph->heap->execution.has_class_library)
        return (struct lost_callback){0};
    const struct frame *caller = code, *end = frames + thread->frames.count;
    while (caller < end && caller->kind != FRAME_MANAGED)
        caller++;
    if (caller < end && caller->method.wrapper != WRAPPER_NATIVE_CALL)
        return (struct lost_callback){0};
    struct lost_callback lost = {true, code->is_freed,
                                 .entry = caller < end ? caller->method.full_name : NULL};
    if (code > frames && code[-1].kind == FRAME_MANAGED && !code[-1].method.wrapper)
        lost.method = code[-1].name;
    else
        list_candidates(graph, values, &lost);
    return lost;
}

// A P/Invoke itself calls only constructors and custom marshallers.
static bool is_called_by_marshaller(const char *name)
{
    return is_library_name(name) || text_matches("*ctor", name) || strstr(name, ".Marshal") ||
           strstr(name, ".CleanUp") || strstr(name, ".GetInstance");
}

static bool has_entry_point(const struct heap_thread *thread, const char *method)
{
    static const char LABEL[] = "(wrapper native-to-managed) ";
    VECTOR_EACH(frame, &thread->frames)
        if (text_starts_with(frame->name, LABEL) &&
            strcmp(frame->name + strlen(LABEL), method) == 0)
            return true;
    return false;
}

// The freed entry point calls the method on null. A living one would be in the trace, between the
// method and the P/Invoke, or else, where it has caught and rethrown, still on the stack.
struct lost_callback lost_callback_in_trace(struct values *values, struct value exception,
                                            const struct heap_thread *thread)
{
    struct lost_callback lost = {0};
    if (!value_is_a(values, exception, "System.NullReferenceException"))
        return lost;
    method_list frames = exception_trace(values, exception);
    for (size_t i = 1; i < frames.count && !lost.is_found; i++) {
        const char *callee = frames.items[i - 1].name, *caller = frames.items[i].name;
        const char *entry =
            wrapper_kind_of(caller) == WRAPPER_NATIVE_CALL ? strstr(caller, ") ") + 2 : NULL;
        if (entry && !is_library_name(entry) && !is_called_by_marshaller(callee) &&
            !text_matches("0x*", callee) && !has_entry_point(thread, callee))
            lost = (struct lost_callback){true, true, entry, .method = callee};
    }
    vector_free(&frames);
    return lost;
}

const struct frame *call_being_cleaned_up(const struct heap_thread *thread)
{
    size_t i = thread->fault.frame;
    while (i < thread->frames.count && thread->frames.items[i].kind != FRAME_MANAGED)
        i++;
    if (i + 1 >= thread->frames.count)
        return NULL;
    const struct frame *frame = &thread->frames.items[i];
    return text_matches("*__icall_wrapper_*free*", frame->name) &&
                   frame[1].method.wrapper == WRAPPER_NATIVE_CALL
               ? frame + 1
               : NULL;
}

// The rest of that frame may hold strings from earlier calls. After the message come an exception
// or null, and then null.
static void read_arguments(const struct graph *graph, struct values *values,
                           const struct frame *wrapper, struct fail_fast *found)
{
    struct value words[ARGUMENT_AREA / sizeof(address_t)] = {0};
    struct range area = {wrapper->stack.end - ARGUMENT_AREA, wrapper->stack.end};
    VECTOR_EACH(root, &graph->root_table.placed)
        if (root->kind == ROOT_STACK && range_contains(area, root->slot) &&
            root->value == root->object.address)
            words[(root->slot - area.start) / sizeof(address_t)] =
                value_of_object(values, &root->object);
    for (size_t i = 0; i < 2; i++) {
        bool has_exception = words[i + 1].form == FORM_OBJECT &&
                             type_is_exception(graph->heap, words[i + 1].object.type);
        if (value_has_shape(words[i], SHAPE_STRING) && words[i + 2].form != FORM_OBJECT &&
            (has_exception || words[i + 1].form != FORM_OBJECT)) {
            found->message = words[i];
            found->exception = words[i + 1];
            return;
        }
    }
}

struct fail_fast fail_fast_find(const struct graph *graph, struct values *values,
                                const struct heap_thread *thread)
{
    struct fail_fast found = {0};
    VECTOR_EACH(frame, &thread->frames) {
        if (frame->kind != FRAME_MANAGED ||
            strcmp(frame->method.full_name, "System.Environment.FailFast") != 0)
            continue;
        found.was_called = true;
        if (frame->method.wrapper == WRAPPER_NATIVE_CALL)
            read_arguments(graph, values, frame, &found);
    }
    return found;
}
