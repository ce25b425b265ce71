#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/sgen/internal.h"

enum {
    SMALL_SIZE_MASK = 0xfff8,
    RUN_FIRST_SHIFT = 16,
    RUN_COUNT_SHIFT = 24,
    RUN_MASK = 0xff,
    VECTOR_ELEMENT_SIZE_MASK = 0x3ff,
    VECTOR_SUBTYPE_SHIFT = 14,
    VECTOR_SUBTYPE_MASK = 3,
    VECTOR_BITMAP_SHIFT = 16,
    MAX_BITMAP_WORDS = 1 << 16, // describes 32 MiB
};

enum vector_subtype {
    VECTOR_POINTER_FREE,
    VECTOR_OF_REFERENCES,
    VECTOR_RUN_LENGTH,
    VECTOR_BITMAP,
};

void sgen_add_bitmap(offset_vector *offsets, uint64_t bitmap, uint32_t first_word)
{
    for (; bitmap; bitmap &= bitmap - 1)
        vector_push(offsets, (first_word + __builtin_ctzll(bitmap)) * WORD_SIZE);
}

bool sgen_add_long_bitmap(struct mono *mono, offset_vector *offsets, address_t words,
                          uint64_t count)
{
    if (count > MAX_BITMAP_WORDS)
        return false;
    uint64_t faults = fault_count(mono);
    for (uint32_t i = 0; i < count && fault_count(mono) == faults; i++)
        sgen_add_bitmap(offsets, peek_word(mono, words + i * WORD_SIZE), i * 64);
    return fault_count(mono) == faults;
}

bool sgen_add_complex_bitmap(struct mono *mono, offset_vector *offsets, uint64_t index)
{
    address_t entry =
        sgen_array_list_slot(mono, sgen_layout(mono)->descriptor.complex_table.address, index);
    // The count that comes first includes itself.
    return entry &&
           sgen_add_long_bitmap(mono, offsets, entry + WORD_SIZE, peek_word(mono, entry) - 1);
}

static void add_run(offset_vector *offsets, uint32_t first_word, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        vector_push(offsets, (first_word + i) * WORD_SIZE);
}

static void add_described_run(offset_vector *offsets, uint64_t descriptor)
{
    add_run(offsets, descriptor >> RUN_FIRST_SHIFT & RUN_MASK,
            descriptor >> RUN_COUNT_SHIFT & RUN_MASK);
}

static uint32_t vector_element_size(uint64_t descriptor)
{
    return descriptor >> DESCRIPTOR_KIND_BITS & VECTOR_ELEMENT_SIZE_MASK;
}

static bool decode_plain(struct mono *mono, uint64_t descriptor, uint32_t size,
                         offset_vector *offsets)
{
    const struct descriptor_layout *layout = &sgen_layout(mono)->descriptor;
    int64_t kind = descriptor & DESCRIPTOR_KIND_MASK;
    uint64_t payload = descriptor >> DESCRIPTOR_KIND_BITS;
    if (kind == layout->complex)
        return sgen_add_complex_bitmap(mono, offsets, payload);
    if (kind == layout->bitmap) {
        sgen_add_bitmap(offsets, payload, mono->layout.object.header_size / WORD_SIZE);
        return true;
    }
    if (kind == layout->run_length)
        add_described_run(offsets, descriptor);
    else if (kind != layout->small_pointer_free)
        return kind == layout->complex_pointer_free;
    return (descriptor & SMALL_SIZE_MASK) == align_up(size, OBJECT_ALIGNMENT);
}

static bool decode_array(struct mono *mono, uint64_t descriptor, uint32_t element_size,
                         offset_vector *offsets)
{
    const struct descriptor_layout *layout = &sgen_layout(mono)->descriptor;
    int64_t kind = descriptor & DESCRIPTOR_KIND_MASK;
    if (kind == layout->complex_array)
        return sgen_add_complex_bitmap(mono, offsets, descriptor >> DESCRIPTOR_KIND_BITS);
    if (kind != layout->vector)
        return kind == layout->complex_pointer_free;
    if (vector_element_size(descriptor) != element_size)
        return false;
    switch ((enum vector_subtype)(descriptor >> VECTOR_SUBTYPE_SHIFT & VECTOR_SUBTYPE_MASK)) {
    case VECTOR_POINTER_FREE:
        break;
    case VECTOR_OF_REFERENCES:
        add_run(offsets, 0, element_size / WORD_SIZE);
        break;
    case VECTOR_RUN_LENGTH:
        add_described_run(offsets, descriptor);
        break;
    case VECTOR_BITMAP:
        sgen_add_bitmap(offsets, descriptor >> VECTOR_BITMAP_SHIFT, 0);
        break;
    }
    return true;
}

// Ephemeron is the one struct whose references Mono leaves out of its descriptor.
static bool is_ephemeron(struct mono *mono, address_t element_class)
{
    const struct mono_layout *layout = &mono->layout;
    return peek(mono, element_class, layout->metadata.klass.valuetype) &&
           peek(mono, element_class, layout->metadata.klass.has_references) &&
           peek(mono, element_class, layout->metadata.klass.image) ==
               peek(mono, layout->object.defaults.address, layout->object.corlib);
}

static bool read_class_layout(struct mono *mono, struct heap *heap, address_t klass,
                              uint64_t descriptor, struct type_layout *layout)
{
    offset_vector offsets = {0};
    bool is_valid = mono_read_shape(mono, klass, layout);
    if (is_valid && layout->shape == SHAPE_ARRAY) {
        is_valid = decode_array(mono, descriptor, layout->element_size, &offsets);
        layout->element_references = mono_keep_offsets(heap, &offsets);
        layout->holds_ephemerons =
            !offsets.count && layout->element_size == 2 * WORD_SIZE &&
            is_ephemeron(mono, peek(mono, klass, mono->layout.metadata.klass.element_class));
    } else if (is_valid && layout->shape == SHAPE_PLAIN) {
        is_valid = decode_plain(mono, descriptor, layout->base_size, &offsets);
        layout->references = mono_keep_offsets(heap, &offsets);
    }
    vector_free(&offsets);
    return is_valid;
}

bool sgen_read_layout(struct mono *mono, struct heap *heap, address_t vtable,
                      struct type_layout *layout)
{
    const struct object_layout *objects = &mono->layout.object;
    const struct metadata_layout *metadata = &mono->layout.metadata;
    if (!vtable || vtable % WORD_SIZE)
        return false;
    uint64_t descriptor = peek(mono, vtable, objects->vtable.gc_descr);
    if (!(descriptor & DESCRIPTOR_KIND_MASK))
        return false;
    if (vtable == peek_variable(mono, sgen_layout(mono)->descriptor.filler_vtable)) {
        *layout = mono_array_shape(mono, SHAPE_FILLER, vector_element_size(descriptor));
        return true;
    }
    address_t klass = peek(mono, vtable, objects->vtable.klass);
    return peek(mono, klass, metadata->klass.gc_descr) == descriptor &&
           peek(mono, klass, metadata->klass.rank) == peek(mono, vtable, objects->vtable.rank) &&
           peek(mono, vtable, objects->vtable.domain) && mono_is_class(mono, klass) &&
           read_class_layout(mono, heap, klass, descriptor, layout);
}
