#include "inspector/analysis/walk/guest_types.h"

#include "inspector/analysis/walk/heap_bytes.h"
#include "support/text.h"

enum {
    // Each takes a few reads while the target waits. A path that is unique to each object ends
    // here.
    MAX_GUEST_CLASSES = 100000,
    MAX_GUEST_NAME = 256,
};

struct guest_host {
    struct map by_class; // from the object that the path's first field refers to
    struct name_set names;
    VECTOR(struct heap_type *) by_name;
    struct arena arena;
    bool is_cut_short;
};

void guest_types_free(struct guest_types *guests)
{
    VECTOR_EACH(host, &guests->hosts) {
        map_free(&(*host)->by_class);
        name_set_free(&(*host)->names);
        vector_free(&(*host)->by_name);
        arena_free(&(*host)->arena);
        free(*host);
    }
    vector_free(&guests->hosts);
    map_free(&guests->by_host);
}

// Once the process has resumed, the nursery is only as it was copied. Old objects are read even
// then if need be, since a class and its name seldom move or change.
static bool read_bytes(struct heap_bytes *heap_bytes, address_t address, void *bytes, size_t size)
{
    const struct heap *heap = heap_bytes->heap;
    enum space space;
    size_t index;
    if (!heap_locate(heap, address, &space, &index))
        return false;
    const uint8_t *copy = NULL;
    if (heap_bytes->target_has_resumed && space == SPACE_NURSERY) {
        if (!heap_bytes->nursery || address + size > heap_bytes->nursery_end)
            return false;
        copy = heap_bytes->nursery + (address - heap->nursery.range.start);
    } else if (heap_bytes->target_has_resumed && space == SPACE_MAJOR && heap_bytes->copy &&
               heap_bytes->blocks[index]) {
        uint64_t offset = address - heap->blocks.items[index];
        if (offset + size > heap->block_format.size)
            return false;
        copy = heap_bytes->blocks[index] + offset;
    }
    if (copy)
        memcpy(bytes, copy, size);
    return copy || target_read(heap_bytes->target, address, bytes, size) == size;
}

static struct heap_type *type_at(struct heap_bytes *heap_bytes, address_t address)
{
    uint64_t word;
    if (!read_bytes(heap_bytes, address, &word, sizeof word))
        return NULL;
    return heap_type_of(heap_bytes->heap, word & heap_bytes->heap->objects.type_mask);
}

// The reference or tagged field that the first step of `path` names, or NULL.
static const struct field *first_field(struct heap *heap, struct heap_type *type, const char *path)
{
    heap_describe_type_safely(heap, type);
    size_t length = strcspn(path, ".");
    for (uint32_t i = 0; i < type->field_count; i++) {
        const struct field *field = &type->fields[i];
        if (strncmp(field->name, path, length) == 0 && !field->name[length] &&
            (field->type->kind == VALUE_REFERENCE || field->type->kind == VALUE_TAGGED))
            return field;
    }
    return NULL;
}

static address_t target_in(const struct heap *heap, const struct field *field, const uint8_t *slot)
{
    return field->type->kind == VALUE_TAGGED ? tagged_target(&heap->objects.values, load_u64(slot))
                                             : load_reference(&heap->objects, slot);
}

static address_t read_target(struct heap_bytes *heap_bytes, address_t owner,
                             const struct field *field)
{
    uint8_t slot[sizeof(uint64_t)];
    bool is_read = read_bytes(heap_bytes, owner + field->offset, slot,
                              min_u64(field->type->size, sizeof slot));
    return is_read ? target_in(heap_bytes->heap, field, slot) : 0;
}

// Follows what is left of `path` after its first step, which led to `address`. Returns the length
// of the string at its end, or 0.
static size_t read_name(struct heap_bytes *heap_bytes, address_t address, const char *path,
                        char *name)
{
    struct heap_type *type = type_at(heap_bytes, address);
    while (type && (path = strchr(path, '.'))) {
        const struct field *field = first_field(heap_bytes->heap, type, ++path);
        address = field ? read_target(heap_bytes, address, field) : 0;
        type = type_at(heap_bytes, address);
    }
    uint32_t length;
    if (!type || type->layout.shape != SHAPE_STRING || type->layout.element_size != 1 ||
        !read_bytes(heap_bytes, address + type->layout.length_offset, &length, sizeof length))
        return 0;
    if (length > MAX_GUEST_NAME)
        heap_add_gap(heap_bytes->heap, "a class's name is cut at %d bytes", MAX_GUEST_NAME);
    length = min_u64(length, MAX_GUEST_NAME);
    if (!length || !read_bytes(heap_bytes, address + type->layout.elements_offset, name, length))
        return 0;
    return strnlen(name, length);
}

static struct heap_type *learn_class(struct heap_bytes *heap_bytes, struct guest_host *known,
                                     struct heap_type *host, address_t class_address)
{
    char name[MAX_GUEST_NAME];
    size_t length = read_name(heap_bytes, class_address, host->layout.name_path, name);
    if (!length)
        return host;
    size_t number =
        name_set_add(&known->names, arena_format(&known->arena, "%.*s", (int)length, name));
    if (number == known->by_name.count)
        vector_push(&known->by_name, heap_add_guest_type(heap_bytes->heap, host, name, length));
    return known->by_name.items[number] ? known->by_name.items[number] : host;
}

static struct heap_type *find_class(struct heap_bytes *heap_bytes, struct heap_type *host,
                                    address_t class_address)
{
    struct guest_types *guests = &heap_bytes->guests;
    pthread_mutex_lock(&guests->lock);
    struct guest_host *known = map_get_pointer(&guests->by_host, host->index);
    if (!known) {
        known = memory_new(1, sizeof *known);
        map_put_pointer(&guests->by_host, host->index, known);
        vector_push(&guests->hosts, known);
    }
    struct heap_type *type = map_get_pointer(&known->by_class, class_address);
    if (!type && guests->class_count < MAX_GUEST_CLASSES) {
        type = learn_class(heap_bytes, known, host, class_address);
        map_put_pointer(&known->by_class, class_address, type);
        guests->class_count++;
    } else if (!type && !known->is_cut_short) {
        known->is_cut_short = true;
        heap_add_gap(heap_bytes->heap, "objects have more than %d classes; the rest are called %s",
                     MAX_GUEST_CLASSES, host->name);
    }
    pthread_mutex_unlock(&guests->lock);
    return type ? type : host;
}

struct heap_type *guest_type_of(struct heap_bytes *heap_bytes, struct guest_cache *cache,
                                const struct object *object)
{
    struct heap_type *host = object->type;
    if (cache->host != host) {
        cache->host = host;
        cache->field = first_field(heap_bytes->heap, host, host->layout.name_path);
    }
    const struct field *field = cache->field;
    if (!field)
        return host;
    address_t class_address =
        field->offset + sizeof(uint64_t) <= MAX_HEADER_SIZE
            ? target_in(heap_bytes->heap, field, object->bytes + field->offset)
            : read_target(heap_bytes, object->address, field);
    if (!class_address)
        return host;
    size_t index = class_address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - GUEST_CACHE_BITS);
    struct guest_line *line = &cache->lines[index];
    if (line->host != host || line->class_address != class_address)
        *line =
            (struct guest_line){host, class_address, find_class(heap_bytes, host, class_address)};
    return line->type;
}
