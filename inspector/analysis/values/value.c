#include "inspector/analysis/values/value.h"

#include "inspector/analysis/values/tagged.h"
#include "support/clock.h"
#include "support/parallel.h"

#include <stdio.h>

enum {
    MAX_GAPS = 8,
    STEPS_PER_CHECK = 32,
};

struct values *values_create(struct heap_bytes *heap_bytes)
{
    struct values *values = memory_new(1, sizeof *values);
    values->heap = heap_bytes->heap;
    values->heap_bytes = heap_bytes;
    values->walk = walk_create(heap_bytes);
    return values;
}

void values_destroy(struct values *values)
{
    if (!values)
        return;
    walk_destroy(values->walk);
    string_list_free(&values->gaps);
    map_free(&values->handle_targets);
    map_free(&values->known_classes);
    map_free(&values->labels);
    arena_free(&values->label_texts);
    arena_free(&values->young_copies);
    free(values);
}

void values_add_gap(struct values *values, const char *format, ...)
{
    if (values->gaps.count >= MAX_GAPS)
        return;
    char gap[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(gap, sizeof gap, format, arguments);
    va_end(arguments);
    VECTOR_EACH(known, &values->gaps)
        if (strcmp(*known, gap) == 0)
            return;
    vector_push(&values->gaps, memory_format("%s", gap));
}

double values_clock(void)
{
    return (double)clock_read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) / 1e6;
}

bool values_step(struct values *values)
{
    if (++values->steps % STEPS_PER_CHECK == 0 && !values->has_given_up)
        values->has_given_up = (values->deadline && values_clock() > values->deadline) ||
                               (values->most_steps && values->steps > values->most_steps) ||
                               progress_is_cancelled();
    if (values->has_given_up)
        values_add_gap(values, "reading values was cut short");
    return !values->has_given_up;
}

static struct value unread(struct values *values, address_t address)
{
    values_add_gap(values, values->heap_bytes->target_has_resumed
                               ? "some values were not read before the process ran on"
                               : "some values could not be read");
    return (struct value){.form = FORM_UNREAD, .object.address = address};
}

// What a step from `owner` gives when it finds nothing.
static struct value nothing_in(struct value owner)
{
    return (struct value){.form = owner.form == FORM_UNREAD ? FORM_UNREAD : FORM_ABSENT};
}

struct value value_of_object(struct values *values, const struct object *object)
{
    if (!object->type->has_fields)
        heap_describe_type(values->heap, object->type);
    return (struct value){.form = FORM_OBJECT, .object = *object};
}

// Without a walk, all that shows an object to be there is a sound header in a part that is in use.
static bool copy_young(struct values *values, address_t address, struct object *object)
{
    struct heap *heap = values->heap;
    struct target *target = values->heap_bytes->target;
    size_t runs = vector_count_starting_by(&heap->nursery.runs, address);
    uint64_t room =
        runs ? range_size((struct range){address, heap->nursery.runs.items[runs - 1].end}) : 0;
    uint8_t header[MAX_HEADER_SIZE] = {0};
    target_read(target, address, header, min_u64(sizeof header, room));
    struct heap_type *type = heap_type_of(heap, load_u64(header) & heap->objects.type_mask);
    if (!type || type->layout.shape == SHAPE_FILLER)
        return false;
    uint64_t size = layout_size(&type->layout, header);
    if (size > min_u64(room, heap->objects.max_small_size))
        return false;
    uint8_t *bytes = arena_new(&values->young_copies, size, 1);
    size_t known = min_u64(size, sizeof header);
    memcpy(bytes, header, known);
    *object = (struct object){address, size, type, bytes, SPACE_NURSERY};
    return known == size ||
           target_read(target, address + known, bytes + known, size - known) == size - known;
}

struct value value_at(struct values *values, address_t address)
{
    struct object object;
    if (!address)
        return (struct value){.form = FORM_NULL};
    if (!values_step(values))
        return (struct value){.form = FORM_UNREAD, .object.address = address};
    if (!heap_bytes_has_region(values->heap_bytes, address))
        return unread(values, address);
    bool is_read_alone = values->spares_nursery && !values->heap_bytes->nursery &&
                         range_contains(values->heap->nursery.range, address);
    if (is_read_alone ? copy_young(values, address, &object)
                      : walk_find(values->walk, address, &object) && object.address == address)
        return value_of_object(values, &object);
    return (struct value){.form = FORM_DANGLING, .object.address = address};
}

struct value value_of_handle(struct values *values, uint64_t id)
{
    values->has_missed_roots |= !(values->heap->parts & PART_ROOTS);
    if (!values->handle_targets.count)
        VECTOR_EACH(handle, &values->heap->handles)
            *map_at(&values->handle_targets, handle->id) = handle->target;
    const uint64_t *target = map_find(&values->handle_targets, id);
    return target ? value_at(values, *target) : (struct value){.form = FORM_ABSENT};
}

static bool is_reference_slot(const struct values *values, struct value value)
{
    return value.form == FORM_INLINE && value.type->kind == VALUE_REFERENCE &&
           value.type->size >= values->heap->objects.reference_size;
}

address_t value_address(const struct values *values, struct value value)
{
    if (is_reference_slot(values, value))
        return value.tagged.declared ? value.tagged.bits
                                     : load_reference(&values->heap->objects, value.bytes);
    return value.form == FORM_INLINE ? 0 : value.object.address;
}

struct value value_follow(struct values *values, struct value slot)
{
    if (!is_reference_slot(values, slot))
        return slot;
    struct value target = value_at(values, value_address(values, slot));
    target.type = slot.type;
    return target;
}

const char *value_class_name(struct value value)
{
    if (value.form == FORM_OBJECT)
        return value.object.type->name;
    return value.type ? value.type->name : NULL;
}

// NULL unless all `size` bytes lie in the object and are loaded.
static const uint8_t *object_bytes(struct values *values, struct object *object, uint64_t offset,
                                   uint64_t size)
{
    if (offset + size <= object->size &&
        heap_bytes_load_part(values->heap_bytes, object, (struct range){offset, offset + size}))
        return object->bytes + offset;
    unread(values, object->address);
    return NULL;
}

static struct value inline_value(struct values *values, const struct value_type *type,
                                 const uint8_t *bytes)
{
    struct value value = {.form = bytes ? FORM_INLINE : FORM_UNREAD, .type = type, .bytes = bytes};
    return type->kind == VALUE_TAGGED ? value_untag(values, value) : value;
}

const struct field *value_fields(struct value value, uint32_t *count)
{
    if (value.form == FORM_OBJECT) {
        *count = value.object.type->field_count;
        return value.object.type->fields;
    }
    *count = value.form == FORM_INLINE ? value.type->field_count : 0;
    return *count ? value.type->fields : NULL;
}

struct value value_field_slot(struct values *values, struct value owner, const struct field *field)
{
    uint64_t end = (uint64_t)field->offset + field->type->size;
    if (owner.form == FORM_INLINE && end <= owner.type->size)
        return inline_value(values, field->type, owner.bytes + field->offset);
    if (owner.form == FORM_OBJECT && end <= owner.object.type->layout.base_size)
        return inline_value(values, field->type,
                            object_bytes(values, &owner.object, field->offset, field->type->size));
    return nothing_in(owner);
}

const struct field *value_find_field(struct value owner, const char *names)
{
    uint32_t count;
    const struct field *fields = value_fields(owner, &count);
    for (const char *name = names;; name++) {
        size_t length = strcspn(name, "|.");
        for (uint32_t i = 0; i < count; i++)
            if (strncmp(fields[i].name, name, length) == 0 && !fields[i].name[length])
                return &fields[i];
        name += length;
        if (*name != '|')
            return NULL;
    }
}

struct value value_named_slot(struct values *values, struct value owner, const char *names)
{
    for (;;) {
        const struct field *field = value_find_field(owner, names);
        if (!field)
            return nothing_in(owner);
        struct value slot = value_field_slot(values, owner, field);
        names = strchr(names, '.');
        if (!names)
            return slot;
        names++;
        owner = value_follow(values, slot);
    }
}

struct value value_field(struct values *values, struct value owner, const char *names)
{
    return value_follow(values, value_named_slot(values, owner, names));
}

size_t field_source_name(const struct field *field, const char **start)
{
    // Compilers name the field behind a property "<Name>k__BackingField", and those of an anonymous
    // type "<Name>i__Field" or "<Name>".
    static const char *const ENDINGS[] = {">k__BackingField", ">i__Field", ">"};
    const char *name = field->name, *end = name[0] == '<' ? strrchr(name, '>') : NULL;
    for (size_t i = 0; end && end > name + 1 && i < COUNT_OF(ENDINGS); i++) {
        if (strcmp(end, ENDINGS[i]) == 0) {
            *start = name + 1;
            return end - *start;
        }
    }
    *start = name;
    return strlen(name);
}

const char *const *value_field_labels(struct values *values, struct value value)
{
    uint32_t count;
    const struct field *fields = value_fields(value, &count);
    const char **labels = (const char **)map_get_pointer(&values->labels, (uintptr_t)fields);
    if (labels || !count)
        return labels;
    struct arena *arena = &values->label_texts;
    struct name_set names = {0};
    struct map uses = {0};
    labels = (const char **)arena_new(arena, count, sizeof *labels);
    // A subclass's fields lie after those of its base.
    while (count-- > 0) {
        const char *name;
        int length = (int)field_source_name(&fields[count], &name);
        name = arena_format(arena, "%.*s", length, name);
        uint64_t hiders = (*map_at(&uses, name_set_add(&names, name)))++;
        labels[count] = !hiders       ? name
                        : hiders == 1 ? arena_format(arena, "base.%s", name)
                                      : arena_format(arena, "base@%" PRIu64 ".%s", hiders, name);
    }
    map_put_pointer(&values->labels, (uintptr_t)fields, (const void *)labels);
    map_free(&uses);
    name_set_free(&names);
    return labels;
}

struct value value_member(struct values *values, struct value owner, const char *name,
                          uint64_t skipped)
{
    uint32_t count;
    const struct field *fields = value_fields(owner, &count);
    while (count-- > 0) {
        const char *source;
        size_t length = field_source_name(&fields[count], &source);
        if (((strncmp(source, name, length) == 0 && !name[length]) ||
             strcmp(fields[count].name, name) == 0) &&
            skipped-- == 0)
            return value_follow(values, value_field_slot(values, owner, &fields[count]));
    }
    return nothing_in(owner);
}

const uint8_t *value_element_bytes(struct values *values, struct value array, uint64_t first,
                                   uint64_t count)
{
    uint64_t length = value_length(array);
    if (array.form != FORM_OBJECT || first > length || count > length - first)
        return NULL;
    const struct type_layout *layout = &array.object.type->layout;
    return object_bytes(values, &array.object,
                        layout->elements_offset + first * layout->element_size,
                        count * layout->element_size);
}

struct value value_element_slot(struct values *values, struct value array, uint64_t index)
{
    if (index >= value_length(array))
        return nothing_in(array);
    const struct heap_type *type = array.object.type;
    if (!type->element || type->element->size > type->layout.element_size)
        return nothing_in(array);
    return inline_value(values, type->element, value_element_bytes(values, array, index, 1));
}

struct value value_element(struct values *values, struct value array, uint64_t index)
{
    return value_follow(values, value_element_slot(values, array, index));
}

bool value_dimension(struct values *values, struct value array, uint32_t index,
                     struct dimension *dimension)
{
    if (!value_has_shape(array, SHAPE_ARRAY))
        return false;
    const struct type_layout *layout = &array.object.type->layout;
    if (index >= layout->rank || !layout->bounds_offset ||
        !load_u64(array.object.bytes + layout->bounds_offset))
        return false;
    uint64_t first =
        align_up(layout->base_size + layout->element_size * value_length(array), sizeof(uint32_t));
    const uint8_t *bytes =
        object_bytes(values, &array.object, first + index * sizeof *dimension, sizeof *dimension);
    if (bytes)
        memcpy(dimension, bytes, sizeof *dimension);
    return bytes;
}

bool value_load(struct values *values, struct value object, uint64_t element_count)
{
    const struct type_layout *layout = &object.object.type->layout;
    uint64_t elements_end = layout->base_size + value_length(object) * layout->element_size;
    return object_bytes(values, &object.object, 0,
                        layout->base_size + element_count * layout->element_size) &&
           (!layout->bounds_offset ||
            object_bytes(values, &object.object, elements_end, object.object.size - elements_end));
}

static bool splits_a_character(const uint8_t *units, uint64_t count, uint32_t unit_size)
{
    if (unit_size == 1)
        return (units[count] & 0xc0) == 0x80;
    return (load_unsigned(units + 2 * count, 2) & 0xfc00) == 0xdc00;
}

bool value_append_string(struct values *values, struct value string, uint64_t most,
                         text_buffer *text)
{
    if (!value_has_shape(string, SHAPE_STRING))
        return false;
    uint32_t unit_size = string.object.type->layout.element_size;
    uint64_t length = value_length(string), count = min_u64(length, most);
    const uint8_t *units = value_element_bytes(values, string, 0, count + (count < length));
    if (!units && count > STRING_PREVIEW)
        units = value_element_bytes(values, string, 0, (count = STRING_PREVIEW) + 1);
    if (!units)
        return false;
    // A character takes up to four bytes.
    for (size_t back = unit_size;
         back < 4 && count && count < length && splits_a_character(units, count, unit_size);
         back += unit_size)
        count--;
    text_append_units(text, units, count, unit_size);
    return count == length;
}

struct value value_unbox(struct values *values, struct value value)
{
    if (!value_has_shape(value, SHAPE_PLAIN) || value.object.type->field_count != 1)
        return value;
    // Only a primitive can have a field of its own type that is no reference.
    const struct field *field = value.object.type->fields;
    if (field->type->kind == VALUE_REFERENCE ||
        strcmp(field->type->name, value.object.type->name) != 0)
        return value;
    return value_field_slot(values, value, field);
}

bool value_integer(struct values *values, struct value value, int64_t *number)
{
    value = value_unbox(values, value);
    if (value.form != FORM_INLINE)
        return false;
    enum value_kind kind = value.type->kind;
    if (kind != VALUE_SIGNED && kind != VALUE_UNSIGNED && kind != VALUE_BOOLEAN &&
        kind != VALUE_CHARACTER && kind != VALUE_POINTER)
        return false;
    uint64_t bits = value_bits(value);
    *number = kind == VALUE_SIGNED ? sign_extend(bits, 8 * value.type->size) : (int64_t)bits;
    return true;
}

int64_t value_integer_or(struct values *values, struct value value, int64_t fallback)
{
    int64_t number;
    return value_integer(values, value, &number) ? number : fallback;
}

int64_t value_field_integer(struct values *values, struct value owner, const char *names,
                            int64_t fallback)
{
    return value_integer_or(values, value_field(values, owner, names), fallback);
}

bool value_float(struct values *values, struct value value, double *number)
{
    value = value_unbox(values, value);
    if (value.form != FORM_INLINE || value.type->kind != VALUE_FLOAT)
        return false;
    uint64_t bits = value_bits(value);
    float narrow;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(number, &bits, sizeof *number);
    if (value.type->size == sizeof narrow)
        *number = narrow;
    return true;
}

bool type_is_a(struct heap *heap, struct heap_type *type, const char *pattern)
{
    if (!type->has_ancestry)
        heap_describe_ancestry(heap, type);
    for (uint32_t i = 0; i < type->base_count; i++)
        if (text_matches(pattern, type->bases[i]))
            return true;
    return text_matches(pattern, type->name);
}

bool value_is_a(struct values *values, struct value value, const char *pattern)
{
    if (value.form == FORM_OBJECT)
        return type_is_a(values->heap, value.object.type, pattern);
    return value.form == FORM_INLINE && text_matches(pattern, value.type->name);
}

struct value value_of_statics(struct values *values, struct class_statics *statics)
{
    heap_describe_statics(values->heap, statics);
    return inline_value(values, statics->type, (const uint8_t *)statics->words);
}

const char *value_native_name(struct values *values, struct value pointer, enum native_kind kind)
{
    return heap_native_name(values->heap, kind, value_integer_or(values, pointer, 0));
}
