#include "inspector/decoder/mono/metadata/classes.h"

struct mono_type mono_read_type(struct mono *mono, address_t type)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    return (struct mono_type){(enum element_type)peek(mono, type, layout->type.type),
                              peek(mono, type, layout->type.data)};
}

address_t mono_type_of_class(struct mono *mono, address_t klass)
{
    return klass + mono->layout.metadata.klass.byval_arg.offset;
}

const struct value_type *mono_builtin_type(enum element_type element)
{
#define BUILTIN(value_kind, class_name, bytes)                                                     \
    {                                                                                              \
        .kind = (value_kind), .name = "System." class_name, .size = (bytes)                        \
    }
    static const struct value_type types[] = {
        [0x01] = BUILTIN(VALUE_OPAQUE, "Void", 0),
        [0x02] = BUILTIN(VALUE_BOOLEAN, "Boolean", 1),
        [0x03] = BUILTIN(VALUE_CHARACTER, "Char", 2),
        [0x04] = BUILTIN(VALUE_SIGNED, "SByte", 1),
        [0x05] = BUILTIN(VALUE_UNSIGNED, "Byte", 1),
        [0x06] = BUILTIN(VALUE_SIGNED, "Int16", 2),
        [0x07] = BUILTIN(VALUE_UNSIGNED, "UInt16", 2),
        [0x08] = BUILTIN(VALUE_SIGNED, "Int32", 4),
        [0x09] = BUILTIN(VALUE_UNSIGNED, "UInt32", 4),
        [0x0a] = BUILTIN(VALUE_SIGNED, "Int64", 8),
        [0x0b] = BUILTIN(VALUE_UNSIGNED, "UInt64", 8),
        [0x0c] = BUILTIN(VALUE_FLOAT, "Single", 4),
        [0x0d] = BUILTIN(VALUE_FLOAT, "Double", 8),
        [0x0e] = BUILTIN(VALUE_REFERENCE, "String", 8),
        [0x16] = BUILTIN(VALUE_OPAQUE, "TypedReference", 0),
        [0x18] = BUILTIN(VALUE_POINTER, "IntPtr", 8),
        [0x19] = BUILTIN(VALUE_POINTER, "UIntPtr", 8),
        [0x1b] = BUILTIN(VALUE_POINTER, "MonoFNPtrFakeClass", 8),
        [0x1c] = BUILTIN(VALUE_REFERENCE, "Object", 8),
    };
#undef BUILTIN
    return element < COUNT_OF(types) && types[element].name ? &types[element] : NULL;
}

bool mono_is_class(struct mono *mono, address_t klass)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    if (!klass || klass % WORD_SIZE)
        return false;
    struct mono_type type = mono_read_type(mono, mono_type_of_class(mono, klass));
    address_t element_class = peek(mono, klass, layout->klass.element_class);
    if (!type.data || !element_class)
        return false;
    switch (type.element) {
    case ELEMENT_GENERIC_INSTANCE:
        return peek(mono, type.data, layout->generic.cached_class) == klass;
    case ELEMENT_VECTOR:
        return type.data == element_class;
    case ELEMENT_ARRAY:
        return peek(mono, type.data, layout->type.array_element) == element_class;
    default:
        return type.data == klass;
    }
}

address_t mono_class_definition(struct mono *mono, address_t klass)
{
    struct mono_type type = mono_read_type(mono, mono_type_of_class(mono, klass));
    if (type.element != ELEMENT_GENERIC_INSTANCE)
        return klass;
    return peek(mono, type.data, mono->layout.metadata.generic.container_class);
}

void mono_list_lineage(struct mono *mono, address_t klass, address_list *lineage)
{
    struct map seen = {0};
    for (; klass && seen.count < MAX_CLASS_DEPTH && map_add(&seen, klass);
         klass = peek(mono, klass, mono->layout.metadata.klass.parent))
        vector_push(lineage, klass);
    map_free(&seen);
}
