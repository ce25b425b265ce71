#include "inspector/decoder/mono/metadata/shapes.h"

#include "inspector/decoder/mono/metadata/classes.h"

struct type_layout mono_array_shape(struct mono *mono, enum type_shape shape, uint32_t element_size)
{
    const struct object_layout *layout = &mono->layout.object;
    return (struct type_layout){
        .shape = shape,
        .base_size = layout->array_data.offset,
        .element_size = element_size,
        .length_offset = layout->array_length.offset,
        .elements_offset = layout->array_data.offset,
    };
}

static struct type_layout string_shape(const struct object_layout *layout)
{
    return (struct type_layout){
        .shape = SHAPE_STRING,
        .base_size = layout->string_chars.offset + sizeof(uint16_t), // with its terminator
        .element_size = sizeof(uint16_t),
        .length_offset = layout->string_length.offset,
        .elements_offset = layout->string_chars.offset,
    };
}

bool mono_read_shape(struct mono *mono, address_t klass, struct type_layout *layout)
{
    const struct metadata_layout *metadata = &mono->layout.metadata;
    enum element_type element = mono_read_type(mono, mono_type_of_class(mono, klass)).element;
    if (element == ELEMENT_STRING) {
        *layout = string_shape(&mono->layout.object);
        return true;
    }
    if (element != ELEMENT_VECTOR && element != ELEMENT_ARRAY) {
        int32_t size = (int32_t)peek(mono, klass, metadata->klass.instance_size);
        *layout = (struct type_layout){.base_size = size};
        return size >= (int32_t)mono->layout.object.header_size;
    }
    int32_t element_size = (int32_t)peek(mono, klass, metadata->klass.element_size);
    *layout = mono_array_shape(mono, SHAPE_ARRAY, element_size);
    layout->rank = peek(mono, klass, metadata->klass.rank);
    if (element == ELEMENT_ARRAY)
        layout->bounds_offset = mono->layout.object.array_bounds.offset;
    // A struct with no fields may have no size, and then neither have its array's elements.
    return element_size >= 0 && layout->rank <= MAX_ARRAY_RANK;
}

struct offset_list mono_keep_offsets(struct heap *heap, const offset_vector *offsets)
{
    if (!offsets->count)
        return (struct offset_list){0};
    return (struct offset_list){
        arena_copy(&heap->arena, offsets->items, offsets->count, sizeof *offsets->items),
        offsets->count};
}
