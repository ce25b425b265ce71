#include "inspector/analysis/dotnet/unity.h"

#include "inspector/analysis/values/value.h"

#define ENGINE_POINTER "m_CachedPtr"

bool name_is_engines(const char *name)
{
    return text_matches("UnityEngine.*", name) || text_matches("Unity.*", name);
}

bool assembly_is_game(const char *name)
{
    return strcmp(name, "Assembly-CSharp") == 0;
}

bool heap_has_engine(struct heap *heap)
{
    bool refers_to_it = false;
    heap_list_program_assemblies(heap);
    VECTOR_EACH(assembly, &heap->program_assemblies) {
        if (assembly_is_game(assembly->name))
            return true;
        for (uint32_t i = 0; i < assembly->reference_count; i++)
            refers_to_it |= text_matches("UnityEngine*", assembly->references[i]);
    }
    for (size_t i = 0; refers_to_it && i < heap->types.count; i++)
        if (type_engine_pointer(heap, heap->types.items[i]))
            return true;
    return false;
}

uint32_t type_engine_pointer(struct heap *heap, struct heap_type *type)
{
    if (type->layout.shape != SHAPE_PLAIN || !type_is_a(heap, type, "UnityEngine.Object"))
        return 0;
    heap_describe_type(heap, type);
    // Fields go by offset, so the base class's comes before one that hides it.
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++)
        if (strcmp(field->name, ENGINE_POINTER) == 0 && field->type->size == sizeof(uint64_t) &&
            field->offset + sizeof(uint64_t) <= type->layout.base_size)
            return field->offset;
    return 0;
}

bool field_is_engines(const char *class_name, const char *field)
{
    return strcmp(field, ENGINE_POINTER) == 0 || name_is_engines(class_name);
}
