#include "inspector/analysis/dotnet/instances.h"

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
    for (node_t node = 0; is_any_wanted && node < graph->digraph.node_count; node++)
        if (is_wanted[graph->types[node]])
            vector_push(&instances, node);
    free(is_wanted);
    return instances;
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
