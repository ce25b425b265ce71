// How the collector scans the objects of a class.
#include "inspector/decoder/mono/boehm/internal.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/fields.h"
#include "inspector/decoder/mono/metadata/shapes.h"

// A class that has references and no descriptor is scanned word by word.
enum {
    DESCRIPTOR_TAG_MASK = 3,
    DESCRIPTOR_LENGTH = 0,
    DESCRIPTOR_BITMAP = 1,  // whose highest bit stands for the first word
    FIELD_IS_STATIC = 0x10, // ECMA-335, II.23.1.5
    BITMAP_WORDS = 62,
    MAX_SCANNED_SIZE = 1 << 22, // of one object or element
};

static bool is_scanned(uint64_t descriptor, uint32_t offset)
{
    if ((descriptor & DESCRIPTOR_TAG_MASK) == DESCRIPTOR_LENGTH)
        return !descriptor || offset < descriptor;
    return offset / WORD_SIZE < BITMAP_WORDS && descriptor << offset / WORD_SIZE >> 63;
}

// Sorts the words that `descriptor` scans into the references that the class declares, and the
// rest. `origin` is the offset in an object of the class that the results count from.
static bool sort_words(struct mono *mono, struct heap *heap, address_t klass, uint64_t descriptor,
                       uint32_t origin, struct offset_list *references,
                       struct special_list *specials)
{
    uint32_t size = peek(mono, klass, mono->layout.metadata.klass.instance_size);
    if (size > MAX_SCANNED_SIZE || (descriptor & DESCRIPTOR_TAG_MASK) > DESCRIPTOR_BITMAP)
        return false;
    offset_vector declared = {0}, kept = {0};
    VECTOR(struct special_slot) others = {0};
    mono_list_references(mono, klass, &declared);
    size_t next = 0;
    for (uint32_t at = mono->layout.object.header_size; at + WORD_SIZE <= size; at += WORD_SIZE) {
        while (next < declared.count && declared.items[next] < at)
            next++;
        if (!is_scanned(descriptor, at))
            continue;
        // Without its fields, a bitmap is still the class's own word.
        if (declared.count ? next < declared.count && declared.items[next] == at : descriptor != 0)
            vector_push(&kept, at - origin);
        else
            vector_push(&others, (struct special_slot){at - origin, SPECIAL_CONSERVATIVE});
    }
    *references = mono_keep_offsets(heap, &kept);
    if (others.count)
        *specials = (struct special_list){
            arena_copy(&heap->arena, others.items, others.count, sizeof *others.items),
            others.count};
    vector_free(&declared);
    vector_free(&kept);
    vector_free(&others);
    return true;
}

// Unity has a kind of block for these, but only for one dimension and the first app domain.
static bool scans_elements_by_descriptor(struct mono *mono, address_t vtable,
                                         const struct type_layout *layout)
{
    address_t domain = peek(mono, vtable, mono->layout.object.vtable.domain);
    return boehm_int(mono, boehm_layout(mono)->has_struct_arrays) && !layout->bounds_offset &&
           peek(mono, domain, mono->layout.metadata.domain.id) == 0;
}

static bool read_elements(struct mono *mono, struct heap *heap, address_t vtable, address_t klass,
                          struct type_layout *layout)
{
    static const uint32_t ONE_REFERENCE[] = {0};
    const struct metadata_layout *metadata = &mono->layout.metadata;
    address_t element = peek(mono, klass, metadata->klass.element_class);
    if (!peek(mono, element, metadata->klass.valuetype)) {
        layout->element_references = (struct offset_list){ONE_REFERENCE, 1};
        return true;
    }
    uint64_t descriptor = scans_elements_by_descriptor(mono, vtable, layout)
                              ? peek(mono, element, metadata->klass.gc_descr)
                              : 0;
    return sort_words(mono, heap, element, descriptor, mono->layout.object.header_size,
                      &layout->element_references, &layout->element_specials);
}

// Later releases of Unity say that Ephemeron has no references, so that its arrays are not scanned.
static bool hides_references(struct mono *mono, address_t array, const struct type_layout *layout)
{
    const struct metadata_layout *metadata = &mono->layout.metadata;
    address_t element = peek(mono, array, metadata->klass.element_class);
    address_t field =
        layout->element_size == 2 * WORD_SIZE ? peek(mono, element, metadata->klass.fields) : 0;
    address_t type = field ? peek(mono, field, metadata->field.type) : 0;
    return type && mono_read_type(mono, type).element == ELEMENT_OBJECT &&
           !(peek(mono, type, metadata->type.attrs) & FIELD_IS_STATIC);
}

// The heap also has the collector's records, and the dead of unloaded app domains, so a first word
// must prove to be a vtable.
static bool is_vtable(struct mono *mono, address_t vtable)
{
    const struct object_layout *objects = &mono->layout.object;
    const struct metadata_layout *metadata = &mono->layout.metadata;
    address_t klass = peek(mono, vtable, objects->vtable.klass);
    address_t domain = peek(mono, vtable, objects->vtable.domain);
    uint64_t descriptor = peek(mono, vtable, objects->vtable.gc_descr);
    uint64_t id = domain ? peek(mono, domain, metadata->domain.id) : 0;
    // Mono drops the descriptors of classes outside the first app domain.
    return domain && id < peek_variable(mono, metadata->domain.count) &&
           peek_word(mono, peek_variable(mono, metadata->domain.list) + id * WORD_SIZE) == domain &&
           mono_is_class(mono, klass) &&
           (!descriptor || descriptor == peek(mono, klass, metadata->klass.gc_descr)) &&
           peek(mono, klass, metadata->klass.rank) == peek(mono, vtable, objects->vtable.rank);
}

bool boehm_read_layout(struct mono *mono, struct heap *heap, address_t vtable,
                       struct type_layout *layout)
{
    const struct object_layout *objects = &mono->layout.object;
    uint64_t faults = fault_count(mono);
    if (!vtable || vtable % WORD_SIZE || !is_vtable(mono, vtable)) {
        mono->base.reader->faults = faults;
        return false;
    }
    address_t klass = peek(mono, vtable, objects->vtable.klass);
    if (!mono_read_shape(mono, klass, layout))
        return false;
    if (layout->shape == SHAPE_STRING ||
        !peek(mono, klass, mono->layout.metadata.klass.has_references)) {
        layout->holds_ephemerons =
            layout->shape == SHAPE_ARRAY && hides_references(mono, klass, layout);
        return true;
    }
    if (layout->shape == SHAPE_ARRAY)
        return read_elements(mono, heap, vtable, klass, layout);
    return sort_words(mono, heap, klass, peek(mono, vtable, objects->vtable.gc_descr), 0,
                      &layout->references, &layout->specials);
}
