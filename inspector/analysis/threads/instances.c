#include "inspector/analysis/threads/instances.h"

instance_list instances_find(const struct graph *graph, type_test *test)
{
    struct heap *heap = graph->heap;
    size_t type_count = heap->types.count;
    bool *is_wanted = memory_new(type_count + 1, sizeof *is_wanted), is_any_wanted = false;
    for (size_t i = 0; i < type_count; i++)
        is_any_wanted |= is_wanted[i] = test(heap, heap->types.items[i]);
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
