#include "inspector/analysis/dotnet/gc_handles.h"

#include "inspector/analysis/dotnet/instances.h"
#include "support/group.h"

enum {
    MAX_STRUCT_DEPTH = 3, // enough for a nullable handle in a struct in a dictionary's entry
    MANY_PINS = 64,
};

struct search {
    struct values *values;
    const struct map *ids;
    VECTOR(struct handle_keeper) keepers;
    struct map numbers;
};

static bool is_handle(const struct value_type *type)
{
    return type->name && strcmp(type->name, "System.Runtime.InteropServices.GCHandle") == 0;
}

static bool has_handle(const struct value_type *type, unsigned depth)
{
    if (!type || type->kind != VALUE_STRUCT)
        return false;
    for (uint32_t i = 0; depth < MAX_STRUCT_DEPTH && i < type->field_count; i++)
        if (has_handle(type->fields[i].type, depth + 1))
            return true;
    return is_handle(type);
}

static bool type_has_handle(struct heap *heap, struct heap_type *type)
{
    heap_describe_type(heap, type);
    for (uint32_t i = 0; i < type->field_count; i++)
        if (has_handle(type->fields[i].type, 0))
            return true;
    return has_handle(type->element, 0);
}

bool gc_handles_prepare(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    (void)context;
    (void)error;
    struct heap *heap = heap_bytes->heap;
    size_t pinned = 0;
    VECTOR_EACH(handle, &heap->handles)
        pinned += handle->kind == HANDLE_PINNED && handle->target;
    if (pinned < MANY_PINS)
        return true;
    struct walk *walk = walk_create(heap_bytes);
    struct object object;
    VECTOR_EACH(large, &heap->large)
        if (walk_find(walk, large->address, &object) && type_has_handle(heap, object.type))
            heap_bytes_load(heap_bytes, &object);
    walk_destroy(walk);
    return true;
}

static uint64_t count_wanted(struct search *search, struct value slot, unsigned depth)
{
    if (slot.form != FORM_INLINE || !has_handle(slot.type, depth))
        return 0;
    struct values *values = search->values;
    if (is_handle(slot.type)) {
        int64_t id = value_field_integer(values, slot, "handle", 0);
        return id && map_find(search->ids, id);
    }
    uint64_t count = 0;
    for (uint32_t i = 0; i < slot.type->field_count; i++)
        count +=
            count_wanted(search, value_field_slot(values, slot, &slot.type->fields[i]), depth + 1);
    return count;
}

static void note_slot(struct search *search, node_t node, struct value owner,
                      const struct field *field, struct value slot)
{
    uint64_t count = count_wanted(search, slot, 0);
    if (!count)
        return;
    uint64_t key = (uint64_t)owner.object.type->index << 32 | (field ? field->offset : 0);
    struct handle_keeper *keeper = vector_group(&search->keepers, &search->numbers, key);
    *keeper = (struct handle_keeper){keeper->count + count, node, field};
}

struct handle_keeper gc_handles_find_keeper(const struct graph *graph,
                                            const struct shortest_paths *paths,
                                            const struct map *ids)
{
    struct search search = {values_create(graph->heap_bytes), .ids = ids};
    instance_list instances = instances_find(graph, type_has_handle);
    VECTOR_EACH(node, &instances) {
        if (!shortest_paths_reach(paths, *node))
            continue;
        struct value owner = instance_value(graph, search.values, *node);
        uint32_t count;
        const struct field *fields = value_fields(owner, &count);
        for (const struct field *field = fields; count--; field++)
            note_slot(&search, *node, owner, field, value_field_slot(search.values, owner, field));
        value_load(search.values, owner, value_length(owner));
        for (uint64_t i = 0; i < value_length(owner); i++)
            note_slot(&search, *node, owner, NULL, value_element_slot(search.values, owner, i));
    }
    struct handle_keeper best = {0};
    VECTOR_EACH(keeper, &search.keepers)
        best = keeper->count > best.count ? *keeper : best;
    vector_free(&instances);
    vector_free(&search.keepers);
    map_free(&search.numbers);
    values_destroy(search.values);
    return best;
}
