// The slim classes all end in Monitor.Wait on an object of their own, which the runtime shows. A
// wait handle is found in the frames of its wait.
#include "inspector/analysis/dotnet/locks/synchronizers.h"

#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/graph/slots.h"
#include "support/group.h"

enum {
    // Barrier.m_currentTotalCount
    BARRIER_MASK = 0x7fff,
    BARRIER_ARRIVED_SHIFT = 16,
};

static const char SEMAPHORE[] = "System.Threading.SemaphoreSlim";
static const char QUEUE[] = "System.Collections.Concurrent.BlockingCollection<*>";

// Some are built of others, and those come first.
static const struct {
    const char *class_pattern, *monitor;
    enum synchronizer_kind kind;
} MONITORS[] = {
    {QUEUE, "m_freeNodes|_freeNodes.m_lockObj", SYNCHRONIZER_FULL_QUEUE},
    {QUEUE, "m_occupiedNodes|_occupiedNodes.m_lockObj", SYNCHRONIZER_EMPTY_QUEUE},
    {"System.Threading.CountdownEvent", "m_event|_event.m_lock", SYNCHRONIZER_COUNTDOWN},
    {"System.Threading.Barrier", "m_oddEvent|_oddEvent.m_lock", SYNCHRONIZER_BARRIER},
    {"System.Threading.Barrier", "m_evenEvent|_evenEvent.m_lock", SYNCHRONIZER_BARRIER},
    {SEMAPHORE, "m_lockObj", SYNCHRONIZER_SIGNAL},
    {"System.Threading.ManualResetEventSlim", "m_lock", SYNCHRONIZER_EVENT},
};

struct finder {
    const struct graph *graph;
    struct values *values;
    wait_list *waits;
    synchronizer_list found;
    struct map numbers;
    VECTOR(thread_list) sleepers;
    struct map sleeper_numbers; // by the object whose pulse they await
};

static void read_counts(struct finder *finder, struct value value, struct synchronizer *found)
{
    if (found->kind == SYNCHRONIZER_SIGNAL) {
        found->count = value_field_integer(finder->values, value, "m_currentCount", 0);
        found->capacity = value_field_integer(finder->values, value, "m_maxCount", 0) % INT32_MAX;
    } else if (found->kind == SYNCHRONIZER_FULL_QUEUE) {
        found->capacity =
            value_field_integer(finder->values, value, "m_boundedCapacity|_boundedCapacity", 0);
    } else if (found->kind == SYNCHRONIZER_COUNTDOWN) {
        found->capacity =
            value_field_integer(finder->values, value, "m_initialCount|_initialCount", 0);
        found->count = found->capacity - value_field_integer(finder->values, value,
                                                             "m_currentCount|_currentCount", 0);
    } else if (found->kind == SYNCHRONIZER_BARRIER) {
        uint32_t counts =
            value_field_integer(finder->values, value, "m_currentTotalCount|_currentTotalCount", 0);
        found->capacity = counts & BARRIER_MASK;
        found->count = counts >> BARRIER_ARRIVED_SHIFT & BARRIER_MASK;
    }
}

static struct synchronizer *add(struct finder *finder, struct value value,
                                enum synchronizer_kind kind)
{
    struct synchronizer *found =
        vector_group(&finder->found, &finder->numbers, value.object.address + kind);
    if (!found->object.type) {
        *found = (struct synchronizer){kind, value.object, .owner = NO_NODE};
        read_counts(finder, value, found);
    }
    return found;
}

static void add_sleepers(struct finder *finder, struct value value, size_t row)
{
    address_t monitor =
        value_address(finder->values, value_field(finder->values, value, MONITORS[row].monitor));
    const uint64_t *number = monitor ? map_find(&finder->sleeper_numbers, monitor) : NULL;
    if (!number || !finder->sleepers.items)
        return;
    thread_list *threads = &finder->sleepers.items[*number - 1];
    VECTOR_EACH(thread, threads)
        vector_push(&add(finder, value, MONITORS[row].kind)->threads, *thread);
    threads->count = 0;
}

static void add_tasks(struct finder *finder, struct value semaphore)
{
    struct value task = value_field(finder->values, semaphore, "m_asyncHead");
    if (task.form != FORM_OBJECT)
        return;
    instance_list *tasks = &add(finder, semaphore, SYNCHRONIZER_SIGNAL)->tasks;
    struct map seen = {0};
    for (; task.form == FORM_OBJECT && map_add(&seen, task.object.address);
         task = value_field(finder->values, task, "Next"))
        vector_push(tasks, graph_node(finder->graph, task.object.address));
    map_free(&seen);
}

static bool is_synchronizer(struct heap *heap, struct heap_type *type)
{
    (void)heap;
    for (size_t i = 0; i < COUNT_OF(MONITORS); i++)
        if (text_matches(MONITORS[i].class_pattern, type->name))
            return true;
    return false;
}

static void find_slim(struct finder *finder)
{
    VECTOR_EACH(wait, finder->waits) {
        if (wait->kind != WAIT_EVENT && wait->kind != WAIT_SEMAPHORE && wait->kind != WAIT_QUEUE)
            continue;
        thread_list *threads =
            vector_group(&finder->sleepers, &finder->sleeper_numbers, wait->thread->wait.object);
        vector_push(threads, wait->thread);
    }
    instance_list nodes = instances_find(finder->graph, is_synchronizer);
    for (size_t row = 0; row < COUNT_OF(MONITORS); row++) {
        bool is_semaphore = MONITORS[row].class_pattern == SEMAPHORE;
        for (size_t i = 0; (is_semaphore || finder->sleepers.count) && i < nodes.count; i++) {
            if (!text_matches(MONITORS[row].class_pattern,
                              graph_type(finder->graph, nodes.items[i])->name))
                continue;
            struct value value = instance_value(finder->graph, finder->values, nodes.items[i]);
            add_sleepers(finder, value, row);
            if (is_semaphore)
                add_tasks(finder, value);
        }
    }
    vector_free(&nodes);
    VECTOR_EACH(threads, &finder->sleepers)
        vector_free(threads);
    vector_free(&finder->sleepers);
    map_free(&finder->sleeper_numbers);
}

struct candidate {
    address_t address;
    uint64_t count;
};

// As object_in_frames, by thread. The caller frees the array.
static struct candidate *objects_in_frames(const struct graph *graph, const char *frame_pattern,
                                           const char *class_pattern)
{
    struct candidate *best = memory_new(graph->heap->threads.count + 1, sizeof *best);
    struct map counts = {0};
    VECTOR_EACH(root, &graph->root_table.placed) {
        if (!root->thread || !root->method || !text_matches(frame_pattern, root->method->name) ||
            !type_is_a(graph->heap, root->object.type, class_pattern))
            continue;
        size_t index = root->thread - graph->heap->threads.items;
        const uint64_t pair[] = {index, root->object.address};
        uint64_t count = ++*map_at(&counts, hash_bytes(pair, sizeof pair));
        if (count > best[index].count)
            best[index] = (struct candidate){root->object.address, count};
    }
    map_free(&counts);
    return best;
}

struct value object_in_frames(const struct graph *graph, struct values *values,
                              const struct heap_thread *thread, const char *frame_pattern,
                              const char *class_pattern)
{
    struct candidate *best = objects_in_frames(graph, frame_pattern, class_pattern);
    struct value value = value_at(values, best[thread - graph->heap->threads.items].address);
    free(best);
    return value;
}

static bool is_handle(struct heap *heap, struct heap_type *type)
{
    return type_is_a(heap, type, "System.Threading.EventWaitHandle") ||
           strcmp(type->name, "System.Threading.Semaphore") == 0 ||
           strcmp(type->name, "System.Threading.Mutex") == 0;
}

static bool waits_for_one_handle(const struct wait *wait)
{
    VECTOR_EACH(frame, &wait->thread->frames)
        if (text_matches("System.Threading.WaitHandle.WaitA*", frame->name))
            return false;
    return wait->kind == WAIT_HANDLE || wait->kind == WAIT_MUTEX;
}

// The frames need only the SafeWaitHandle, so that is what they are sure to have.
static void find_handles(struct finder *finder)
{
    if (!waits_include(finder->waits, WAIT_HANDLE) && !waits_include(finder->waits, WAIT_MUTEX))
        return;
    struct values *values = finder->values;
    struct candidate *best = objects_in_frames(finder->graph, "*System.Threading.WaitHandle.*",
                                               "Microsoft.Win32.SafeHandles.SafeWaitHandle");
    struct map by_safe_handle = {0};
    instance_list nodes = instances_find(finder->graph, is_handle);
    VECTOR_EACH(node, &nodes) {
        struct value handle = instance_value(finder->graph, values, *node);
        *map_at(&by_safe_handle,
                value_address(values, value_field(values, handle, "safeWaitHandle"))) = *node;
    }
    for (size_t i = 0; i < finder->waits->count; i++) {
        const uint64_t *node = best[i].address ? map_find(&by_safe_handle, best[i].address) : NULL;
        if (!node || !waits_for_one_handle(&finder->waits->items[i]))
            continue;
        struct value handle = instance_value(finder->graph, values, *node);
        struct synchronizer *found =
            add(finder, handle,
                value_is_a(values, handle, "System.Threading.Semaphore") ? SYNCHRONIZER_SIGNAL
                : value_is_a(values, handle, "System.Threading.Mutex")   ? SYNCHRONIZER_MUTEX
                                                                         : SYNCHRONIZER_EVENT);
        vector_push(&found->threads, finder->waits->items[i].thread);
    }
    vector_free(&nodes);
    map_free(&by_safe_handle);
    free(best);
}

// A static field is best, then a field of the program's class, then a variable that a lambda or an
// async method has captured.
static void offer_field(const struct graph *graph, struct synchronizer *found, node_t owner,
                        edge_t edge)
{
    if (found->field &&
        (found->owner == NO_NODE || !type_is_generated(graph_type(graph, found->owner)) ||
         type_is_generated(graph_type(graph, owner))))
        return;
    text_buffer name = {0};
    found->owner = owner;
    found->field = arena_format(&graph->heap->arena, "%s.%s", edge_declarer(graph, owner, edge),
                                edge_name(graph, owner, edge, &name));
    vector_free(&name);
}

static bool can_have_field(struct heap *heap, struct heap_type *type)
{
    return type->layout.shape == SHAPE_PLAIN && type_is_users(heap, type);
}

static void find_fields(const struct graph *graph, synchronizer_list *all)
{
    const struct digraph *digraph = &graph->digraph;
    struct map unnamed = {0};
    bool *is_wanted = memory_new(graph->heap->types.count + 1, sizeof *is_wanted);
    VECTOR_EACH(found, all) {
        node_t node = graph_node(graph, found->object.address);
        const struct resolved_root *root = node == NO_NODE ? NULL : graph_root(graph, node, NULL);
        if (root && root->kind <= ROOT_THREAD_STATIC) {
            found->field = root->name;
        } else if (node != NO_NODE) {
            map_put_pointer(&unnamed, node, found);
            is_wanted[graph_type_index(graph, node)] = true;
        }
    }
    bool *is_owner = unnamed.count ? types_passing(graph->heap, can_have_field) : NULL;
    for (node_t node = 0; is_owner && node < digraph->node_count; node++) {
        if (!is_owner[graph_type_index(graph, node)])
            continue;
        EDGE_EACH(edge, digraph, node) {
            node_t target = digraph->targets[edge];
            struct synchronizer *found = is_wanted[graph_type_index(graph, target)]
                                             ? map_get_pointer(&unnamed, target)
                                             : NULL;
            if (found)
                offer_field(graph, found, node, edge);
        }
    }
    free(is_owner);
    free(is_wanted);
    map_free(&unnamed);
}

static int compare_synchronizers(const void *a, const void *b)
{
    const struct synchronizer *left = a, *right = b;
    int order = compare_u64(synchronizer_queue(right), synchronizer_queue(left));
    return order ? order : compare_u64(left->object.address, right->object.address);
}

synchronizer_list synchronizers_find(const struct graph *graph, struct values *values,
                                     wait_list *waits)
{
    struct finder finder = {.graph = graph, .values = values, .waits = waits};
    find_slim(&finder);
    find_handles(&finder);
    map_free(&finder.numbers);
    vector_sort(&finder.found, compare_synchronizers);
    find_fields(graph, &finder.found);
    VECTOR_EACH(found, &finder.found) {
        VECTOR_EACH(thread, &found->threads) {
            struct wait *wait = wait_of(waits, *thread);
            wait->object = found->object;
            wait->field = found->field;
            wait->is_adding = found->kind == SYNCHRONIZER_FULL_QUEUE;
            // A barrier waits in short spells, whatever the program has asked for.
            if (found->kind == SYNCHRONIZER_BARRIER)
                wait->limit = WAIT_LIMIT_UNKNOWN;
        }
    }
    return finder.found;
}

void synchronizers_free(synchronizer_list *synchronizers)
{
    VECTOR_EACH(synchronizer, synchronizers) {
        vector_free(&synchronizer->threads);
        vector_free(&synchronizer->tasks);
        vector_free(&synchronizer->waiters);
        vector_free(&synchronizer->releasers);
    }
    vector_free(synchronizers);
}
