// What the first word of an object says about it, in terms common to all collectors.
#ifndef INSPECTOR_MODEL_TYPE_H
#define INSPECTOR_MODEL_TYPE_H

#include "inspector/model/classes.h"

enum value_kind {
    VALUE_OPAQUE, // shown as bytes
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_FLOAT,
    VALUE_BOOLEAN,
    VALUE_CHARACTER,
    VALUE_POINTER, // not traced
    VALUE_REFERENCE,
    VALUE_STRUCT,
    VALUE_TAGGED, // 64 bits, read by the heap's tag_format
    VALUE_TEXT,   // UTF-16 that is in no object, as that of a constant
};

struct field {
    const char *name;
    uint32_t offset; // from the start of the object, or of the embedded struct
    const struct value_type *type;
    uint32_t inherited; // how many classes up it is declared; 0 in the class itself, or if unknown
};

struct enumerator {
    const char *name;
    uint64_t value; // zero-extended from the type's size
};

// How a value that is none of the enumerators is spelled.
enum enum_style {
    ENUM_UNKNOWN, // by single bits, if they are all named
    ENUM_PLAIN,   // as a number
    ENUM_FLAGS,   // by the enumerators that make it up
};

// The type of a field or an array element. Structs never contain themselves.
struct value_type {
    const char *name;
    enum value_kind kind;
    uint32_t size;
    uint32_t field_count, enumerator_count;
    const struct field *fields;           // of a struct, by offset
    const struct enumerator *enumerators; // of an integer that is an enum
    enum enum_style enum_style;
};

enum type_shape {
    SHAPE_PLAIN,
    SHAPE_ARRAY,
    SHAPE_STRING, // UTF-8 or UTF-16, by element_size
    SHAPE_FILLER, // dead space in the nursery, sized like an array
};

// Ascending byte offsets.
struct offset_list {
    const uint32_t *items;
    uint32_t count;
};

// A slot that the collector looks at, but that is not simply a strong reference.
enum special_kind {
    SPECIAL_TAGGED,
    SPECIAL_WEAK_REFERENCE,
    SPECIAL_WEAK_TAGGED,
    SPECIAL_EPHEMERON, // a tagged key, then a tagged value that lives only while the key does
    // A word that is no reference, such as a number, but that keeps whatever it points into.
    SPECIAL_CONSERVATIVE,
};

struct special_slot {
    uint32_t offset;
    enum special_kind kind;
};

struct special_list {
    const struct special_slot *items;
    uint32_t count;
};

// An object's size is base_size + element_size * length, rounded up to 8; the length is the 32
// bits at length_offset. If `bounds_offset` is set and the word there is not null, the size is
// first rounded up to 4 and a tail of `rank` {u32 length, i32 lower bound} pairs is added.
struct type_layout {
    enum type_shape shape;
    uint32_t base_size;
    uint32_t element_size; // 0 for a plain object
    uint32_t length_offset, elements_offset;
    uint32_t bounds_offset, rank;
    struct offset_list references;         // from the object's start
    struct offset_list element_references; // from each element's start
    // Each element is a key, then a value that lives only while the key does. Neither is listed
    // in element_references.
    bool holds_ephemerons;
    // Set by heap_type_of. The first lets one test pass over the three lists that most types lack.
    bool has_more_slots, has_ephemerons; // the latter of either sort
    struct special_list specials, element_specials;
    // If set, field names joined by dots. They lead from each object to a string that names its
    // class in a guest language.
    const char *name_path;
    const char *element_name_path; // likewise, from each element to a string that names it
};

struct heap_type {
    address_t key;  // the first word of its objects, under object_format.type_mask
    uint32_t index; // in heap.types
    struct type_layout layout;

    const char *name;     // NULL until named; several types may share one
    uint32_t class_index; // in heap.classes, once named

    bool has_ancestry, has_fields;
    bool is_guest; // a copy of the type with this key, for the objects that a name_path names so

    uint32_t base_count;
    const char *const *bases; // their names, the nearest first
    struct assembly assembly; // of a generic class its definition's, of an array its elements'
    uint32_t domain;          // an app_domain's id

    uint32_t field_count;
    const struct field *fields; // inherited ones too, by offset
    const struct value_type *element;
};

#endif
