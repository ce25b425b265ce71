// What a language runtime tells libtenure about its values and classes.
#include "inspector/decoder/tenure/internal.h"

static bool read_tag(struct tenure_decoder *self, struct heap *heap, address_t row,
                     struct value_tag *tag)
{
    const struct language_layout *layout = &self->language;
    int64_t code = (int64_t)member_at(self, row, layout->tag.type);
    const struct value_type *type = tenure_value_type(self, heap, code);
    *tag = (struct value_tag){
        .type = {.name =
                     decoder_read_name(&self->base, heap, member_at(self, row, layout->tag.name)),
                 .kind = type ? type->kind : VALUE_OPAQUE,
                 .size = type && type->kind != VALUE_REFERENCE ? type->size : sizeof(uint64_t)},
        .mask = member_at(self, row, layout->tag.mask),
        .bits = member_at(self, row, layout->tag.bits),
        .payload = member_at(self, row, layout->tag.payload),
        .bias = member_at(self, row, layout->tag.bias),
    };
    return tag->type.name && (type ? type->kind < VALUE_STRUCT : code == layout->constant_code);
}

void tenure_read_tags(struct tenure_decoder *self, struct heap *heap)
{
    if (!self->language.exists)
        return;
    struct rows rows = tenure_rows(self, heap, &self->language.tags);
    struct value_tag *tags =
        arena_new(&heap->arena, min_u64(rows.left, MAX_TAGS) + 1, sizeof *tags);
    struct tag_format *format = &heap->objects.values;
    *format = (struct tag_format){
        .tags = tags,
        .address_mask = heap_value(self, self->language.address_mask),
        .heap = {heap_value(self, self->layout.nursery.start),
                 heap_value(self, self->layout.heap.large.end)},
    };
    for (; tenure_next_row(&rows); format->count++) {
        if (format->count == MAX_TAGS ||
            !read_tag(self, heap, rows.address, &tags[format->count])) {
            heap_add_gap(heap, "some tags cannot be read, so references may be missing");
            return;
        }
    }
}

static bool find_special_kind(const struct tenure_decoder *self, int64_t code,
                              enum special_kind *kind)
{
    for (*kind = 0; self->language.exists && (int)*kind < TENURE_SPECIAL_KINDS; ++*kind)
        if (self->language.special_codes[*kind] == code)
            return true;
    return false;
}

const struct value_type *tenure_special_type(struct tenure_decoder *self, struct heap *heap,
                                             int64_t code)
{
    static const struct value_type key = {.kind = VALUE_TAGGED, .name = "ephemeron key", .size = 8};
    static const struct value_type value = {
        .kind = VALUE_TAGGED, .name = "ephemeron value", .size = 8};
    static const struct field pair[] = {{"key", 0, .type = &key}, {"value", 8, .type = &value}};
    static const struct value_type types[TENURE_SPECIAL_KINDS] = {
        [SPECIAL_TAGGED] = {.kind = VALUE_TAGGED, .name = "value", .size = 8},
        [SPECIAL_WEAK_REFERENCE] = {.kind = VALUE_REFERENCE, .name = "weak reference"},
        [SPECIAL_WEAK_TAGGED] = {.kind = VALUE_TAGGED, .name = "weak value", .size = 8},
        [SPECIAL_EPHEMERON] = {.kind = VALUE_STRUCT,
                               .name = "ephemeron",
                               .size = 16,
                               .field_count = 2,
                               .fields = pair},
    };
    enum special_kind kind;
    if (!find_special_kind(self, code, &kind))
        return NULL;
    struct value_type *type = arena_copy(&heap->arena, &types[kind], 1, sizeof *type);
    if (type->kind == VALUE_REFERENCE)
        type->size = heap->objects.reference_size;
    return type;
}

static bool read_special_list(struct tenure_decoder *self, struct heap *heap, address_t descriptor,
                              struct list_layout list, struct special_list *specials)
{
    const struct language_layout *layout = &self->language;
    uint64_t count = member_at(self, descriptor, list.count);
    if (!count || count > MAX_FIELDS)
        return !count;
    struct special_slot *slots = arena_new(&heap->arena, count, sizeof *slots);
    *specials = (struct special_list){slots, count};
    address_t row = member_at(self, descriptor, list.items);
    for (uint64_t i = 0; i < count; i++, row += layout->special.size) {
        slots[i].offset = member_at(self, row, layout->special.offset);
        if (!find_special_kind(self, (int64_t)member_at(self, row, layout->special.type),
                               &slots[i].kind))
            return false;
    }
    return true;
}

bool tenure_read_specials(struct tenure_decoder *self, struct heap *heap, address_t descriptor,
                          struct type_layout *layout)
{
    const struct language_layout *known = &self->language;
    if (!known->exists)
        return true;
    address_t path = member_at(self, descriptor, known->descriptor.named_by);
    layout->name_path = path ? decoder_read_name(&self->base, heap, path) : NULL;
    struct member naming = known->descriptor.element_named_by;
    path = naming.size ? member_at(self, descriptor, naming) : 0;
    layout->element_name_path = path ? decoder_read_name(&self->base, heap, path) : NULL;
    return read_special_list(self, heap, descriptor, known->descriptor.specials,
                             &layout->specials) &&
           read_special_list(self, heap, descriptor, known->descriptor.element_specials,
                             &layout->element_specials);
}

static void read_ancestry(struct decoder *decoder, struct heap *heap, struct heap_type *type)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    const char *bases[MAX_NAME_NESTING];
    uint32_t count = 0;
    address_t base = self->language.exists ? type->key : 0;
    while (base && (base = member_at(self, base, self->language.descriptor.base)) &&
           count < MAX_NAME_NESTING)
        bases[count++] = tenure_read_name(decoder, heap, base);
    if (base)
        heap_add_gap(heap, "a class has more than %d base classes; the rest are left out",
                     MAX_NAME_NESTING);
    type->base_count = count;
    if (count)
        type->bases = arena_copy(&heap->arena, bases, count, sizeof *bases);
}

static void read_loaded_classes(struct decoder *decoder, struct heap *heap)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    address_list descriptors = {0};
    tenure_read_words(self, heap, self->heap_address, &self->layout.heap.classes, &descriptors);
    if (descriptors.count > MAX_TYPES)
        heap_add_gap(heap, "only the first %d classes were read", MAX_TYPES);
    for (size_t i = 0; i < min_u64(descriptors.count, MAX_TYPES); i++) {
        struct heap_type type = {.key = descriptors.items[i]};
        read_ancestry(decoder, heap, &type);
        bool names_guests =
            self->language.exists && member_at(self, type.key, self->language.descriptor.named_by);
        vector_push(&heap->loaded_classes,
                    (struct loaded_class){tenure_read_name(decoder, heap, type.key),
                                          type.base_count, type.bases, names_guests});
    }
    vector_free(&descriptors);
}

static const char *read_native_name(struct decoder *decoder, struct heap *heap,
                                    enum native_kind kind, address_t address)
{
    return kind == NATIVE_STATIC_OBJECT
               ? tenure_static_name(tenure_decoder_of(decoder), heap, address)
               : NULL;
}

const struct class_operations tenure_class_operations = {.read_ancestry = read_ancestry,
                                                         .read_loaded_classes = read_loaded_classes,
                                                         .read_native_name = read_native_name};
