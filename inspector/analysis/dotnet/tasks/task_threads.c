#include "inspector/analysis/dotnet/tasks/task_threads.h"

#include "inspector/analysis/dotnet/instances.h"

enum {
    // Task.m_stateFlags
    ATTACHED_TO_PARENT = 4,
    DENY_CHILD_ATTACH = 8,

    MAX_QUEUE_OBJECTS = 1 << 20, // that are searched from the contexts
};

static const char CONTEXT[] = "System.Threading.SynchronizationContext";

static bool is_task_event(struct heap *heap, struct heap_type *type)
{
    (void)heap;
    return text_matches("System.Threading.Tasks.Task.SetOn*Mres", type->name);
}

void tasks_recognise_waits(const struct graph *graph, struct values *values, wait_list *waits)
{
    if (!waits_include(waits, WAIT_PULSE))
        return;
    struct map locks = {0};
    instance_list events = instances_find(graph, is_task_event);
    VECTOR_EACH(node, &events)
        map_add(&locks,
                value_address(values,
                              value_field(values, instance_value(graph, values, *node), "m_lock")));
    VECTOR_EACH(wait, waits) {
        if (wait->kind == WAIT_PULSE && wait->object.address &&
            map_find(&locks, wait->object.address)) {
            wait->kind = WAIT_TASK;
            wait->object = (struct object){0};
        }
    }
    vector_free(&events);
    map_free(&locks);
}

// A thread's t_currentTask has only its innermost task. One further out is `this` in one call of
// ExecuteWithThreadLocal, and the task to restore in the next, which no stale slot would imitate.
const struct heap_thread *task_outer_runner(const struct graph *graph, node_t task)
{
    struct map first_frames = {0};
    const struct heap_thread *runner = NULL;
    for (const struct resolved_root *root = NULL;
         task != NO_NODE && (root = graph_root(graph, task, root));) {
        if (!root->thread || !root->frame ||
            !text_matches("*Tasks.Task.ExecuteWithThreadLocal", root->frame->name))
            continue;
        const struct frame *first = map_get_pointer(&first_frames, root->thread->tid);
        if (!first)
            map_put_pointer(&first_frames, root->thread->tid, root->frame);
        else if (first != root->frame)
            runner = root->thread;
    }
    map_free(&first_frames);
    return runner;
}

static bool has_option(struct values *values, struct value task, int64_t option)
{
    return value_field_integer(values, task, "m_stateFlags", 0) & option;
}

// A child names its parent even where that has refused it, as those of Task.Run do.
struct value task_attached_parent(struct values *values, struct value task)
{
    struct value parent = value_field(values, task, "m_parent");
    if (parent.form != FORM_OBJECT)
        parent = value_field(values, task, "m_contingentProperties.m_parent");
    return parent.form == FORM_OBJECT && has_option(values, task, ATTACHED_TO_PARENT) &&
                   !has_option(values, parent, DENY_CHILD_ATTACH)
               ? parent
               : (struct value){.form = FORM_NULL};
}

// The library's own base class and schedulers post to the pool, or to a context.
static bool has_own_queue(struct heap *heap, struct heap_type *type)
{
    return (type_is_a(heap, type, CONTEXT) && strcmp(type->name, CONTEXT) != 0) ||
           (type_is_a(heap, type, "System.Threading.Tasks.TaskScheduler") &&
            !text_matches("System.Threading.Tasks.*PoolTaskScheduler", type->name) &&
            !text_matches("System.Threading.Tasks.*ContextTaskScheduler", type->name));
}

// What has been posted is in the queue of its context, and so nearer to that than to any other.
// Returns a map from nodes to the nearest of `queues`.
static struct map find_nearest(const struct graph *graph, const instance_list *queues)
{
    const struct digraph *digraph = &graph->digraph;
    struct map nearest = {0};
    instance_list met = {0};
    VECTOR_EACH(node, queues) {
        *map_at(&nearest, *node) = *node;
        vector_push(&met, *node);
    }
    for (size_t next = 0; next < met.count && met.count < MAX_QUEUE_OBJECTS; next++) {
        node_t node = met.items[next];
        uint64_t queue = *map_at(&nearest, node);
        for (edge_t edge = digraph_first_edge(digraph, node);
             edge < digraph_first_edge(digraph, node + 1) && met.count < MAX_QUEUE_OBJECTS;
             edge++) {
            if (map_find(&nearest, digraph->targets[edge]))
                continue;
            *map_at(&nearest, digraph->targets[edge]) = queue;
            vector_push(&met, digraph->targets[edge]);
        }
    }
    vector_free(&met);
    return nearest;
}

// Another thread may serve a context's queue without having installed it.
static bool is_served_by_another(const struct graph *graph, node_t context,
                                 const struct heap_thread *thread)
{
    const char *name = graph_type(graph, context)->name;
    for (const struct resolved_root *root = NULL; (root = graph_root(graph, context, root));)
        if (root->thread && root->thread != thread && root->method &&
            text_starts_with(root->method->name, name) && root->method->name[strlen(name)] == '.')
            return true;
    return false;
}

// From the node of each installed context to its thread, or to NULL if several may run its work.
static struct map find_installed(const struct graph *graph, struct values *values, node_t *last)
{
    struct heap *heap = graph->heap;
    struct map installed = {0};
    address_t *objects = thread_static_values(heap, "System.Threading.Thread.current_thread");
    for (size_t i = 0; i < heap->threads.count; i++) {
        const struct heap_thread *thread = &heap->threads.items[i];
        struct value context =
            value_field(values, value_at(values, objects[i]), "m_ExecutionContext._syncContext");
        node_t node = graph_node(graph, value_address(values, context));
        if (node == NO_NODE || !has_own_queue(heap, graph_type(graph, node)))
            continue;
        bool is_shared = map_find(&installed, node) || is_served_by_another(graph, node, thread);
        map_put_pointer(&installed, node, is_shared ? NULL : thread);
        *last = node;
    }
    free(objects);
    return installed;
}

static bool is_posted(const struct await *await)
{
    return await->method && await->state == AWAIT_READY && await->needs_context &&
           !await->is_in_pool;
}

struct posting *tasks_find_postings(const struct graph *graph, struct values *values,
                                    const struct awaits *awaits)
{
    struct posting *postings = memory_new(awaits->items.count + 1, sizeof *postings);
    bool is_any_posted = false;
    VECTOR_EACH(await, &awaits->items)
        is_any_posted |= is_posted(await);
    if (!is_any_posted)
        return postings;
    node_t only = NO_NODE;
    struct map installed = find_installed(graph, values, &only);
    instance_list queues = instances_find(graph, has_own_queue);
    struct map nearest = find_nearest(graph, &queues);
    // A queue may be static, as that of Windows Forms is. Then there must be no other candidate.
    VECTOR_EACH(queue, &queues)
        if (installed.count != 1 ||
            (only != NO_NODE && graph_type_index(graph, *queue) != graph_type_index(graph, only)))
            only = NO_NODE;
    for (size_t i = 0; i < awaits->items.count; i++) {
        const struct await *await = &awaits->items.items[i];
        const uint64_t *found = map_find(&nearest, await->node);
        node_t context = found ? (node_t)*found : only;
        const struct heap_thread *thread = map_get_pointer(&installed, context);
        if (thread && is_posted(await))
            postings[i] = (struct posting){thread, graph_type(graph, context)->name};
    }
    map_free(&installed);
    map_free(&nearest);
    vector_free(&queues);
    return postings;
}
