#include "inspector/model/methods.h"

#include "inspector/model/heap.h"

// Code that was compiled ahead of time may be known only by a symbol, such as System_Foo_Bar.
bool is_library_name(const char *name)
{
    static const char *const PATTERNS[] = {"System.*",   "Microsoft.*",   "Mono.*",   "Interop.*",
                                           "Internal.*", "SR.*",          "System_*", "wrapper_*",
                                           "(wrapper*",  "UnityEngine.*", "Unity.*"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        if (text_matches(PATTERNS[i], name))
            return true;
    return false;
}

enum wrapper_kind wrapper_kind_of(const char *name)
{
    if (text_matches("(wrapper managed-to-native) *", name))
        return WRAPPER_NATIVE_CALL;
    if (text_matches("(wrapper synchronized) *", name))
        return WRAPPER_SYNCHRONIZED;
    if (text_matches("(wrapper alloc) *", name))
        return WRAPPER_ALLOCATOR;
    return text_matches("(wrapper*) *", name) || text_matches("wrapper_*", name) ? WRAPPER_OTHER
                                                                                 : WRAPPER_NONE;
}

static struct method method_from_name(struct arena *arena, const char *name)
{
    enum wrapper_kind wrapper = wrapper_kind_of(name);
    if (wrapper && name[0] == '(')
        name = strstr(name, ") ") + 2;
    // The last dot outside generic arguments, but for the one that starts ".ctor".
    const char *dot = NULL;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (*at == '.' && !depth && (!dot || at != dot + 1))
            dot = at;
    }
    return (struct method){
        .full_name = name,
        .class_name = dot ? arena_format(arena, "%.*s", (int)(dot - name), name) : "",
        .name = dot ? dot + 1 : name,
        .wrapper = wrapper,
        .is_framework = is_library_name(name),
    };
}

void heap_derive_methods(struct heap *heap)
{
    struct map methods = {0}; // by the address of the name, which frames share
    VECTOR_EACH(thread, &heap->threads) {
        VECTOR_EACH(frame, &thread->frames) {
            if (frame->method.name)
                continue;
            const struct method *known = map_get_pointer(&methods, (uintptr_t)frame->name);
            frame->method = known ? *known : method_from_name(&heap->arena, frame->name);
            if (frame->origin)
                frame->method.is_framework = frame->origin == ORIGIN_FRAMEWORK;
            map_put_pointer(&methods, (uintptr_t)frame->name, &frame->method);
        }
    }
    map_free(&methods);
}
