#include "inspector/analysis/dotnet/instances.h"

#include "inspector/analysis/dotnet/values/collections.h"

bool *types_passing(struct heap *heap, type_test *test)
{
    size_t count = heap->types.count;
    bool *passes = memory_new(count + 1, sizeof *passes);
    for (size_t i = 0; i < count; i++)
        passes[i] = test(heap, heap->types.items[i]);
    return passes;
}

instance_list instances_find(const struct graph *graph, type_test *test)
{
    size_t type_count = graph->heap->types.count;
    bool *is_wanted = types_passing(graph->heap, test);
    bool is_any_wanted = memchr(is_wanted, true, type_count);
    instance_list instances = {0};
    if (is_any_wanted)
        NODE_OF_TYPES_EACH(node, graph, is_wanted)
            vector_push(&instances, node);
    free(is_wanted);
    return instances;
}

struct filled_array instance_filled_array(const struct graph *graph, struct values *values,
                                          node_t node)
{
    struct value owner = instance_value(graph, values, node);
    struct collection collection;
    if (value_is_a(values, owner, "System.IO.MemoryStream"))
        return (struct filled_array){value_address(values, value_field(values, owner, "_buffer")),
                                     value_field_integer(values, owner, "_length", 0)};
    if (value_has_shape(owner, SHAPE_PLAIN) && collection_open(values, owner, &collection))
        return (struct filled_array){value_address(values, collection.storage), collection.count};
    return (struct filled_array){0};
}

address_t *thread_static_values(const struct heap *heap, const char *field)
{
    address_t *values = memory_new(heap->threads.count + 1, sizeof *values);
    VECTOR_EACH(root, &heap->roots)
        if (root->kind == ROOT_THREAD_STATIC && root->thread != NO_THREAD && root->name &&
            strcmp(root->name, field) == 0)
            values[root->thread] = root->value;
    return values;
}
