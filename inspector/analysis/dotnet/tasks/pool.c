#include "inspector/analysis/dotnet/tasks/pool.h"

// Those of the threads that are running a work item.
static thread_list pool_workers(const struct heap *heap)
{
    thread_list workers = {0};
    VECTOR_EACH(thread, &heap->threads) {
        for (size_t i = thread->frames.count; i-- > 0;) {
            if (strcmp(thread->frames.items[i].name,
                       "System.Threading.ThreadPoolWorkQueue.Dispatch") == 0) {
                vector_push(&workers, thread);
                break;
            }
        }
    }
    return workers;
}

// The shared queue is a chain of segments, and each worker has a queue of its own.
static bool is_queue(struct heap *heap, struct heap_type *type)
{
    (void)heap;
    return strcmp(type->name, "System.Threading.ThreadPoolWorkQueue.QueueSegment") == 0 ||
           strcmp(type->name, "System.Threading.ThreadPoolWorkQueue.WorkStealingQueue") == 0;
}

struct pool pool_read(const struct graph *graph, struct values *values)
{
    struct pool pool = {graph->heap->execution.pool, pool_workers(graph->heap), {0}};
    if (!pool.state.is_known)
        pool.state.busy = pool.workers.count;
    instance_list queues = instances_find(graph, is_queue);
    // Taking an item clears its slot.
    VECTOR_EACH(queue, &queues) {
        struct value items =
            value_field(values, instance_value(graph, values, *queue), "nodes|m_array");
        if (!value_is_a(values, items, "System.Threading.IThreadPoolWorkItem[]"))
            continue;
        for (uint64_t i = 0; i < value_length(items); i++) {
            address_t item = value_address(values, value_element_slot(values, items, i));
            if (item)
                vector_push(&pool.queued, item);
        }
    }
    vector_free(&queues);
    return pool;
}

void pool_free(struct pool *pool)
{
    vector_free(&pool->workers);
    vector_free(&pool->queued);
}
