#include "inspector/analysis/dotnet/locks/reader_writer_locks.h"

#include "support/group.h"

enum {
    READER_MASK = 0x0fffffff // of ReaderWriterLockSlim.owners, which counts the upgrader too
};

static const char SLIM[] = "System.Threading.ReaderWriterLockSlim";

// A slim lock has an event and a count of waiters for each way to wait.
static const struct {
    const char *method, *event, *count;
    enum lock_mode mode;
} QUEUES[] = {
    {"*.TryEnterReadLock*", "readEvent|_readEvent", "numReadWaiters|_numReadWaiters", LOCK_READ},
    {"*.TryEnterUpgradeableReadLock*", "upgradeEvent|_upgradeEvent",
     "numUpgradeWaiters|_numUpgradeWaiters", LOCK_UPGRADEABLE},
    {"*.TryEnterWriteLock*", "writeEvent|_writeEvent", "numWriteWaiters|_numWriteWaiters",
     LOCK_WRITE},
    {"*.TryEnterWriteLock*", "waitUpgradeEvent|_waitUpgradeEvent",
     "numWriteUpgradeWaiters|_numWriteUpgradeWaiters", LOCK_WRITE},
};

struct finder {
    const struct graph *graph;
    struct values *values;
    const struct thread_ids *ids;
    wait_list *waits;
    VECTOR(thread_list) readers;
    struct map reader_numbers; // by key_of
    uint64_t *evidence;        // by thread, for the lock that it has been given so far
};

// Each app domain numbers its own locks.
static uint64_t key_of(struct finder *finder, struct value owner)
{
    return (uint64_t)value_field_integer(finder->values, owner, "lockID|_lockID", 0) << 16 ^
           owner.object.type->domain;
}

// A slim lock only counts its readers. Each thread lists what it reads in a thread static.
static void index_readers(struct finder *finder)
{
    const struct heap *heap = finder->graph->heap;
    struct map seen = {0};
    VECTOR_EACH(root, &heap->roots) {
        if (root->kind != ROOT_THREAD_STATIC || root->thread == NO_THREAD || !root->name ||
            strcmp(root->name, "System.Threading.ReaderWriterLockSlim.t_rwc") != 0)
            continue;
        for (struct value entry = value_at(finder->values, root->value);
             entry.form == FORM_OBJECT && map_add(&seen, entry.object.address);
             entry = value_field(finder->values, entry, "next")) {
            if (value_field_integer(finder->values, entry, "readercount", 0) <= 0)
                continue;
            thread_list *readers =
                vector_group(&finder->readers, &finder->reader_numbers, key_of(finder, entry));
            vector_push(readers, &heap->threads.items[root->thread]);
        }
    }
    map_free(&seen);
}

static const struct heap_thread *thread_in(struct finder *finder, struct value lock,
                                           const char *field, bool *has_exited)
{
    int64_t id = value_field_integer(finder->values, lock, field, 0);
    const struct heap_thread *thread = map_get_pointer(&finder->ids->by_managed_id, id);
    *has_exited = id > 0 && !thread;
    return thread;
}

static bool is_in_method(const struct heap_thread *thread, const char *pattern)
{
    VECTOR_EACH(frame, &thread->frames)
        if (text_matches(pattern, frame->name))
            return true;
    return false;
}

// A stale slot may have the event of an earlier wait, but the present one is in several frames.
static void find_slim_waiters(struct finder *finder, struct value lock, size_t queue)
{
    const struct graph *graph = finder->graph;
    struct value event = value_field(finder->values, lock, QUEUES[queue].event);
    node_t node = graph_node(graph, value_address(finder->values, event));
    struct map counts = {0};
    for (const struct resolved_root *root = NULL;
         node != NO_NODE && (root = graph_root(graph, node, root));) {
        struct wait *wait = root->thread ? wait_of(finder->waits, root->thread) : NULL;
        if (!wait || wait->kind != WAIT_READER_WRITER_LOCK || !root->method ||
            !text_matches("*System.Threading.*", root->method->name) ||
            !is_in_method(wait->thread, QUEUES[queue].method))
            continue;
        uint64_t count = ++*map_at(&counts, wait->thread->tid);
        uint64_t *best = &finder->evidence[wait - finder->waits->items];
        if (count > *best) {
            *best = count;
            wait->object = lock.object;
            wait->mode = QUEUES[queue].mode;
        }
    }
    map_free(&counts);
}

// These two are false if the lock is not in use.
static bool read_slim(struct finder *finder, struct value value, struct reader_writer_lock *lock)
{
    int64_t owners = value_field_integer(finder->values, value, "owners|_owners", 0);
    if (!owners)
        return false;
    lock->writer =
        thread_in(finder, value, "writeLockOwnerId|_writeLockOwnerId", &lock->has_exited_writer);
    lock->upgrader = thread_in(finder, value, "upgradeLockOwnerId|_upgradeLockOwnerId",
                               &lock->has_exited_upgrader);
    const uint64_t *number = map_find(&finder->reader_numbers, key_of(finder, value));
    if (number && finder->readers.items)
        vector_append(&lock->readers, &finder->readers.items[*number - 1]);
    uint64_t known = lock->readers.count + (lock->upgrader || lock->has_exited_upgrader);
    // The counts disagree while a thread is changing them.
    if (!value_field_integer(finder->values, value, "myLock", 0) &&
        !value_field_integer(finder->values, value, "_spinLock._isLocked", 0))
        lock->exited_readers = max_u64(owners & READER_MASK, known) - known;
    for (size_t i = 0; i < COUNT_OF(QUEUES); i++)
        if (value_field_integer(finder->values, value, QUEUES[i].count, 0))
            find_slim_waiters(finder, value, i);
    return true;
}

static const struct heap_thread *classic_holder(struct finder *finder, int64_t id,
                                                struct reader_writer_lock *lock)
{
    const struct heap_thread *thread = map_get_pointer(&finder->ids->by_native_id, (uint32_t)id);
    lock->is_in_doubt |= thread && !map_find(&finder->ids->first_with_native_id, thread->tid);
    return thread;
}

// Readers wait for a pulse on the lock itself, and writers for one on its queue.
static bool read_classic(struct finder *finder, struct value value, struct reader_writer_lock *lock)
{
    struct values *values = finder->values;
    int64_t state = value_field_integer(finder->values, value, "state", 0);
    if (!state)
        return false;
    if (state < 0) {
        lock->writer = classic_holder(
            finder, value_field_integer(finder->values, value, "writer_lock_owner", 0), lock);
        lock->has_exited_writer = !lock->writer;
    }
    struct value buckets = value_field(values, value, "reader_locks.buckets|_buckets");
    for (uint64_t i = 0; state > 0 && i < value_length(buckets); i++) {
        int64_t id =
            value_field_integer(finder->values, value_element(values, buckets, i), "key", 0);
        const struct heap_thread *reader = classic_holder(finder, id, lock);
        lock->exited_readers += id && !reader;
        if (reader)
            vector_push(&lock->readers, reader);
    }
    address_t queue = value_address(values, value_field(values, value, "writer_queue"));
    VECTOR_EACH(wait, finder->waits) {
        address_t pulsed = wait->thread->wait.object;
        if (wait->kind == WAIT_READER_WRITER_LOCK && pulsed &&
            (pulsed == queue || pulsed == value.object.address)) {
            wait->object = value.object;
            wait->mode = pulsed == queue ? LOCK_WRITE : LOCK_READ;
        }
    }
    return true;
}

static void wait_behind(struct wait *wait, enum lock_mode mode, const struct heap_thread *holder,
                        bool has_exited)
{
    wait->is_abandoned |= has_exited;
    if (holder && holder != wait->thread)
        wait_add_holder(wait, (struct holder){holder, mode});
}

static void add_holders(const wait_list *waits, struct wait *wait,
                        const struct reader_writer_lock *lock)
{
    wait_behind(wait, LOCK_WRITE, lock->writer, lock->has_exited_writer);
    if (wait->mode != LOCK_READ && (!lock->writer || lock->upgrader != lock->writer))
        wait_behind(wait, LOCK_UPGRADEABLE, lock->upgrader, lock->has_exited_upgrader);
    if (wait->mode == LOCK_WRITE) {
        wait->is_abandoned |= lock->exited_readers > 0;
        // Only an upgrade can pass the thread's own read lock.
        VECTOR_EACH(reader, &lock->readers)
            if (*reader != wait->thread || *reader != lock->upgrader)
                wait_add_holder(wait, (struct holder){*reader, LOCK_READ});
    } else if (!wait->holder && !wait->is_abandoned) {
        // No new reader is let in while a writer waits.
        VECTOR_EACH(other, waits)
            if (other->mode == LOCK_WRITE && other->object.address == lock->object.address)
                wait_behind(wait, LOCK_QUEUED, other->thread, false);
        return;
    }
    wait->may_be_abandoned = lock->is_in_doubt && wait->holder && !wait->is_abandoned;
}

static bool is_lock(struct heap *heap, struct heap_type *type)
{
    return type_is_a(heap, type, SLIM) ||
           strcmp(type->name, "System.Threading.ReaderWriterLock") == 0;
}

reader_writer_list reader_writer_locks_find(const struct graph *graph, struct values *values,
                                            const struct thread_ids *ids, wait_list *waits)
{
    struct finder finder = {graph, values, ids, waits,
                            .evidence = memory_new(waits->count + 1, sizeof(uint64_t))};
    reader_writer_list locks = {0};
    struct map numbers = {0};
    index_readers(&finder);
    instance_list nodes = instances_find(graph, is_lock);
    VECTOR_EACH(node, &nodes) {
        struct value value = instance_value(graph, values, *node);
        struct reader_writer_lock lock = {.object = value.object};
        if (value.form == FORM_OBJECT &&
            (value_is_a(values, value, SLIM) ? read_slim : read_classic)(&finder, value, &lock))
            *vector_group(&locks, &numbers, lock.object.address) = lock;
    }
    VECTOR_EACH(wait, waits)
        if (wait->kind == WAIT_READER_WRITER_LOCK && wait->object.type)
            add_holders(waits, wait, vector_group(&locks, &numbers, wait->object.address));
    VECTOR_EACH(readers, &finder.readers)
        vector_free(readers);
    vector_free(&finder.readers);
    map_free(&finder.reader_numbers);
    free(finder.evidence);
    vector_free(&nodes);
    map_free(&numbers);
    return locks;
}

void reader_writer_locks_free(reader_writer_list *locks)
{
    VECTOR_EACH(lock, locks)
        vector_free(&lock->readers);
    vector_free(locks);
}
