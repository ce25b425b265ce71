#include "inspector/analysis/threads/locks.h"

#include "inspector/analysis/blame/ownership.h"
#include "inspector/analysis/graph/slots.h"
#include "support/group.h"

struct search {
    const struct execution *execution;
    object_list locked[MAX_WORKERS];
};

static uint64_t lock_word(const struct lock_format *format, const struct object *object)
{
    return format->offset + sizeof(uint64_t) <= min_u64(object->size, MAX_HEADER_SIZE)
               ? load_u64(object->bytes + format->offset)
               : 0;
}

// Who holds the lock that a word describes; the owner is 0 if nobody does.
static struct monitor read_word(const struct execution *execution, uint64_t word)
{
    const struct lock_format *format = &execution->locks;
    if (!(word & format->status_mask))
        return (struct monitor){.owner = word >> format->owner_shift % 64,
                                .depth =
                                    1 + ((word & format->depth_mask) >> format->depth_shift % 64)};
    address_t address = word & ~format->status_mask;
    size_t before =
        word & format->inflated_bit ? vector_count_starting_by(&execution->monitors, address) : 0;
    return before && execution->monitors.items[before - 1].address == address
               ? execution->monitors.items[before - 1]
               : (struct monitor){0};
}

static void note_if_locked(void *context, unsigned worker, node_t node, const struct object *object)
{
    (void)node;
    struct search *search = context;
    uint64_t word = lock_word(&search->execution->locks, object);
    if (word && read_word(search->execution, word).owner)
        vector_push(&search->locked[worker], *object);
}

static void add_held(const struct graph *graph, const struct search *search, lock_list *locks,
                     struct map *numbers)
{
    const struct execution *execution = search->execution;
    struct map thread_by_lock_id = {0};
    VECTOR_EACH(thread, &graph->heap->threads)
        map_put_pointer(&thread_by_lock_id, thread->lock_id, thread);
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        VECTOR_EACH(found, &search->locked[worker]) {
            struct object object = graph_object(graph, graph_node(graph, found->address));
            uint64_t word = lock_word(&execution->locks, &object);
            struct monitor monitor = read_word(execution, word);
            *vector_group(locks, numbers, object.address) =
                (struct lock){.object = object,
                              .is_inflated = word & execution->locks.inflated_bit,
                              .depth = monitor.depth,
                              .owner = map_get_pointer(&thread_by_lock_id, monitor.owner)};
        }
    }
    map_free(&thread_by_lock_id);
}

static void add_shared(const struct reader_writer_lock *shared, struct lock *lock)
{
    *lock = (struct lock){.object = shared->object,
                          .depth = shared->writer || shared->has_exited_writer,
                          .owner = shared->is_in_doubt ? NULL : shared->writer,
                          .possible_owner = shared->is_in_doubt ? shared->writer : NULL,
                          .shared = shared};
}

// The others' objects are synchronizers, which have their fields already.
static bool names_monitor_or_lock(const struct wait *wait)
{
    return wait->kind == WAIT_MONITOR || wait->kind == WAIT_PULSE ||
           wait->kind == WAIT_READER_WRITER_LOCK;
}

static void add_waiter(const struct wait *wait, struct lock *lock)
{
    lock->object = wait->object;
    lock->is_inflated = !lock->shared;
    if (!lock->shared && (wait->holder || wait->is_abandoned)) {
        lock->owner = wait->holder;
        lock->depth = max_u64(lock->depth, 1);
    }
    vector_push(wait->kind == WAIT_PULSE ? &lock->listeners : &lock->waiters, wait->thread);
}

static void check_owners(const struct graph *graph, const struct thread_ids *ids, lock_list *locks)
{
    struct owners owners = owners_gather(graph->heap, graph, ids);
    VECTOR_EACH(lock, locks) {
        if (lock->owner && !lock->shared &&
            !owner_is_certain(&owners, lock->owner, lock->object.address)) {
            lock->possible_owner = lock->owner;
            lock->owner = NULL;
        }
    }
    owners_free(&owners);
}

static int compare_locks(const void *a, const void *b)
{
    const struct lock *left = a, *right = b;
    int order = compare_u64(right->waiters.count, left->waiters.count);
    order = order ? order : (right->depth || right->shared) - (left->depth || left->shared);
    return order ? order : compare_u64(left->object.address, right->object.address);
}

bool locks_find(const struct graph *graph, const struct wait_analysis *wait_analysis,
                lock_list *locks, struct error *error)
{
    struct search search = {.execution = &graph->heap->execution};
    struct map numbers = {0};
    if (!search.execution->locks.status_mask || !search.execution->has_monitors)
        heap_add_gap(graph->heap, "this build of the runtime does not show all its monitors");
    bool succeeded =
        !search.execution->locks.status_mask || graph_visit(graph, note_if_locked, &search, error);
    *locks = (lock_list){0};
    if (succeeded) {
        add_held(graph, &search, locks, &numbers);
        // An object may be held as a reader-writer lock and as a monitor at once.
        VECTOR_EACH(shared, &wait_analysis->reader_writer_locks)
            add_shared(shared, vector_group(locks, &numbers, ~shared->object.address));
        VECTOR_EACH(wait, &wait_analysis->waits) {
            address_t key = wait->mode ? ~wait->object.address : wait->object.address;
            if (wait->object.type && names_monitor_or_lock(wait))
                add_waiter(wait, vector_group(locks, &numbers, key));
        }
        check_owners(graph, &wait_analysis->ids, locks);
        vector_sort(locks, compare_locks);
    }
    for (size_t worker = 0; worker < MAX_WORKERS; worker++)
        vector_free(&search.locked[worker]);
    map_free(&numbers);
    return succeeded;
}

void locks_free(lock_list *locks)
{
    VECTOR_EACH(lock, locks) {
        vector_free(&lock->waiters);
        vector_free(&lock->listeners);
    }
    vector_free(locks);
}

const char *lock_field(struct inspection *inspection, address_t address)
{
    const struct graph *graph = inspection->graph;
    node_t node = address ? graph_node(graph, address) : NO_NODE;
    struct ownership *ownership = node == NO_NODE ? NULL : inspection_ownership(inspection, NULL);
    if (!ownership || !ownership_extend(ownership, node, NULL) ||
        !shortest_paths_reach(ownership->paths, node))
        return NULL;
    edge_t edge = shortest_paths_edge(ownership->paths, node);
    if (edge == NO_EDGE) {
        const struct resolved_root *root = graph_root(graph, node, NULL);
        return root && root->kind <= ROOT_THREAD_STATIC ? root->name : NULL;
    }
    node_t source = digraph_source(&graph->digraph, edge);
    if (graph_type(graph, source)->layout.shape != SHAPE_PLAIN)
        return NULL;
    text_buffer field = {0};
    const char *name = arena_format(&graph->heap->arena, "%s.%s", graph_type(graph, source)->name,
                                    edge_name(graph, source, edge, &field));
    vector_free(&field);
    return name;
}

struct wait wait_with_field(struct inspection *inspection, const struct wait *wait)
{
    struct wait named = *wait;
    if (wait->token_source || names_monitor_or_lock(wait))
        named.field =
            lock_field(inspection, wait->token_source ? wait->token_source : wait->object.address);
    return named;
}

void waits_name_fields(struct inspection *inspection, struct values *values, wait_list *waits)
{
    const struct graph *graph = inspection->graph;
    struct thread_ids ids = thread_ids_read(graph, values);
    reader_writer_list locks = reader_writer_locks_find(graph, values, &ids, waits);
    synchronizer_list synchronizers = synchronizers_find(graph, values, waits);
    VECTOR_EACH(wait, waits)
        *wait = wait_with_field(inspection, wait);
    synchronizers_free(&synchronizers);
    reader_writer_locks_free(&locks);
    thread_ids_free(&ids);
}
