#include "inspector/decoder/mono/metadata/fields.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "support/sort.h"

// ECMA-335, II.23.1.5.
enum {
    FIELD_STATIC = 0x10,
    FIELD_LITERAL = 0x40,
    FIELD_HAS_RVA = 0x100,
};

enum {
    FIELD_ROW_NAME = 1,
    MAX_CONSTANT_SIZE = 1 << 16,
    // For one class with all that it embeds, so that damaged metadata cannot multiply the work.
    FIELD_BUDGET = 4 * MAX_FIELDS,
};

typedef VECTOR(struct field) field_vector;

struct describer {
    struct mono *mono;
    struct heap *heap;
    struct map by_class; // the value types met; opaque until they are complete
    uint64_t fields_met;
};

// Mono sets up a class's fields when it first needs them, which is never for some structs.
static uint32_t declared_field_count(struct mono *mono, address_t klass)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    if (!peek(mono, klass, layout->klass.fields) || peek(mono, klass, layout->klass.rank))
        return 0;
    return min_u64(peek(mono, mono_class_definition(mono, klass), layout->klass.field_count),
                   MAX_FIELDS);
}

// Those of the class's own fields whose storage flags are exactly `flags`.
static void list_fields(struct mono *mono, address_t klass, uint32_t flags, address_list *fields)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t field = peek(mono, klass, layout->klass.fields);
    for (uint32_t left = declared_field_count(mono, klass);
         left && peek(mono, field, layout->field.parent) == klass;
         left--, field += layout->field.size) {
        address_t type = peek(mono, field, layout->field.type);
        uint32_t attributes = peek(mono, type, layout->type.attrs);
        // Thread and context statics have the offset -1.
        if (type && (attributes & (FIELD_STATIC | FIELD_LITERAL | FIELD_HAS_RVA)) == flags &&
            (flags & FIELD_LITERAL || (int32_t)peek(mono, field, layout->field.offset) >= 0))
            vector_push(fields, field);
    }
}

void mono_list_static_fields(struct mono *mono, address_t klass, address_list *fields)
{
    list_fields(mono, klass, FIELD_STATIC, fields);
}

static bool spend(struct describer *describer, uint64_t fields)
{
    describer->fields_met += fields;
    if (describer->fields_met > FIELD_BUDGET || fields >= MAX_FIELDS)
        heap_add_gap(describer->heap, "a class has too many fields, and some are left out");
    return describer->fields_met <= FIELD_BUDGET;
}

static const struct value_type *describe_type(struct describer *describer, address_t address,
                                              unsigned depth);

// Adds the fields that have the storage `flags` and lie within `offsets`, counted from its start:
// Mono's offsets include the object header even in a struct.
static void add_fields(struct describer *describer, address_t klass, uint32_t flags,
                       struct range offsets, unsigned depth, field_vector *fields)
{
    struct mono *mono = describer->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    if (!spend(describer, declared_field_count(mono, klass)))
        return;
    address_list declared = {0};
    list_fields(mono, klass, flags, &declared);
    VECTOR_EACH(address, &declared) {
        struct field field = {
            .name = mono_field_name(mono, describer->heap, *address),
            .offset = peek(mono, *address, layout->field.offset) - offsets.start,
            .type = describe_type(describer, peek(mono, *address, layout->field.type), depth),
        };
        if ((uint64_t)field.offset + field.type->size <= range_size(offsets) &&
            fields->count < MAX_FIELDS)
            vector_push(fields, field);
    }
    vector_free(&declared);
}

COMPARATOR(compare_fields, struct field, ASCENDING(offset) || BY_TEXT(name))

static const struct field *keep_fields(struct heap *heap, field_vector *fields, uint32_t *count)
{
    vector_sort(fields, compare_fields);
    *count = fields->count;
    const struct field *kept =
        *count ? arena_copy(&heap->arena, fields->items, *count, sizeof *kept) : NULL;
    vector_free(fields);
    return kept;
}

// The members are read from the assembly, because Mono seldom sets up an enum's fields.
static void read_enumerators(struct describer *describer, address_t klass, struct value_type *type)
{
    struct mono *mono = describer->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t definition = mono_class_definition(mono, klass);
    address_t image = peek(mono, definition, layout->klass.image);
    uint32_t first = peek(mono, definition, layout->klass.first_field);
    uint32_t count = min_u64(peek(mono, definition, layout->klass.field_count), MAX_FIELDS);
    if (peek(mono, image, layout->image.dynamic) || !spend(describer, count) ||
        !mono_trust_image(mono, describer->heap, image))
        return;
    struct metadata_table fields = mono_table(mono, image, TABLE_FIELD);
    struct enumerator *enumerators = arena_new(&describer->heap->arena, count, sizeof *enumerators);
    type->enumerators = enumerators;
    type->enum_style =
        mono_has_flags_attribute(mono, image, peek(mono, definition, layout->klass.type_token))
            ? ENUM_FLAGS
            : ENUM_PLAIN;
    for (uint32_t row = first; row - first < count; row++) {
        struct range value = mono_find_constant(mono, image, row);
        if (range_size(value) != type->size)
            continue;
        const char *name =
            decoder_read_name(&mono->base, describer->heap,
                              mono_table_string(mono, image, &fields, row, FIELD_ROW_NAME));
        if (name)
            enumerators[type->enumerator_count++] = (struct enumerator){
                name, reader_unsigned(mono->base.reader, value.start, type->size)};
    }
}

static void describe_enum(struct describer *describer, address_t klass, struct value_type *type)
{
    struct mono *mono = describer->mono;
    address_t underlying = peek(mono, klass, mono->layout.metadata.klass.element_class);
    const struct value_type *integer =
        mono_builtin_type(mono_read_type(mono, mono_type_of_class(mono, underlying)).element);
    if (!integer || integer->kind == VALUE_REFERENCE)
        return;
    type->kind = integer->kind;
    type->size = integer->size;
    read_enumerators(describer, klass, type);
}

static void describe_struct(struct describer *describer, address_t klass, unsigned depth,
                            struct value_type *type)
{
    struct mono *mono = describer->mono;
    uint32_t header_size = mono->layout.object.header_size;
    int32_t boxed_size = (int32_t)peek(mono, klass, mono->layout.metadata.klass.instance_size);
    if (boxed_size <= (int32_t)header_size)
        return;
    type->size = boxed_size - header_size;
    if (depth >= MAX_NAME_NESTING) {
        heap_add_gap(describer->heap, "structs nest more than %d deep, and the rest are left out",
                     MAX_NAME_NESTING);
        return;
    }
    field_vector fields = {0};
    add_fields(describer, klass, 0, (struct range){header_size, boxed_size}, depth + 1, &fields);
    type->fields = keep_fields(describer->heap, &fields, &type->field_count);
    if (type->field_count)
        type->kind = VALUE_STRUCT;
}

static struct value_type *keep_type(struct describer *describer, struct value_type type)
{
    return arena_copy(&describer->heap->arena, &type, 1, sizeof type);
}

static const struct value_type *describe_value_class(struct describer *describer, address_t klass,
                                                     unsigned depth)
{
    struct mono *mono = describer->mono;
    const struct value_type *known = map_get_pointer(&describer->by_class, klass);
    if (known)
        return known;
    struct value_type type = {.name = mono_class_name(mono, describer->heap, klass)};
    // A struct that damage makes contain itself finds this stand-in, and so stays a tree.
    map_put_pointer(&describer->by_class, klass, keep_type(describer, type));
    if (peek(mono, klass, mono->layout.metadata.klass.enumtype))
        describe_enum(describer, klass, &type);
    else
        describe_struct(describer, klass, depth, &type);
    known = keep_type(describer, type);
    map_put_pointer(&describer->by_class, klass, known);
    return known;
}

static bool is_embedded(struct mono *mono, address_t address)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    struct mono_type type = mono_read_type(mono, address);
    return type.element == ELEMENT_STRUCT ||
           (type.element == ELEMENT_GENERIC_INSTANCE &&
            peek(mono, peek(mono, type.data, layout->generic.container_class),
                 layout->klass.valuetype));
}

static const struct value_type *describe_type(struct describer *describer, address_t address,
                                              unsigned depth)
{
    struct mono *mono = describer->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    struct mono_type type = mono_read_type(mono, address);
    if (mono_builtin_type(type.element))
        return mono_builtin_type(type.element);
    if (type.element == ELEMENT_STRUCT)
        return describe_value_class(describer, type.data, depth);
    struct value_type value = {.kind = VALUE_REFERENCE, .size = WORD_SIZE};
    if (is_embedded(mono, address)) {
        address_t klass = peek(mono, type.data, layout->generic.cached_class);
        if (klass)
            return describe_value_class(describer, klass, depth);
        value = (struct value_type){.kind = VALUE_OPAQUE};
    } else if (type.element == ELEMENT_POINTER) {
        value.kind = VALUE_POINTER;
    }
    value.name = mono_type_name(mono, describer->heap, address);
    return keep_type(describer, value);
}

static void describe_instance(struct describer *describer, address_t klass, struct heap_type *type)
{
    struct mono *mono = describer->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    field_vector fields = {0};
    address_list lineage = {0};
    mono_list_lineage(mono, klass, &lineage);
    for (size_t level = 0, first = 0; level < lineage.count; level++) {
        add_fields(describer, lineage.items[level], 0, (struct range){0, type->layout.base_size}, 0,
                   &fields);
        for (; first < fields.count; first++)
            fields.items[first].inherited = level;
    }
    vector_free(&lineage);
    // A boxed enum declares its one field as the underlying integer.
    if (fields.count == 1 && peek(mono, klass, layout->klass.enumtype)) {
        const struct value_type *named = describe_value_class(describer, klass, 0);
        if (named->size == fields.items[0].type->size)
            fields.items[0].type = named;
    }
    type->fields = keep_fields(describer->heap, &fields, &type->field_count);
}

static const struct value_type *describe_element(struct describer *describer, address_t klass,
                                                 uint32_t size)
{
    struct mono *mono = describer->mono;
    address_t element_class = peek(mono, klass, mono->layout.metadata.klass.element_class);
    const struct value_type *element =
        describe_type(describer, mono_type_of_class(mono, element_class), 0);
    if (element->size == size)
        return element;
    return keep_type(describer, (struct value_type){.name = element->name, .size = size});
}

void mono_read_fields(struct decoder *decoder, struct heap *heap, struct heap_type *type)
{
    struct mono *mono = mono_of(decoder);
    struct describer describer = {.mono = mono, .heap = heap};
    address_t klass = peek(mono, type->key, mono->layout.object.vtable.klass);
    if (type->layout.shape == SHAPE_PLAIN)
        describe_instance(&describer, klass, type);
    else if (type->layout.shape == SHAPE_ARRAY)
        type->element = describe_element(&describer, klass, type->layout.element_size);
    else if (type->layout.shape == SHAPE_STRING)
        type->element = mono_builtin_type(ELEMENT_CHAR);
    map_free(&describer.by_class);
}

// Puts a constant's value after `words`, as if it were a static field. Adds nothing if it is none.
static void add_constant(struct describer *describer, address_t field, struct range value,
                         field_vector *fields, address_list *words)
{
    struct mono *mono = describer->mono;
    address_t declared = peek(mono, field, mono->layout.metadata.field.type);
    uint64_t size = range_size(value), first = words->count;
    if (!value.start || size > MAX_CONSTANT_SIZE || !spend(describer, size / WORD_SIZE))
        return;
    const struct value_type *type = describe_type(describer, declared, 1);
    // A null is stored as four zeros, whatever its type.
    bool is_null = type->kind == VALUE_REFERENCE && size == 4 &&
                   !reader_unsigned(mono->base.reader, value.start, 4);
    if (!is_null && mono_read_type(mono, declared).element == ELEMENT_STRING)
        type = keep_type(describer, (struct value_type){type->name, VALUE_TEXT, .size = size});
    else if (!is_null && (type->kind == VALUE_REFERENCE || type->size != size))
        return;
    for (uint64_t at = 0; at < size || !at; at += WORD_SIZE)
        vector_push(words, 0);
    if (reader_bytes(mono->base.reader, value.start, words->items + first, size))
        vector_push(fields, (struct field){mono_field_name(mono, describer->heap, field),
                                           first * WORD_SIZE, .type = type});
}

static void add_constants(struct describer *describer, address_t klass,
                          struct class_statics *statics, field_vector *fields)
{
    struct mono *mono = describer->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t definition = mono_class_definition(mono, klass);
    address_t image = peek(mono, definition, layout->klass.image);
    address_list constants = {0}, words = {0};
    size_t stored = fields->count;
    if (!peek(mono, image, layout->image.dynamic) && mono_image_is_trusted(mono, image))
        list_fields(mono, klass, FIELD_STATIC | FIELD_LITERAL, &constants);
    for (uint32_t i = 0; constants.count && i < statics->word_count; i++)
        vector_push(&words, statics->words[i]);
    VECTOR_EACH(field, &constants) {
        uint32_t row = peek(mono, definition, layout->klass.first_field) +
                       (*field - peek(mono, klass, layout->klass.fields)) / layout->field.size;
        add_constant(describer, *field, mono_find_constant(mono, image, row), fields, &words);
    }
    statics->constant_count = fields->count - stored;
    if (statics->constant_count) {
        statics->word_count = words.count;
        statics->words = arena_copy(&describer->heap->arena, words.items, words.count, WORD_SIZE);
    }
    vector_free(&constants);
    vector_free(&words);
}

void mono_read_static_fields(struct decoder *decoder, struct heap *heap,
                             struct class_statics *statics)
{
    struct mono *mono = mono_of(decoder);
    struct describer describer = {.mono = mono, .heap = heap};
    address_t klass = peek(mono, statics->key, mono->layout.object.vtable.klass);
    field_vector fields = {0};
    uint64_t size = (uint64_t)statics->word_count * WORD_SIZE;
    if (statics->thread_field) {
        address_t declared = peek(mono, statics->thread_field, mono->layout.metadata.field.type);
        struct field field = {mono_field_name(mono, heap, statics->thread_field), 0,
                              .type = describe_type(&describer, declared, 1)};
        if (field.type->size <= size)
            vector_push(&fields, field);
    } else {
        add_fields(&describer, klass, FIELD_STATIC, (struct range){0, size}, 1, &fields);
        add_constants(&describer, klass, statics, &fields);
    }
    struct value_type type = {
        .name = statics->class_name, .kind = VALUE_STRUCT, .size = statics->word_count * WORD_SIZE};
    type.fields = keep_fields(heap, &fields, &type.field_count);
    statics->type = keep_type(&describer, type);
    map_free(&describer.by_class);
}

struct reference_list {
    struct mono *mono;
    offset_vector *offsets;
    uint32_t budget; // of fields, since damage can make a struct contain itself
};

static void add_class_references(struct reference_list *list, address_t klass, uint32_t base,
                                 unsigned depth);

static void add_field_references(struct reference_list *list, address_t field, uint32_t offset,
                                 unsigned depth)
{
    struct mono *mono = list->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t address = peek(mono, field, layout->field.type);
    struct mono_type type = mono_read_type(mono, address);
    const struct value_type *builtin = mono_builtin_type(type.element);
    if (is_embedded(mono, address)) {
        address_t klass = type.element == ELEMENT_STRUCT
                              ? type.data
                              : peek(mono, type.data, layout->generic.cached_class);
        // A struct's offsets count the header that it would have in a box.
        if (depth < MAX_NAME_NESTING && peek(mono, klass, layout->klass.has_references))
            add_class_references(list, klass, offset - mono->layout.object.header_size, depth + 1);
    } else if (builtin ? builtin->kind == VALUE_REFERENCE : type.element != ELEMENT_POINTER) {
        vector_push(list->offsets, offset);
    }
}

static void add_class_references(struct reference_list *list, address_t klass, uint32_t base,
                                 unsigned depth)
{
    address_list fields = {0};
    if (list->budget)
        list_fields(list->mono, klass, 0, &fields);
    list->budget -= min_u64(list->budget, fields.count);
    VECTOR_EACH(field, &fields)
        add_field_references(
            list, *field, base + peek(list->mono, *field, list->mono->layout.metadata.field.offset),
            depth);
    vector_free(&fields);
}

static int compare_offsets(const void *a, const void *b)
{
    return compare_u64(load_u32(a), load_u32(b));
}

void mono_list_references(struct mono *mono, address_t klass, offset_vector *offsets)
{
    struct reference_list list = {mono, offsets, FIELD_BUDGET};
    address_list lineage = {0};
    mono_list_lineage(mono, klass, &lineage);
    VECTOR_EACH(each, &lineage)
        add_class_references(&list, *each, 0, 0);
    vector_free(&lineage);
    // Fields may overlap.
    vector_sort(offsets, compare_offsets);
    vector_filter(offset, offsets, offset == offsets->items || *offset != offset[-1]);
}

bool mono_field_has_reference_at(struct mono *mono, address_t field, uint64_t offset)
{
    offset_vector offsets = {0};
    add_field_references(&(struct reference_list){mono, &offsets, FIELD_BUDGET}, field, 0, 0);
    bool is_found = false;
    VECTOR_EACH(each, &offsets)
        is_found |= *each == offset;
    vector_free(&offsets);
    return is_found;
}

// The field of a struct that holds the byte at `offset`.
static const struct field *field_at(const struct value_type *type, uint64_t offset)
{
    for (uint32_t i = type->field_count; i-- > 0;)
        if (type->fields[i].offset <= offset)
            return &type->fields[i];
    return NULL;
}

const char *mono_static_slot_name(struct mono *mono, struct heap *heap, address_t field,
                                  uint64_t offset)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    text_buffer name = {0};
    text_format(&name, "%s.%s",
                mono_class_name(mono, heap, peek(mono, field, layout->field.parent)),
                mono_field_name(mono, heap, field));
    address_t type = peek(mono, field, layout->field.type);
    if (is_embedded(mono, type)) {
        struct describer describer = {.mono = mono, .heap = heap};
        for (const struct field *inner = field_at(describe_type(&describer, type, 0), offset);
             inner; inner = field_at(inner->type, offset)) {
            text_format(&name, ".%s", inner->name);
            offset -= inner->offset;
        }
        map_free(&describer.by_class);
    }
    if (offset)
        text_format(&name, "+%" PRIu64, offset);
    const char *kept = arena_format(&heap->arena, "%s", text_string(&name));
    vector_free(&name);
    return kept;
}
