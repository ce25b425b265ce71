// MonoClass and MonoType, beneath what differs between releases.
#ifndef INSPECTOR_DECODER_MONO_METADATA_CLASSES_H
#define INSPECTOR_DECODER_MONO_METADATA_CLASSES_H

#include "inspector/decoder/mono/runtime.h"

enum {
    MAX_CLASS_DEPTH = 4096 // of a lineage
};

// ECMA-335, II.23.1.16. Those not listed here are primitives.
enum element_type {
    ELEMENT_VOID = 0x01,
    ELEMENT_CHAR = 0x03,
    ELEMENT_STRING = 0x0e,
    ELEMENT_POINTER = 0x0f,
    ELEMENT_BY_REFERENCE = 0x10,
    ELEMENT_STRUCT = 0x11,
    ELEMENT_CLASS = 0x12,
    ELEMENT_CLASS_PARAMETER = 0x13,
    ELEMENT_ARRAY = 0x14,
    ELEMENT_GENERIC_INSTANCE = 0x15,
    ELEMENT_NATIVE_INTEGER = 0x18,
    ELEMENT_OBJECT = 0x1c,
    ELEMENT_VECTOR = 0x1d,
    ELEMENT_METHOD_PARAMETER = 0x1e,
};

enum {
    MAX_ARRAY_RANK = UINT8_MAX // the standard says 32, but Mono 4.8 makes whatever fits its field
};

// A MonoType.
struct mono_type {
    enum element_type element;
    address_t data;
};

struct mono_type mono_read_type(struct mono *mono, address_t type);
// The MonoType inside a class.
address_t mono_type_of_class(struct mono *mono, address_t klass);

// The name, kind and size of a type that its code alone describes; otherwise NULL.
const struct value_type *mono_builtin_type(enum element_type element);

// Whether `klass` and its own MonoType agree with each other. Reads no name.
bool mono_is_class(struct mono *mono, address_t klass);
// Of a generic instance, its definition; otherwise `klass` itself.
address_t mono_class_definition(struct mono *mono, address_t klass);
// Fills an empty list with `klass` and then its base classes, the nearest first.
void mono_list_lineage(struct mono *mono, address_t klass, address_list *lineage);

#endif
