#include "inspector/analysis/blame/class_roles.h"

#include "inspector/analysis/values/value.h"

bool type_is_callback(struct heap *heap, struct heap_type *type)
{
    return type->layout.shape == SHAPE_PLAIN && (text_matches("System.Threading.*", type->name) ||
                                                 type_is_a(heap, type, "System.Delegate"));
}

bool type_is_collection(const struct heap_type *type)
{
    return type->layout.shape == SHAPE_ARRAY || text_matches("System.Collections.*", type->name) ||
           strcmp(type->name, "System.Text.StringBuilder") == 0 ||
           strcmp(type->name, "System.IO.MemoryStream") == 0;
}

bool type_is_plumbing(struct heap *heap, struct heap_type *type)
{
    return type_is_collection(type) || type_is_callback(heap, type) ||
           text_matches("System.Runtime.CompilerServices.*", type->name);
}

bool name_is_frameworks(const char *name)
{
    return text_matches("System.*", name) || text_matches("Mono.*", name);
}

bool type_is_users(struct heap *heap, struct heap_type *type)
{
    if (heap->lacks_class_details)
        return !name_is_frameworks(type->name);
    heap_describe_ancestry(heap, type);
    return !type->assembly.is_framework;
}

bool type_is_generated(const struct heap_type *type)
{
    const char *bracket = strchr(type->name, '<');
    return bracket && (bracket == type->name || bracket[-1] == '.');
}
