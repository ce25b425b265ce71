#include "inspector/snapshot/validate.h"

static bool is_integer_size(uint32_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool size_suits_kind(const struct value_type *type, uint32_t reference_size)
{
    switch (type->kind) {
    case VALUE_OPAQUE:
    case VALUE_STRUCT:
    case VALUE_TEXT:
        return true;
    case VALUE_REFERENCE:
        return type->size == reference_size;
    case VALUE_TAGGED:
        return type->size == sizeof(uint64_t);
    case VALUE_FLOAT:
        return type->size == sizeof(float) || type->size == sizeof(double);
    case VALUE_CHARACTER:
        return type->size == 1 || type->size == 2;
    default:
        return is_integer_size(type->size);
    }
}

// Fills in the depth and the nested fields of `owner`, whose fields' types are already checked.
static bool fields_are_sound(struct saved_value_type *owner)
{
    const struct value_type *type = &owner->type;
    if (type->field_count > MAX_FIELDS)
        return false;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const struct field *field = &type->fields[i];
        const struct saved_value_type *inner = (const struct saved_value_type *)field->type;
        if (!inner || (uint64_t)field->offset + inner->type.size > type->size ||
            (i && field->offset < field[-1].offset))
            return false;
        owner->depth = max_u64(owner->depth, inner->depth + 1);
        owner->nested_fields += inner->nested_fields + 1;
    }
    // Overlapping fields of one struct type double the work of showing a value at each level.
    return owner->nested_fields <= MAX_FIELDS + (uint64_t)MAX_NAME_NESTING * type->size;
}

// Each of these returns false if it had to drop something.

static bool validate_value_type(struct saved_value_type *value, uint32_t reference_size)
{
    struct value_type *type = &value->type;
    if (size_suits_kind(type, reference_size) &&
        (type->kind == VALUE_STRUCT || !type->field_count) &&
        type->enumerator_count <= MAX_FIELDS && fields_are_sound(value) &&
        value->depth <= MAX_NAME_NESTING)
        return true;
    *value = (struct saved_value_type){
        .type = {.kind = VALUE_OPAQUE, .name = type->name, .size = type->size}};
    return false;
}

static bool validate_type(struct heap_type *type)
{
    struct saved_value_type object = {.type = {.size = type->layout.base_size,
                                               .field_count = type->field_count,
                                               .fields = type->fields}};
    if (fields_are_sound(&object) &&
        (!type->element || type->element->size <= type->layout.element_size))
        return true;
    *type = (struct heap_type){.key = type->key, .layout = type->layout, .name = type->name};
    return false;
}

bool validate_types(struct saved_heap *saved, struct error *error)
{
    if (saved->types.count > MAX_TYPES)
        return snapshot_fail(error, "it has more than %d types", MAX_TYPES);
    bool is_whole = true;
    VECTOR_EACH(value, &saved->value_types)
        is_whole &= validate_value_type(*value, saved->objects.reference_size);
    VECTOR_EACH(type, &saved->types)
        is_whole &= validate_type(type);
    if (!is_whole)
        vector_push(&saved->gaps, "some fields in the snapshot make no sense and were left out");
    return true;
}

static bool threads_are_sound(const struct heap *heap)
{
    VECTOR_EACH(thread, &heap->threads)
        if (thread->frames.count > MAX_FRAMES ||
            (thread > heap->threads.items && thread->tid < thread[-1].tid))
            return false;
    return heap->threads.count <= MAX_THREADS;
}

static bool roots_are_sound(const struct heap *heap)
{
    VECTOR_EACH(root, &heap->roots)
        if (root->thread != NO_THREAD && (size_t)root->thread >= heap->threads.count)
            return false;
    return true;
}

// Needs a card size that is already checked.
static bool cards_are_sound(const struct heap *heap)
{
    const struct card_format *format = &heap->card_format;
    VECTOR_EACH(card, &heap->cards) {
        if ((card->address - format->origin) % (UINT64_C(1) << format->shift))
            return false;
        if (card > heap->cards.items && card->address < card[-1].address)
            return false;
    }
    return true;
}

static bool statics_are_sound(const struct heap *heap)
{
    VECTOR_EACH(statics, &heap->statics)
        if (!statics->type || statics->type->size > statics->word_count * sizeof *statics->words)
            return false;
    return true;
}

static bool native_pointers_are_sound(const struct native_memory *native)
{
    VECTOR_EACH(pointer, &native->pointers)
        if (pointer->block >= native->owned.count || pointer->field >= native->fields.count)
            return false;
    return true;
}

static bool tags_are_sound(const struct tag_format *format)
{
    for (uint32_t i = 0; i < format->count; i++) {
        const struct value_type *type = &format->tags[i].type;
        if (!type->name || type->kind >= VALUE_STRUCT || type->size > sizeof(uint64_t) ||
            !size_suits_kind(type, sizeof(uint64_t)))
            return false;
    }
    return format->count <= MAX_TAGS;
}

bool validate_heap(struct heap *heap, struct error *error)
{
    if (!heap_validate_spaces(heap, error))
        return false;
    if (!tags_are_sound(&heap->objects.values))
        return snapshot_fail(error, "its list of tags makes no sense");
    const char *damaged = !threads_are_sound(heap)                    ? "threads"
                          : !roots_are_sound(heap)                    ? "roots"
                          : !cards_are_sound(heap)                    ? "cards"
                          : !statics_are_sound(heap)                  ? "statics"
                          : !native_pointers_are_sound(&heap->native) ? "native pointers"
                                                                      : NULL;
    return !damaged || snapshot_fail(error, "its list of %s makes no sense", damaged);
}
