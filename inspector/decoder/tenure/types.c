// Class descriptors. They never change, so they may be read after the target has resumed.
#include "inspector/decoder/tenure/internal.h"
#include "support/sort.h"

static bool read_offsets(struct tenure_decoder *self, struct heap *heap, address_t descriptor,
                         struct list_layout list, struct offset_list *offsets)
{
    uint64_t count = member_at(self, descriptor, list.count);
    if (!count)
        return true;
    if (count > MAX_FIELDS)
        return false;
    uint32_t *items = arena_new(&heap->arena, count, sizeof *items);
    *offsets = (struct offset_list){items, count};
    return reader_bytes(self->base.reader, member_at(self, descriptor, list.items), items,
                        count * sizeof *items);
}

static enum type_shape shape_of(struct tenure_decoder *self, address_t descriptor)
{
    const struct tenure_layout *layout = &self->layout;
    if (descriptor == self->filler)
        return SHAPE_FILLER;
    if (!member_at(self, descriptor, layout->descriptor.element_size))
        return SHAPE_PLAIN;
    return member_is(self, descriptor, layout->descriptor.element_type, layout->utf8_code)
               ? SHAPE_STRING
               : SHAPE_ARRAY;
}

bool tenure_read_layout(struct decoder *decoder, struct heap *heap, address_t key,
                        struct type_layout *layout)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    const struct tenure_layout *known = &self->layout;
    uint64_t faults = decoder->reader->faults;
    // A descriptor holds the header of its objects, which is its own address.
    if (!key || member_at(self, key, known->descriptor.header) != key)
        return false;
    *layout = (struct type_layout){
        .shape = shape_of(self, key),
        .base_size = member_at(self, key, known->descriptor.base_size),
        .element_size = member_at(self, key, known->descriptor.element_size),
    };
    if (layout->element_size) {
        layout->length_offset = heap_value(self, known->constants.length_offset);
        layout->elements_offset = layout->base_size;
    }
    return read_offsets(self, heap, key, known->descriptor.references, &layout->references) &&
           read_offsets(self, heap, key, known->descriptor.element_references,
                        &layout->element_references) &&
           tenure_read_specials(self, heap, key, layout) && decoder->reader->faults == faults;
}

const char *tenure_read_name(struct decoder *decoder, struct heap *heap, address_t key)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    const char *name =
        decoder_read_name(decoder, heap, member_at(self, key, self->layout.descriptor.name));
    if (name)
        return name;
    heap_add_gap(heap, "the name of the class at " ADDRESS_FORMAT " is unreadable or too long",
                 key);
    return arena_format(&heap->arena, "<class " ADDRESS_FORMAT ">", key);
}

const struct value_type *tenure_value_type(struct tenure_decoder *self, struct heap *heap,
                                           int64_t code)
{
    for (size_t i = 0; i < COUNT_OF(self->layout.value_types); i++) {
        if (self->layout.value_types[i].code != code)
            continue;
        struct value_type type = self->layout.value_types[i].type;
        if (type.kind == VALUE_REFERENCE)
            type.size = heap->objects.reference_size;
        return arena_copy(&heap->arena, &type, 1, sizeof type);
    }
    return tenure_special_type(self, heap, code);
}

COMPARATOR(compare_offsets, struct field, ASCENDING(offset) || BY_TEXT(name))

// Fills in the fields of `owner`, which must lie within its size.
static void read_field_list(struct tenure_decoder *self, struct heap *heap, address_t descriptor,
                            struct list_layout list, struct value_type *owner)
{
    const struct tenure_layout *layout = &self->layout;
    uint64_t count = member_at(self, descriptor, list.count);
    address_t row = member_at(self, descriptor, list.items);
    VECTOR(struct field) fields = {0};
    for (; fields.count < min_u64(count, MAX_FIELDS); row += layout->field.size) {
        struct field field = {
            .name = decoder_read_name(&self->base, heap, member_at(self, row, layout->field.name)),
            .offset = member_at(self, row, layout->field.offset),
            .type =
                tenure_value_type(self, heap, (int64_t)member_at(self, row, layout->field.type)),
        };
        if (!field.name || !field.type || (uint64_t)field.offset + field.type->size > owner->size)
            break;
        vector_push(&fields, field);
    }
    if (fields.count < count)
        heap_add_gap(heap, "some fields of %s cannot be read",
                     tenure_read_name(&self->base, heap, descriptor));
    vector_sort(&fields, compare_offsets);
    owner->field_count = fields.count;
    if (fields.count)
        owner->fields = arena_copy(&heap->arena, fields.items, fields.count, sizeof *fields.items);
    vector_free(&fields);
}

static const struct value_type *element_type(struct tenure_decoder *self, struct heap *heap,
                                             const struct heap_type *type)
{
    const struct tenure_layout *layout = &self->layout;
    int64_t code = (int64_t)member_at(self, type->key, layout->descriptor.element_type);
    const struct value_type *scalar = tenure_value_type(self, heap, code);
    if (scalar && scalar->size == type->layout.element_size)
        return scalar;
    struct value_type element = {
        .kind = VALUE_OPAQUE, .name = "bytes", .size = type->layout.element_size};
    if (code == layout->struct_code)
        read_field_list(self, heap, type->key, layout->descriptor.element_fields, &element);
    if (element.field_count) {
        element.kind = VALUE_STRUCT;
        element.name = "struct";
    }
    return arena_copy(&heap->arena, &element, 1, sizeof element);
}

void tenure_read_fields(struct decoder *decoder, struct heap *heap, struct heap_type *type)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    struct value_type object = {.size = type->layout.base_size};
    read_field_list(self, heap, type->key, self->layout.descriptor.fields, &object);
    type->fields = object.fields;
    type->field_count = object.field_count;
    if (type->layout.element_size)
        type->element = element_type(self, heap, type);
}
