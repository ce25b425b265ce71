#include "target-runtime/src/mutator/tables.h"

#include <stdio.h>
#include <string.h>

#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/options.h"
#include "target-runtime/src/spaces/major.h"

#define MAX_CLASS_SIZE GIB

/* 0 for what a field cannot be. */
static size_t type_size(tenure_type type)
{
    switch (type) {
    case TENURE_REFERENCE:
    case TENURE_WEAK_REFERENCE:
        return tenure_heap.compressed ? 4 : 8;
    case TENURE_INT8:
    case TENURE_UINT8:
    case TENURE_BOOL:
        return 1;
    case TENURE_INT16:
    case TENURE_UINT16:
        return 2;
    case TENURE_INT32:
    case TENURE_UINT32:
    case TENURE_FLOAT:
        return 4;
    case TENURE_INT64:
    case TENURE_UINT64:
    case TENURE_DOUBLE:
    case TENURE_POINTER:
    case TENURE_VALUE:
    case TENURE_WEAK_VALUE:
        return 8;
    case TENURE_EPHEMERON:
        return sizeof(tenure_ephemeron);
    default:
        return 0;
    }
}

static bool is_special(tenure_type type)
{
    return type >= TENURE_VALUE;
}

/* The collector reads and writes its own slots whole, so only they must be aligned. */
static size_t type_alignment(tenure_type type)
{
    return type == TENURE_REFERENCE || is_special(type) ? min_size(type_size(type), 8) : 1;
}

static size_t element_size(const tenure_class_spec *spec)
{
    if (spec->element_type == TENURE_STRUCT)
        return spec->element_size;
    return spec->element_type == TENURE_UTF8 ? 1 : type_size(spec->element_type);
}

/* A list of fields that must lie in [start, end) of an object or element. */
struct field_list {
    const tenure_field *fields;
    size_t count;
    size_t start;
    size_t end;
    const struct tenure_descriptor *base; /* or NULL; its fields come first */
};

static bool check_field(const char *owner, const tenure_field *field, const struct field_list *list)
{
    size_t size = type_size(field->type);
    if (!field->name || !size)
        return tenure_fail("a field of %s has no name, or a type that no field can have", owner);
    if (field->offset < list->start || field->offset + size > list->end)
        return tenure_fail("%s.%s, %zu bytes at offset %u, is outside bytes %zu to %zu", owner,
                           field->name, size, field->offset, list->start, list->end);
    if (field->offset % type_alignment(field->type))
        return tenure_fail("%s.%s is a reference at an offset that is not a multiple of %zu", owner,
                           field->name, type_alignment(field->type));
    return true;
}

static int compare_offsets(const void *a, const void *b)
{
    return compare_words(*(const uint32_t *)a, *(const uint32_t *)b);
}

struct copied_fields {
    struct tenure_field_info *fields;
    uint32_t count;
    uint32_t *reference_offsets;
    uint32_t reference_count;
    struct tenure_special_slot *special_slots;
    uint32_t special_count;
    size_t alignment; /* that the slots need */
};

static void add_slot(struct copied_fields *copy, tenure_type type, uint32_t offset)
{
    copy->alignment = max_size(copy->alignment, type_alignment(type));
    if (type == TENURE_REFERENCE)
        copy->reference_offsets[copy->reference_count++] = offset;
    else if (is_special(type))
        copy->special_slots[copy->special_count++] =
            (struct tenure_special_slot){.type = type, .offset = offset};
}

static bool copy_field(const char *owner, const tenure_field *field, const struct field_list *list,
                       struct copied_fields *copy)
{
    if (!check_field(owner, field, list))
        return false;
    char *name = strdup(field->name);
    if (!name)
        return tenure_fail("no memory for the class %s", owner);
    copy->fields[copy->count++] =
        (struct tenure_field_info){.name = name, .type = field->type, .offset = field->offset};
    add_slot(copy, field->type, field->offset);
    return true;
}

/* On failure, `copy` holds what must be freed. */
static bool copy_fields(const char *owner, struct field_list list, struct copied_fields *copy)
{
    if (list.count && !list.fields)
        return tenure_fail("%s has a count of fields but no fields", owner);
    size_t inherited = list.base ? list.base->field_count : 0;
    size_t room = inherited + list.count + 1;
    copy->fields = calloc(room, sizeof *copy->fields);
    copy->reference_offsets = calloc(room, sizeof *copy->reference_offsets);
    copy->special_slots = calloc(room, sizeof *copy->special_slots);
    if (!copy->fields || !copy->reference_offsets || !copy->special_slots)
        return tenure_fail("no memory for the class %s", owner);
    for (size_t i = 0; i < inherited; i++) {
        const struct tenure_field_info *field = &list.base->fields[i];
        if (!copy_field(owner, &(tenure_field){field->name, field->type, field->offset}, &list,
                        copy))
            return false;
    }
    for (size_t i = 0; i < list.count; i++)
        if (!copy_field(owner, &list.fields[i], &list, copy))
            return false;
    qsort(copy->reference_offsets, copy->reference_count, sizeof(uint32_t), compare_offsets);
    return true;
}

static bool describe_fields(struct tenure_descriptor *descriptor, const tenure_class_spec *spec)
{
    bool is_array = spec->element_type != TENURE_NONE;
    size_t header_size = is_array ? sizeof(tenure_array) : sizeof(tenure_object);
    size_t least = spec->base ? max_size(spec->base->base_size, header_size) : header_size;
    size_t size = spec->size ? spec->size : least;
    if (size < least || size > MAX_CLASS_SIZE)
        return tenure_fail("the size of %s must be from %zu bytes, its %s, to 1 GiB", spec->name,
                           least, spec->base ? "base" : "header");
    descriptor->api.base_size = size;
    descriptor->api.bump = size <= TENURE_MAX_SMALL_SIZE ? round_up(size, 8) : UINT64_MAX / 2;

    struct copied_fields copy = {0};
    bool copied = copy_fields(
        spec->name,
        (struct field_list){spec->fields, spec->field_count, header_size, size, descriptor->base},
        &copy);
    descriptor->fields = copy.fields;
    descriptor->field_count = copy.count;
    descriptor->reference_offsets = copy.reference_offsets;
    descriptor->reference_count = copy.reference_count;
    descriptor->special_slots = copy.special_slots;
    descriptor->special_count = copy.special_count;
    return copied;
}

static bool describe_elements(struct tenure_descriptor *descriptor, const tenure_class_spec *spec)
{
    if (spec->element_type == TENURE_NONE)
        return true;
    size_t size = element_size(spec);
    if (!size || size > MAX_CLASS_SIZE)
        return tenure_fail("the elements of %s need a known type, and a size up to 1 GiB",
                           spec->name);
    descriptor->element_type = spec->element_type;
    descriptor->api.element_size = size;

    struct copied_fields copy = {0};
    size_t count = spec->element_type == TENURE_STRUCT ? spec->element_field_count : 0;
    bool copied = copy_fields(
        spec->name, (struct field_list){spec->element_fields, count, 0, size, NULL}, &copy);
    if (copied)
        add_slot(&copy, spec->element_type, 0);
    descriptor->element_fields = copy.fields;
    descriptor->element_field_count = copy.count;
    descriptor->element_reference_offsets = copy.reference_offsets;
    descriptor->element_reference_count = copy.reference_count;
    descriptor->element_special_slots = copy.special_slots;
    descriptor->element_special_count = copy.special_count;
    if (copied && (descriptor->api.base_size | size) & (copy.alignment - 1))
        return tenure_fail("the references in the elements of %s are not aligned", spec->name);
    return copied;
}

static void free_fields(struct tenure_field_info *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free((char *)fields[i].name);
    free(fields);
}

static void free_descriptor(struct tenure_descriptor *descriptor)
{
    free_fields(descriptor->fields, descriptor->field_count);
    free_fields(descriptor->element_fields, descriptor->element_field_count);
    free(descriptor->reference_offsets);
    free(descriptor->element_reference_offsets);
    free(descriptor->special_slots);
    free(descriptor->element_special_slots);
    free((char *)descriptor->named_by);
    free((char *)descriptor->element_named_by);
    free((char *)descriptor->api.name);
    free(descriptor);
}

/* Later steps of the path depend on each object's class, so only the first can be checked. */
static bool copy_name_path(const char *owner, const char *path,
                           const struct tenure_field_info *fields, size_t count, const char **copy)
{
    size_t length = strcspn(path, ".");
    for (const struct tenure_field_info *field = fields; count--; field++) {
        if (strlen(field->name) == length && strncmp(field->name, path, length) == 0 &&
            (field->type == TENURE_REFERENCE || field->type == TENURE_VALUE)) {
            *copy = strdup(path);
            return *copy || tenure_fail("no memory to name %s", owner);
        }
    }
    return tenure_fail("%s is named by '%s', which does not start with a reference or value of it",
                       owner, path);
}

static bool describe_naming(struct tenure_descriptor *descriptor, const char *path)
{
    if (!path && descriptor->base)
        path = descriptor->base->named_by;
    const char *name = descriptor->api.name;
    return !path || copy_name_path(name, path, descriptor->fields, descriptor->field_count,
                                   &descriptor->named_by);
}

static bool describe_element_naming(struct tenure_descriptor *descriptor, const char *path)
{
    char name[200];
    snprintf(name, sizeof name, "an element of %s", descriptor->api.name);
    return !path || copy_name_path(name, path, descriptor->element_fields,
                                   descriptor->element_field_count, &descriptor->element_named_by);
}

static uint64_t map_references(const struct tenure_descriptor *descriptor)
{
    if (descriptor->has_more_slots || descriptor->api.element_size ||
        descriptor->api.base_size > MAX_MAPPED_SIZE)
        return 0;
    uint64_t map = 0;
    for (size_t i = 0; i < descriptor->reference_count; i++)
        map |= UINT64_C(1) << descriptor->reference_offsets[i] / sizeof(tenure_half_word);
    return map;
}

static bool describe(struct tenure_descriptor *descriptor, const tenure_class_spec *spec)
{
    if (!spec->name || !*spec->name)
        return tenure_fail("a class needs a name");
    descriptor->api.header = (uintptr_t)descriptor;
    descriptor->api.data = spec->data;
    descriptor->api.name = strdup(spec->name);
    if (!descriptor->api.name)
        return tenure_fail("no memory for the class %s", spec->name);
    descriptor->base = spec->base ? header_address(spec->base->header) : NULL;
    if (!describe_fields(descriptor, spec) || !describe_elements(descriptor, spec) ||
        !describe_naming(descriptor, spec->named_by) ||
        !describe_element_naming(descriptor, spec->element_named_by))
        return false;
    descriptor->has_special_slots = descriptor->special_count || descriptor->element_special_count;
    descriptor->has_more_slots =
        descriptor->has_special_slots || descriptor->element_reference_count;
    descriptor->has_references = descriptor->has_more_slots || descriptor->reference_count;
    if (descriptor->api.bump <= TENURE_MAX_SMALL_SIZE)
        descriptor->bin =
            (uint8_t)bin_index_for(descriptor->api.bump, descriptor->has_references, false);
    descriptor->reference_map = map_references(descriptor);
    return true;
}

static bool add_class(struct tenure_descriptor *descriptor)
{
    tenure_lock();
    bool added = TABLE_HAS_ROOM(tenure_heap.classes);
    if (added)
        TABLE_PUSH(tenure_heap.classes, descriptor);
    tenure_unlock();
    return added;
}

const tenure_class *tenure_define_class_sized(const tenure_class_spec *spec, size_t size)
{
    tenure_class_spec known;
    if (!tenure_check_initialized() || !tenure_copy_sized(&known, sizeof known, spec, size))
        return NULL;
    struct tenure_descriptor *descriptor = calloc(1, sizeof *descriptor);
    if (!descriptor) {
        tenure_fail("no memory for a class");
        return NULL;
    }
    if (describe(descriptor, &known) && add_class(descriptor))
        return &descriptor->api;
    free_descriptor(descriptor);
    return NULL;
}

const tenure_class *tenure_class_of(const void *object)
{
    return &descriptor_of(object)->api;
}

void tenure_classes_shutdown(void)
{
    TABLE_EACH(descriptor, tenure_heap.classes)
        free_descriptor(*descriptor);
}
