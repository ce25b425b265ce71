#include "inspector/analysis/native/pointers.h"

#include "inspector/analysis/dotnet/native_fields.h"
#include "inspector/analysis/values/value.h"
#include "support/parallel.h"
#include "support/sort.h"

enum {
    WORD = sizeof(address_t),
    // A pointer that was aligned, or moved past a header, lies near the start of its block.
    FARTHEST_INTERIOR = 2 * PAGE_BYTES,
    MOST_VISITED = 1 << 16, // fields of one type, with those of its structs
};

// A place where an address may be kept.
struct slot {
    uint32_t offset, field;
    bool is_integer; // so it is believed only if it is just what malloc returned
};

typedef VECTOR(struct slot) slot_list;
typedef VECTOR(struct native_pointer) pointer_list;

struct type_slots {
    slot_list fields, elements;
    uint32_t closed_flag;
};

struct search {
    struct heap *heap;
    const struct malloc_heap *blocks;
    struct type_slots *by_type;
    size_t type_count;
    pointer_list found[MAX_WORKERS];
};

struct slot_lister {
    struct heap *heap;
    const char *class_name; // NULL if the fields need no names
    slot_list *slots;
    uint64_t size; // that the slots must lie in
    text_buffer path;
    unsigned visited;
};

static void list_slots(struct slot_lister *lister, const struct value_type *type, uint64_t offset,
                       unsigned depth);

static void list_field(struct slot_lister *lister, const struct field *field, uint64_t offset,
                       unsigned depth)
{
    const char *name;
    size_t before = lister->path.count, length = field_source_name(field, &name);
    text_format(&lister->path, "%s%.*s", before ? "." : "", (int)length, name);
    list_slots(lister, field->type, offset + field->offset, depth + 1);
    lister->path.count = before;
}

static void list_slots(struct slot_lister *lister, const struct value_type *type, uint64_t offset,
                       unsigned depth)
{
    if (!type || depth > MAX_NAME_NESTING || lister->visited++ > MOST_VISITED)
        return;
    if (type->kind == VALUE_STRUCT && !class_points_into_runtime(type->name))
        for (uint32_t i = 0; i < type->field_count && lister->visited <= MOST_VISITED; i++)
            list_field(lister, &type->fields[i], offset, depth);
    bool is_integer = type->kind == VALUE_SIGNED || type->kind == VALUE_UNSIGNED;
    if ((!is_integer && type->kind != VALUE_POINTER) || type->size != WORD ||
        offset + WORD > lister->size)
        return;
    struct heap *heap = lister->heap;
    vector_push(lister->slots, (struct slot){offset, heap->native.fields.count, is_integer});
    if (lister->class_name)
        vector_push(&heap->native.fields,
                    (struct native_field){lister->class_name, arena_format(&heap->arena, "%.*s",
                                                                           (int)lister->path.count,
                                                                           lister->path.items)});
}

static void list_element_slots(struct heap *heap, const struct heap_type *type, const char *name,
                               slot_list *slots)
{
    struct slot_lister lister = {heap, name, slots, .size = type->layout.element_size};
    text_format(&lister.path, "[]");
    list_slots(&lister, type->element, 0, 0);
    vector_free(&lister.path);
}

static void list_type_slots(struct heap *heap, struct heap_type *type, struct type_slots *slots)
{
    heap_describe_type(heap, type);
    struct slot_lister lister = {heap, type->name, &slots->fields, .size = type->layout.base_size};
    for (uint32_t i = 0; i < type->field_count; i++) {
        uint32_t up = type->fields[i].inherited;
        if (!class_points_into_runtime(up && up <= type->base_count ? type->bases[up - 1]
                                                                    : type->name))
            list_field(&lister, &type->fields[i], 0, 0);
    }
    vector_free(&lister.path);
    if (type->layout.shape == SHAPE_ARRAY)
        list_element_slots(heap, type, type->name, &slots->elements);
    uint32_t flag = type_closed_flag(type);
    slots->closed_flag = flag < type->layout.base_size ? flag : 0;
}

static bool is_block(const struct malloc_heap *blocks, address_t value)
{
    const struct malloc_block *block = malloc_heap_find(blocks, value);
    return block && value == block->address + MALLOC_HEADER;
}

static void check_slots(const struct malloc_heap *blocks, const slot_list *slots,
                        const uint8_t *bytes, address_t object, pointer_list *found)
{
    VECTOR_EACH(slot, slots) {
        address_t value = load_u64(bytes + slot->offset);
        const struct malloc_block *block = value % WORD ? NULL : malloc_heap_find(blocks, value);
        uint64_t depth = block ? value - block->address - MALLOC_HEADER : UINT64_MAX;
        if (depth <= (slot->is_integer ? 0 : FARTHEST_INTERIOR) && found->count < MAX_LIST_LENGTH)
            vector_push(found, (struct native_pointer){object, block - blocks->blocks.items,
                                                       slot->field, depth > 0});
    }
}

// A large array of numbers may be most of the heap, so it is searched only if it starts with an
// address.
static bool is_worth_loading(const struct malloc_heap *blocks, const struct object *object,
                             const slot_list *elements)
{
    const struct type_layout *layout = &object->type->layout;
    if (!elements->count || object->space != SPACE_LARGE || layout_has_references(layout))
        return elements->count;
    VECTOR_EACH(slot, elements)
        if (!slot->is_integer)
            return true;
    for (uint64_t at = layout->elements_offset; at + WORD <= min_u64(object->size, MAX_HEADER_SIZE);
         at += WORD)
        if (is_block(blocks, load_u64(object->bytes + at)))
            return true;
    return false;
}

void native_pointers_prepare(struct heap_bytes *heap_bytes, const struct malloc_heap *blocks)
{
    struct heap *heap = heap_bytes->heap;
    struct walk *walk = walk_create(heap_bytes);
    slot_list slots = {0};
    VECTOR_EACH(large, &heap->large) {
        struct object object;
        if (!walk_find(walk, large->address, &object) || object.type->layout.element_size < WORD ||
            layout_has_references(&object.type->layout))
            continue;
        heap_describe_type(heap, object.type);
        slots.count = 0;
        list_element_slots(heap, object.type, NULL, &slots);
        if (is_worth_loading(blocks, &object, &slots))
            heap_bytes_load(heap_bytes, &object);
    }
    vector_free(&slots);
    walk_destroy(walk);
}

static void search_region(void *context, struct walk *walk)
{
    struct search *search = context;
    pointer_list *found = &search->found[walk->worker];
    struct cursor cursor = walk_cursor(walk);
    for (struct object object; cursor_next(&cursor, &object);) {
        if (object.type->index >= search->type_count)
            continue;
        const struct type_layout *layout = &object.type->layout;
        const struct type_slots *slots = &search->by_type[object.type->index];
        bool has_elements = is_worth_loading(search->blocks, &object, &slots->elements);
        if (!slots->fields.count && !has_elements) {
            cursor_skip_alike(&cursor, &object);
            continue;
        }
        struct object whole = object;
        if (!heap_bytes_load(walk->heap_bytes, &whole) ||
            (slots->closed_flag && (whole.bytes[slots->closed_flag] & 1)))
            continue;
        check_slots(search->blocks, &slots->fields, whole.bytes, whole.address, found);
        uint64_t length = has_elements ? object_length(&whole) : 0;
        for (uint64_t i = 0, at = layout->elements_offset;
             i < length && at + layout->element_size <= whole.size; i++, at += layout->element_size)
            check_slots(search->blocks, &slots->elements, whole.bytes + at, whole.address, found);
    }
}

// Describing a class's statics takes many reads, so their words are looked at first.
static void search_statics(struct search *search, struct class_statics *statics)
{
    bool has_address = false;
    for (uint32_t i = 0; i < statics->word_count && !has_address; i++)
        has_address = malloc_heap_find(search->blocks, statics->words[i]);
    if (!has_address)
        return;
    heap_describe_statics(search->heap, statics);
    if (!statics->type || class_points_into_runtime(statics->class_name))
        return;
    slot_list slots = {0};
    struct slot_lister lister = {search->heap, statics->class_name, &slots,
                                 .size = (uint64_t)statics->word_count * WORD};
    for (uint32_t i = 0; i + statics->constant_count < statics->type->field_count; i++)
        list_field(&lister, &statics->type->fields[i], 0, 0);
    check_slots(search->blocks, &slots, (const uint8_t *)statics->words, 0, &search->found[0]);
    vector_free(&lister.path);
    vector_free(&slots);
}

COMPARATOR(compare_pointers, struct native_pointer,
           ASCENDING(block) || ASCENDING(object) || ASCENDING(field))

// Few of the fields that could point at a block do.
static void drop_unused_fields(struct native_memory *native)
{
    uint32_t *numbers = memory_new(native->fields.count, sizeof *numbers), kept = 0;
    VECTOR_EACH(pointer, &native->pointers)
        numbers[pointer->field] = 1;
    for (size_t i = 0; i < native->fields.count; i++)
        if (numbers[i])
            native->fields.items[numbers[i] = kept++] = native->fields.items[i];
    native->fields.count = kept;
    VECTOR_EACH(pointer, &native->pointers)
        pointer->field = numbers[pointer->field];
    free(numbers);
}

bool native_pointers_find(struct heap_bytes *heap_bytes, const struct census *census,
                          const struct malloc_heap *blocks, struct error *error)
{
    struct heap *heap = heap_bytes->heap;
    size_t count = census->by_type.count;
    struct search search = {heap, blocks, memory_new(count, sizeof *search.by_type),
                            .type_count = count};
    for (size_t i = 0; i < count; i++)
        if (census->by_type.items[i].count)
            list_type_slots(heap, heap->types.items[i], &search.by_type[i]);
    VECTOR_EACH(statics, &heap->statics)
        search_statics(&search, statics);
    bool succeeded = walk_heap(heap_bytes, search_region, &search, error);
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        vector_append(&heap->native.pointers, &search.found[i]);
        vector_free(&search.found[i]);
    }
    vector_sort(&heap->native.pointers, compare_pointers);
    drop_unused_fields(&heap->native);
    for (size_t i = 0; i < count; i++) {
        vector_free(&search.by_type[i].fields);
        vector_free(&search.by_type[i].elements);
    }
    free(search.by_type);
    return succeeded;
}
