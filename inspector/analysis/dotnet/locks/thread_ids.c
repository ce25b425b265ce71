#include "inspector/analysis/dotnet/locks/thread_ids.h"

static bool is_thread(struct heap *heap, struct heap_type *type)
{
    (void)heap;
    return strcmp(type->name, "System.Threading.InternalThread") == 0;
}

static uint64_t number_in(struct values *values, struct value thread, const char *field)
{
    return (uint32_t)value_field_integer(values, thread, field, 0);
}

// The object of a thread that has exited shows its numbers until it is collected. After that, only
// a gap in the managed ids shows that there was such a thread.
struct thread_ids thread_ids_read(const struct graph *graph, struct values *values)
{
    struct thread_ids ids = {0};
    struct map lock_ids = {0}, native_ids = {0}, managed_ids = {0};
    instance_list objects = instances_find(graph, is_thread);
    VECTOR_EACH(node, &objects) {
        struct value object = instance_value(graph, values, *node);
        if (!map_add(&managed_ids, number_in(values, object, "managed_id")))
            continue;
        ++*map_at(&lock_ids, number_in(values, object, "small_id"));
        ++*map_at(&native_ids, number_in(values, object, "thread_id"));
    }
    uint64_t first_gap = 1;
    while (map_find(&managed_ids, first_gap))
        first_gap++;
    VECTOR_EACH(thread, &graph->heap->threads) {
        struct value object = value_at(values, thread->object);
        uint64_t id = number_in(values, object, "managed_id");
        uint64_t native_id = number_in(values, object, "thread_id");
        if (!id)
            continue;
        map_put_pointer(&ids.by_managed_id, id, thread);
        map_put_pointer(&ids.by_native_id, native_id, thread);
        if (id < first_gap && *map_at(&lock_ids, thread->lock_id) == 1)
            map_add(&ids.first_with_lock_id, thread->tid);
        if (id < first_gap && *map_at(&native_ids, native_id) == 1)
            map_add(&ids.first_with_native_id, thread->tid);
    }
    vector_free(&objects);
    map_free(&lock_ids);
    map_free(&native_ids);
    map_free(&managed_ids);
    return ids;
}

void thread_ids_free(struct thread_ids *ids)
{
    map_free(&ids->by_managed_id);
    map_free(&ids->by_native_id);
    map_free(&ids->first_with_lock_id);
    map_free(&ids->first_with_native_id);
}
