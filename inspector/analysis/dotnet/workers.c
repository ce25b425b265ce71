#include "inspector/analysis/dotnet/workers.h"

enum {
    LEAST_WORKERS = 4 // at each queue, on average
};

// These let one waiter through at a time.
static bool hands_out_work(const struct heap_type *type)
{
    return strcmp(type->name, "System.Threading.Semaphore") == 0 ||
           strcmp(type->name, "System.Threading.AutoResetEvent") == 0;
}

bool threads_share_work(const struct graph *graph, const thread_list *threads, enum wait_kind kind)
{
    struct map members = {0}, waiters = {0}, queues = {0};
    VECTOR_EACH(thread, threads) {
        map_add(&members, (*thread)->tid);
        // All three are built on Monitor.Wait.
        if ((kind == WAIT_QUEUE || kind == WAIT_SEMAPHORE || kind == WAIT_PULSE) &&
            (*thread)->wait.object) {
            map_add(&waiters, (*thread)->tid);
            map_add(&queues, (*thread)->wait.object);
        }
    }
    VECTOR_EACH(root, &graph->root_table.placed) {
        if (kind == WAIT_HANDLE && root->thread && map_find(&members, root->thread->tid) &&
            hands_out_work(root->object.type)) {
            map_add(&waiters, root->thread->tid);
            map_add(&queues, root->object.address);
        }
    }
    bool is_shared =
        2 * waiters.count > threads->count && queues.count * LEAST_WORKERS <= waiters.count;
    map_free(&members);
    map_free(&waiters);
    map_free(&queues);
    return is_shared;
}
