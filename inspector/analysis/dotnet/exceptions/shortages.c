#include "inspector/analysis/dotnet/exceptions/shortages.h"

#include "inspector/analysis/dotnet/exceptions/exceptions.h"
#include "inspector/analysis/dotnet/instances.h"

static const char OUT_OF_MEMORY[] = "System.OutOfMemoryException";

static const struct {
    const char *class_name, *message;
    enum shortage_kind kind;
} MESSAGES[] = {
    {"System.IO.IOException", "*Too many open files*", SHORT_OF_DESCRIPTORS},
    {"System.IO.IOException", "*number of inotify instances*", SHORT_OF_INOTIFY},
    {"System.IO.IOException", "*limit on the number of open file desc*", SHORT_OF_DESCRIPTORS},
    {"System.IO.IOException", "Error creating * pipe*", SHORT_OF_DESCRIPTORS},
    {"System.Net.Sockets.SocketException", "*Too many open files*", SHORT_OF_DESCRIPTORS},
    {"System.ComponentModel.Win32Exception", "*Too many open files*", SHORT_OF_DESCRIPTORS},
    {"System.ExecutionEngineException", "Couldn't create thread*", SHORT_OF_THREADS},
    {"System.SystemException", "Thread creation failed*", SHORT_OF_THREADS},
};

static bool may_tell(struct heap *heap, struct heap_type *type)
{
    (void)heap;
    for (size_t i = 0; i < COUNT_OF(MESSAGES); i++)
        if (strcmp(MESSAGES[i].class_name, type->name) == 0)
            return true;
    return strcmp(type->name, OUT_OF_MEMORY) == 0;
}

// The class library throws it for a StringBuilder that is too long, which is a true shortage, but
// System.Drawing does for a file that is no image.
static enum shortage_kind kind_of_memory(const method_list *frames, const char *message)
{
    const char *thrower = frames->count ? frames->items[0].name : NULL;
    if (thrower && text_matches("*InteropServices.Marshal.*Alloc*", thrower))
        return SHORT_OF_NATIVE_MEMORY;
    bool is_allocators = !thrower || strcmp(message, "Out of memory") == 0 ||
                         (is_library_name(thrower) && !text_matches("System.Drawing.*", thrower));
    return is_allocators ? SHORT_OF_MEMORY : SHORT_IN_NAME_ONLY;
}

static void describe(struct shortage *shortage, struct value exception, const method_list *frames)
{
    *shortage = (struct shortage){shortage->count, .class_name = exception.object.type->name};
    VECTOR_EACH(frame, frames) {
        if (!is_library_name(frame->name)) {
            shortage->method = frame->name;
            shortage->source = frame->source;
            return;
        }
        if (!wrapper_kind_of(frame->name))
            shortage->callee = frame->name;
        shortage->was_growing_a_buffer |= text_matches("*Capacity", frame->name) ||
                                          text_matches("*Resize", frame->name) ||
                                          text_matches("*.ExpandByABlock", frame->name);
    }
}

// SHORTAGE_KIND_COUNT if it is about something else.
static enum shortage_kind kind_by_message(const char *class_name, const char *message)
{
    for (size_t i = 0; i < COUNT_OF(MESSAGES); i++)
        if (strcmp(MESSAGES[i].class_name, class_name) == 0 &&
            text_matches(MESSAGES[i].message, message))
            return MESSAGES[i].kind;
    return SHORTAGE_KIND_COUNT;
}

struct shortages shortages_find(const struct graph *graph, struct values *values)
{
    struct shortages found = {0};
    text_buffer message = {0};
    instance_list nodes = instances_find(graph, may_tell);
    VECTOR_EACH(node, &nodes) {
        struct value exception = instance_value(graph, values, *node);
        bool is_of_memory = strcmp(exception.object.type->name, OUT_OF_MEMORY) == 0;
        exception_message(values, exception, &message);
        enum shortage_kind kind =
            kind_by_message(exception.object.type->name, text_string(&message));
        if ((!is_of_memory && kind == SHORTAGE_KIND_COUNT) ||
            !exception_was_thrown(values, exception))
            continue;
        method_list frames = exception_trace(values, exception);
        struct shortage *shortage =
            &found.of[is_of_memory ? kind_of_memory(&frames, text_string(&message)) : kind];
        shortage->count++;
        if (!shortage->method)
            describe(shortage, exception, &frames);
        vector_free(&frames);
    }
    vector_free(&nodes);
    vector_free(&message);
    return found;
}
