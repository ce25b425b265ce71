#include "inspector/analysis/threads/deadlocks.h"

#include "inspector/analysis/threads/instances.h"

static bool is_reader_writer_lock(struct heap *heap, struct heap_type *type)
{
    return type_is_a(heap, type, "System.Threading.ReaderWriterLockSlim");
}

// The lock's own methods are on the stack, and keep it in their frames.
static void find_writer(wait_list *waits, const struct graph *graph, struct values *values,
                        const struct map *thread_by_managed_id, node_t node)
{
    struct value lock = instance_value(graph, values, node);
    int64_t writer = value_integer_or(
        values, value_field(values, lock, "writeLockOwnerId|_writeLockOwnerId"), -1);
    for (const struct resolved_root *root = NULL; (root = graph_root(graph, node, root));) {
        struct wait *wait = root->thread && root->frame ? wait_of(waits, root->thread) : NULL;
        if (!wait || wait->kind != WAIT_READER_WRITER_LOCK ||
            !text_matches("System.Threading.ReaderWriterLockSlim.TryEnter*", root->frame->name))
            continue;
        const struct heap_thread *holder = map_get_pointer(thread_by_managed_id, writer);
        // A thread may hold one such lock while it waits for another.
        if (holder == wait->thread)
            continue;
        wait->object = lock.object;
        wait->holder = holder;
    }
}

static void find_writers(wait_list *waits, const struct graph *graph, struct values *values)
{
    struct map thread_by_managed_id = {0};
    VECTOR_EACH(wait, waits) {
        struct value id = value_field(values, value_at(values, wait->thread->object), "managed_id");
        if (id.form == FORM_INLINE)
            map_put_pointer(&thread_by_managed_id, value_integer_or(values, id, 0), wait->thread);
    }
    instance_list locks = instances_find(graph, is_reader_writer_lock);
    VECTOR_EACH(node, &locks)
        find_writer(waits, graph, values, &thread_by_managed_id, *node);
    vector_free(&locks);
    map_free(&thread_by_managed_id);
}

static struct wait *awaited(const wait_list *waits, const struct wait *wait)
{
    return wait->holder && wait->thread->wait.limit == WAIT_FOREVER ? wait_of(waits, wait->holder)
                                                                    : NULL;
}

// Where following the holders from a thread leads.
struct fate {
    size_t search;   // 1 + the index of the thread from which it was first reached
    size_t deadlock; // 1 + its index; 0 for none
    bool is_inside;
};

struct search {
    const wait_list *waits;
    struct fate *fates;
    deadlock_list deadlocks;
    struct map deadlock_by_abandoned_lock;
};

static struct fate *fate_of(const struct search *search, const struct wait *wait)
{
    return &search->fates[wait - search->waits->items];
}

static size_t add_deadlock(struct search *search, const struct wait *wait)
{
    struct deadlock deadlock = {0};
    for (; wait && !fate_of(search, wait)->is_inside; wait = awaited(search->waits, wait)) {
        fate_of(search, wait)->is_inside = true;
        vector_push(&deadlock.threads, wait->thread);
    }
    vector_push(&search->deadlocks, deadlock);
    return search->deadlocks.count;
}

static size_t judge_end(struct search *search, const struct wait *last)
{
    if (!last->is_abandoned || last->thread->wait.limit != WAIT_FOREVER)
        return 0;
    uint64_t *known = map_at(&search->deadlock_by_abandoned_lock, last->object.address);
    return *known ? *known : (*known = add_deadlock(search, last));
}

static void follow(struct search *search, const struct wait *start)
{
    size_t first = start - search->waits->items;
    const struct wait *wait = start, *last = start;
    for (; wait && !fate_of(search, wait)->search; wait = awaited(search->waits, wait)) {
        fate_of(search, wait)->search = first + 1;
        last = wait;
    }
    size_t deadlock = !wait ? judge_end(search, last)
                      : fate_of(search, wait)->search == first + 1
                          ? add_deadlock(search, wait)
                          : fate_of(search, wait)->deadlock;
    for (wait = start; deadlock && wait && !fate_of(search, wait)->deadlock;
         wait = awaited(search->waits, wait))
        fate_of(search, wait)->deadlock = deadlock;
}

static deadlock_list find_deadlocks(const wait_list *waits)
{
    struct search search = {.waits = waits,
                            .fates = memory_new(waits->count + 1, sizeof(struct fate))};
    VECTOR_EACH(wait, waits)
        if (!fate_of(&search, wait)->search)
            follow(&search, wait);
    for (size_t i = 0; search.deadlocks.count && i < waits->count; i++)
        if (search.fates[i].deadlock && !search.fates[i].is_inside)
            vector_push(&search.deadlocks.items[search.fates[i].deadlock - 1].behind,
                        waits->items[i].thread);
    map_free(&search.deadlock_by_abandoned_lock);
    free(search.fates);
    return search.deadlocks;
}

struct blockage blockage_find(const struct graph *graph, struct values *values, bool wants_awaits)
{
    struct blockage blockage = {.waits = waits_list(graph->heap_bytes),
                                .pool = pool_read(graph, values)};
    if (waits_include(&blockage.waits, WAIT_READER_WRITER_LOCK))
        find_writers(&blockage.waits, graph, values);
    if (wants_awaits || waits_include(&blockage.waits, WAIT_TASK))
        blockage.awaits = awaits_find(graph, values, &blockage.waits, &blockage.pool, wants_awaits);
    VECTOR_EACH(wait, &blockage.waits) {
        const struct await *cause = awaits_cause_of(&blockage.awaits, wait->thread);
        if (cause && cause->runner != wait->thread)
            wait->holder = cause->runner;
    }
    blockage.contexts = awaits_blocked_contexts(&blockage.awaits, values);
    blockage.deadlocks = find_deadlocks(&blockage.waits);
    return blockage;
}

void blockage_free(struct blockage *blockage)
{
    VECTOR_EACH(deadlock, &blockage->deadlocks) {
        vector_free(&deadlock->threads);
        vector_free(&deadlock->behind);
    }
    vector_free(&blockage->deadlocks);
    free((void *)blockage->contexts);
    awaits_free(&blockage->awaits);
    pool_free(&blockage->pool);
    vector_free(&blockage->waits);
}
