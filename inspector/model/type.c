// The table of types, filled from the decoder as objects are met.
#include "inspector/model/decoder.h"

#include "support/text.h"

#include <assert.h>

// The index of a type that is known from before the pause, until an object of it is met.
#define NOT_MET UINT32_MAX

static bool offsets_fit(struct offset_list offsets, uint32_t reference_size, uint32_t size)
{
    uint64_t free_from = 0;
    for (uint32_t i = 0; i < offsets.count; i++) {
        if (offsets.items[i] < free_from)
            return false;
        free_from = (uint64_t)offsets.items[i] + reference_size;
    }
    return free_from <= size;
}

static bool specials_fit(struct special_list slots, uint32_t reference_size, uint32_t size)
{
    for (uint32_t i = 0; i < slots.count; i++) {
        enum special_kind kind = slots.items[i].kind;
        uint64_t words = kind == SPECIAL_EPHEMERON ? 2 : 1;
        uint64_t width = kind == SPECIAL_WEAK_REFERENCE ? reference_size : words * sizeof(uint64_t);
        if (slots.items[i].offset + width > size)
            return false;
    }
    return slots.count <= size;
}

// What lets the walker read an object of a checked size with no further bounds checks.
static bool layout_is_sound(const struct type_layout *layout, uint32_t reference_size)
{
    uint64_t header_size = min_u64(layout->base_size, MAX_HEADER_SIZE);
    if (layout->base_size < sizeof(uint64_t) ||
        !offsets_fit(layout->references, reference_size, layout->base_size) ||
        !offsets_fit(layout->element_references, reference_size, layout->element_size) ||
        !specials_fit(layout->specials, reference_size, layout->base_size) ||
        !specials_fit(layout->element_specials, reference_size, layout->element_size))
        return false;
    if (layout->shape == SHAPE_PLAIN)
        return !layout->element_size && !layout->bounds_offset && !layout->holds_ephemerons;
    if (layout->shape == SHAPE_STRING && layout->element_size != 1 && layout->element_size != 2)
        return false;
    if (layout->element_specials.count && !layout->elements_offset)
        return false;
    if (layout->holds_ephemerons && layout->element_size < 2 * reference_size)
        return false;
    return layout->shape <= SHAPE_FILLER && layout->elements_offset <= layout->base_size &&
           layout->element_size <= INT32_MAX && layout->rank <= UINT8_MAX &&
           layout->length_offset + sizeof(uint32_t) <= header_size &&
           layout->bounds_offset + sizeof(uint64_t) <= header_size;
}

static void name_type(struct heap *heap, struct heap_type *type)
{
    if (type->name)
        return;
    type->name = type->layout.shape == SHAPE_FILLER
                     ? "(filler)"
                     : heap->decoder->operations->read_name(heap->decoder, heap, type->key);
    type->class_index = name_set_add(&heap->classes, type->name);
}

static bool lists_an_ephemeron(struct special_list slots)
{
    for (uint32_t i = 0; i < slots.count; i++)
        if (slots.items[i].kind == SPECIAL_EPHEMERON)
            return true;
    return false;
}

static struct heap_type *learn_type(struct heap *heap, address_t key)
{
    struct type_layout layout = {0};
    if (!heap->decoder->operations->read_layout(heap->decoder, heap, key, &layout) ||
        !layout_is_sound(&layout, heap->objects.reference_size))
        return NULL;
    layout.has_more_slots =
        layout.element_references.count || layout.specials.count || layout.element_specials.count;
    layout.has_ephemerons = layout.holds_ephemerons || lists_an_ephemeron(layout.specials) ||
                            lists_an_ephemeron(layout.element_specials);
    struct heap_type *type = arena_new(&heap->arena, 1, sizeof *type);
    *type = (struct heap_type){.key = key, .index = NOT_MET, .layout = layout};
    return type;
}

static struct heap_type *enlist(struct heap *heap, struct heap_type *type)
{
    if (heap->types.count >= MAX_TYPES) {
        heap_add_gap(heap, "the heap has more than %d types; the rest were left out", MAX_TYPES);
        return NULL;
    }
    type->index = heap->types.count;
    vector_push(&heap->types, type);
    if (type->name)
        type->class_index = name_set_add(&heap->classes, type->name);
    else if (heap->names_types)
        name_type(heap, type);
    return type;
}

struct heap_type *heap_type_of(struct heap *heap, address_t key)
{
    struct heap_type *type = NULL;
    pthread_mutex_lock(&heap->type_lock);
    const uint64_t *known = map_find(&heap->type_by_key, key);
    if (known) {
        type = (struct heap_type *)(uintptr_t)*known;
    } else if (heap->type_by_key.count < heap->types.count + MAX_TYPES) {
        // Misses are kept too; past that many, the heap is junk and no key is tried any more.
        type = learn_type(heap, key);
        map_put_pointer(&heap->type_by_key, key, type);
    }
    if (type && type->index == NOT_MET)
        type = enlist(heap, type);
    pthread_mutex_unlock(&heap->type_lock);
    return type;
}

void heap_describe_type_safely(struct heap *heap, struct heap_type *type)
{
    pthread_mutex_lock(&heap->type_lock);
    heap_describe_type(heap, type);
    pthread_mutex_unlock(&heap->type_lock);
}

struct heap_type *heap_add_guest_type(struct heap *heap, struct heap_type *host, const char *name,
                                      size_t length)
{
    pthread_mutex_lock(&heap->type_lock);
    heap_describe_type(heap, host);
    const char **bases = arena_new(&heap->arena, host->base_count + 1, sizeof *bases);
    bases[0] = host->name;
    for (uint32_t i = 0; i < host->base_count; i++)
        bases[i + 1] = host->bases[i];
    struct heap_type *guest = arena_copy(&heap->arena, host, 1, sizeof *guest);
    guest->name = text_name(&heap->arena, name, length, 1);
    guest->is_guest = true;
    guest->bases = bases;
    guest->base_count++;
    guest = enlist(heap, guest);
    pthread_mutex_unlock(&heap->type_lock);
    return guest;
}

void heap_inherit_types(struct heap *heap, struct heap *earlier)
{
    assert(!heap->arena.chunks && !heap->type_by_key.count);
    heap->arena = earlier->arena;
    earlier->arena = (struct arena){0};
    vector_reserve(&heap->types, earlier->types.count);
    for (size_t i = 0; i < earlier->types.count; i++) {
        struct heap_type *type = earlier->types.items[i];
        if (type->is_guest)
            continue;
        // A placeholder for a name comes with a gap, and this heap would not have that gap.
        const char *name = earlier->gaps.count ? NULL : type->name;
        *type = (struct heap_type){
            .key = type->key, .index = NOT_MET, .layout = type->layout, .name = name};
        map_put_pointer(&heap->type_by_key, type->key, type);
    }
}

void heap_forget_inherited_types(struct heap *heap)
{
    assert(!heap->types.count);
    map_free(&heap->type_by_key);
}

void heap_name_types(struct heap *heap)
{
    for (size_t i = 0; i < heap->types.count && !heap->names_types; i++)
        name_type(heap, heap->types.items[i]);
    heap->names_types = true;
}

void heap_describe_ancestry(struct heap *heap, struct heap_type *type)
{
    name_type(heap, type);
    if (!type->has_ancestry && type->layout.shape != SHAPE_FILLER && heap->class_operations)
        heap->class_operations->read_ancestry(heap->decoder, heap, type);
    type->has_ancestry = true;
}

void heap_describe_type(struct heap *heap, struct heap_type *type)
{
    heap_describe_ancestry(heap, type);
    if (!type->has_fields && type->layout.shape != SHAPE_FILLER)
        heap->decoder->operations->read_fields(heap->decoder, heap, type);
    type->has_fields = true;
}
