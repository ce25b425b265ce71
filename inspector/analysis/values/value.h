// Reading the program's data: fields by name, elements, strings and base classes.
//
// Nothing here fails. A step that leads nowhere gives a value of another form, and every later step
// passes that on, so a chain of them needs one check, at its end.
//
// A process can be read only while it waits. Either read in the plan's `prepare`, or ask for
// EXTENT_WHOLE; after the resume, whatever was not loaded by then is FORM_UNREAD.
#ifndef INSPECTOR_ANALYSIS_VALUES_VALUE_H
#define INSPECTOR_ANALYSIS_VALUES_VALUE_H

#include "inspector/analysis/walk/walk.h"
#include "support/text.h"

enum {
    STRING_PREVIEW = 80 // characters; that many are loaded with any string's header
};

enum value_form {
    FORM_ABSENT,   // there is no such field or element
    FORM_UNREAD,   // its bytes cannot be had
    FORM_DANGLING, // a reference to where no object starts, as a dead object may hold
    FORM_NULL,
    FORM_OBJECT,
    FORM_INLINE, // a number or a struct, inside an object or among statics
};

struct value {
    enum value_form form;
    const struct value_type *type; // as declared; NULL for an object that was found by its address
    const uint8_t *bytes;          // of FORM_INLINE
    struct object object;          // of FORM_OBJECT; of a reference that led nowhere, the address
    // Set for a tagged value in FORM_INLINE, whose `type` is then its tag's.
    struct {
        const struct value_type *declared;
        uint64_t bits;           // the number or the address, without the tag
        const char *static_name; // if it points at a static object that has one
    } tagged;
};

// The bits of a number in FORM_INLINE.
static inline uint64_t value_bits(struct value value)
{
    return value.tagged.declared ? value.tagged.bits : load_unsigned(value.bytes, value.type->size);
}

// One for each thread that reads, and only one thread may meet a type that is not yet described.
struct values {
    struct heap *heap;
    struct heap_bytes *heap_bytes;
    struct walk *walk;
    // Reads a young object alone, unless the nursery has been copied. That shortens a pause, but
    // the object cannot be read again after it.
    bool spares_nursery;
    // If set, reading gives up at this values_clock, and all else is FORM_UNREAD.
    double deadline;
    uint64_t most_steps; // the same, if set, after so many calls of values_step
    bool has_given_up;   // for one of those, or because the user cancelled
    uint64_t steps;
    bool has_missed_roots; // it was asked for something that needs PART_ROOTS, which the heap lacks
    // Why what was read is partial, beyond the heap's own gaps; empty if it is whole.
    string_list gaps;

    uint64_t last_count; // the bytes of an expression's `.Count`, until the next one
    struct arena young_copies;
    struct map handle_targets; // by id, made on first use
    struct map known_classes;  // how to show each type that was met
    struct map labels;         // by a type's fields
    struct arena label_texts;
};

struct values *values_create(struct heap_bytes *heap_bytes);
void values_destroy(struct values *values);
// Repeats are dropped, and only the first few gaps are kept.
void values_add_gap(struct values *values, const char *format, ...) PRINTF_LIKE(2);

// The processor time of the calling thread, in milliseconds, so that a busy machine does not count.
double values_clock(void);
// For each round of a loop whose length the target decides. False once reading has given up.
bool values_step(struct values *values);

// The object that starts at `address`; null for 0.
struct value value_at(struct values *values, address_t address);
struct value value_of_object(struct values *values, const struct object *object);
// The target of a GC handle, by the number that the program holds. Needs PART_ROOTS.
struct value value_of_handle(struct values *values, uint64_t id);

// A field of an object or a struct; a reference is followed. `names` may list alternatives, as
// "_size|m_size", and go on through further fields, as "_tables|m_tables._buckets|m_buckets". If a
// subclass repeats a name, the base class's field is the one meant.
struct value value_field(struct values *values, struct value owner, const char *names);
// The same, but the last reference is left for value_follow.
struct value value_named_slot(struct values *values, struct value owner, const char *names);
// The field that the first step of `names` means, or NULL.
const struct field *value_find_field(struct value owner, const char *names);
// The same as the program's source means it: a subclass's field hides its base's, and a property's
// backing field answers to the property's name. It passes over the nearest `skipped` of that name.
struct value value_member(struct values *values, struct value owner, const char *name,
                          uint64_t skipped);
// An element of an array, counted through all its dimensions; a reference is followed.
struct value value_element(struct values *values, struct value array, uint64_t index);

// The fields of an object or a struct, by offset, inherited ones too.
const struct field *value_fields(struct value value, uint32_t *count);
// For each of those, the steps by which an expression names it, no two the same: its name in the
// source, or if a subclass hides it "base.name", then "base@2.name" and so on.
const char *const *value_field_labels(struct values *values, struct value value);
// A field's name in the program's source. Returns its length.
size_t field_source_name(const struct field *field, const char **start);
// These two leave a reference as it is, in FORM_INLINE, for value_follow.
struct value value_field_slot(struct values *values, struct value owner, const struct field *field);
struct value value_element_slot(struct values *values, struct value array, uint64_t index);
struct value value_follow(struct values *values, struct value slot);

// A boxed number or enum as the number; anything else as it is.
struct value value_unbox(struct values *values, struct value value);
// An integer, enum, boolean, character or pointer, boxed or not. False for anything else.
bool value_integer(struct values *values, struct value value, int64_t *number);
int64_t value_integer_or(struct values *values, struct value value, int64_t fallback);
// The integer in the field that value_field finds, or `fallback`.
int64_t value_field_integer(struct values *values, struct value owner, const char *names,
                            int64_t fallback);
bool value_float(struct values *values, struct value value, double *number);

// Where a reference points, followed or not; otherwise 0.
address_t value_address(const struct values *values, struct value value);
// An object's own class, or else the declared type; NULL if it has neither.
const char *value_class_name(struct value value);

static inline bool value_has_shape(struct value value, enum type_shape shape)
{
    return value.form == FORM_OBJECT && value.object.type->layout.shape == shape;
}

static inline bool value_is_byte_array(struct value value)
{
    const struct value_type *element =
        value_has_shape(value, SHAPE_ARRAY) ? value.object.type->element : NULL;
    return element && value.object.type->layout.element_size == 1 && !element->enumerator_count &&
           (element->kind == VALUE_UNSIGNED || element->kind == VALUE_SIGNED);
}

// Of an array or a string; otherwise 0.
static inline uint64_t value_length(struct value value)
{
    return value.form == FORM_OBJECT ? object_length(&value.object) : 0;
}

struct dimension {
    uint32_t length;
    int32_t lower_bound;
};

// Of an array that keeps its bounds, as those with several dimensions do. False past the last.
bool value_dimension(struct values *values, struct value array, uint32_t index,
                     struct dimension *dimension);
// Loads an object's fields, its bounds and its first `element_count` elements in few reads.
bool value_load(struct values *values, struct value object, uint64_t element_count);
// The bytes of `count` elements of an array or a string; NULL if they cannot be had.
const uint8_t *value_element_bytes(struct values *values, struct value array, uint64_t first,
                                   uint64_t count);
// Appends up to `most` characters of a string as valid UTF-8, with nothing escaped. False if it has
// more, or is no string.
bool value_append_string(struct values *values, struct value string, uint64_t most,
                         text_buffer *text);

// Whether the type or one of its base classes has a name that `pattern` matches
// (see text_matches): "System.Exception", "System.Collections.Generic.List<*>".
bool type_is_a(struct heap *heap, struct heap_type *type, const char *pattern);
bool value_is_a(struct values *values, struct value value, const char *pattern);

// These two need PART_STATICS.
// A class's statics as one struct.
struct value value_of_statics(struct values *values, struct class_statics *statics);

// The name of the runtime's own structure that a pointer field holds; NULL if it is unknown.
const char *value_native_name(struct values *values, struct value pointer, enum native_kind kind);

#endif
