#include "target-runtime/src/mutator/class.h"

#include <string.h>

#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/object.h"
#include "target-runtime/src/options.h"

#define MAX_CLASS_SIZE GIB

/* 0 for what a field cannot be. */
static size_t type_size(tenure_type type)
{
    switch (type) {
    case TENURE_REFERENCE:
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
        return 8;
    default:
        return 0;
    }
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
};

static bool check_field(const char *owner, const tenure_field *field, const struct field_list *list)
{
    size_t size = type_size(field->type);
    if (!field->name || !size)
        return tenure_fail("a field of %s has no name, or a type that no field can have", owner);
    if (field->offset < list->start || field->offset + size > list->end)
        return tenure_fail("%s.%s, %zu bytes at offset %u, is outside bytes %zu to %zu", owner,
                           field->name, size, field->offset, list->start, list->end);
    if (field->type == TENURE_REFERENCE && field->offset % size)
        return tenure_fail("%s.%s is a reference at an offset that is not a multiple of %zu", owner,
                           field->name, size);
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
};

/* On failure, `copy` holds what must be freed. */
static bool copy_fields(const char *owner, struct field_list list, struct copied_fields *copy)
{
    if (list.count && !list.fields)
        return tenure_fail("%s has a count of fields but no fields", owner);
    copy->fields = calloc(list.count + 1, sizeof *copy->fields);
    copy->reference_offsets = calloc(list.count + 1, sizeof *copy->reference_offsets);
    if (!copy->fields || !copy->reference_offsets)
        return tenure_fail("no memory for the class %s", owner);
    for (size_t i = 0; i < list.count; i++) {
        const tenure_field *field = &list.fields[i];
        if (!check_field(owner, field, &list))
            return false;
        char *name = strdup(field->name);
        if (!name)
            return tenure_fail("no memory for the class %s", owner);
        copy->fields[copy->count++] =
            (struct tenure_field_info){.name = name, .type = field->type, .offset = field->offset};
        if (field->type == TENURE_REFERENCE)
            copy->reference_offsets[copy->reference_count++] = field->offset;
    }
    qsort(copy->reference_offsets, copy->reference_count, sizeof(uint32_t), compare_offsets);
    return true;
}

static bool describe_fields(struct tenure_descriptor *descriptor, const tenure_class_spec *spec)
{
    bool is_array = spec->element_type != TENURE_NONE;
    size_t header_size = is_array ? sizeof(tenure_array) : sizeof(tenure_object);
    size_t size = spec->size ? spec->size : header_size;
    if (size < header_size || size > MAX_CLASS_SIZE)
        return tenure_fail("the size of %s must be from %zu bytes, its header, to 1 GiB",
                           spec->name, header_size);
    descriptor->api.base_size = size;

    struct copied_fields copy = {0};
    bool copied = copy_fields(
        spec->name, (struct field_list){spec->fields, spec->field_count, header_size, size}, &copy);
    descriptor->fields = copy.fields;
    descriptor->field_count = copy.count;
    descriptor->reference_offsets = copy.reference_offsets;
    descriptor->reference_count = copy.reference_count;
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
    bool copied =
        copy_fields(spec->name, (struct field_list){spec->element_fields, count, 0, size}, &copy);
    descriptor->element_fields = copy.fields;
    descriptor->element_field_count = copy.count;
    descriptor->element_reference_offsets = copy.reference_offsets;
    descriptor->element_reference_count =
        spec->element_type == TENURE_REFERENCE ? 1 : copy.reference_count;
    if (copied && descriptor->element_reference_count &&
        (descriptor->api.base_size | size) % type_size(TENURE_REFERENCE))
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
    free((char *)descriptor->api.name);
    free(descriptor);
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
    if (!describe_fields(descriptor, spec) || !describe_elements(descriptor, spec))
        return false;
    descriptor->has_references = descriptor->reference_count || descriptor->element_reference_count;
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
