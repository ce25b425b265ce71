// The fields of classes, and the types of their values.
#ifndef INSPECTOR_DECODER_MONO_METADATA_FIELDS_H
#define INSPECTOR_DECODER_MONO_METADATA_FIELDS_H

#include "inspector/decoder/mono/runtime.h"

// As the decoder operations read_fields and read_static_fields.
void mono_read_fields(struct decoder *decoder, struct heap *heap, struct heap_type *type);
void mono_read_static_fields(struct decoder *decoder, struct heap *heap,
                             struct class_statics *statics);

// Appends the MonoClassField of each static that has storage in the class's block of statics.
void mono_list_static_fields(struct mono *mono, address_t klass, address_list *fields);

typedef VECTOR(uint32_t) offset_vector;

// Fills an empty list with the ascending offsets of the references that an object of the class
// declares, also within structs. Reads no name.
void mono_list_references(struct mono *mono, address_t klass, offset_vector *offsets);
// Whether a field declares a reference `offset` bytes into it.
bool mono_field_has_reference_at(struct mono *mono, address_t field, uint64_t offset);

// "Namespace.Class.field.inner" for the reference that lies `offset` bytes into a static field.
const char *mono_static_slot_name(struct mono *mono, struct heap *heap, address_t field,
                                  uint64_t offset);

#endif
