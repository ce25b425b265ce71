// A task lists its continuations, so links lead from the inside out.
#include "inspector/analysis/dotnet/tasks/awaits.h"

#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/dotnet/names/method_name.h"
#include "inspector/analysis/dotnet/tasks/linked_tasks.h"
#include "inspector/analysis/dotnet/tasks/task_threads.h"

enum {
    MAX_WRAPPINGS = 64
};

struct builder {
    const struct graph *graph;
    struct values *values;
    struct awaits awaits;
    struct map by_address;       // of a machine or a task: 1 + its index
    struct map thread_by_object; // whose monitor the thread's event waits on
    struct map method_by_type;
    address_list awaited;   // by the index of a machine
    address_list iterators; // the machines of async iterators
};

static int32_t add_await(struct builder *builder, struct await await)
{
    await.first_link = await.cause = NO_AWAIT;
    vector_push(&builder->awaits.items, await);
    return (int32_t)builder->awaits.items.count - 1;
}

static int32_t known_await(const struct builder *builder, address_t address)
{
    const uint64_t *number = map_find(&builder->by_address, address);
    return number ? (int32_t)*number - 1 : NO_AWAIT;
}

// The thread that started the method may still have a stale pointer to it, but not from MoveNext.
static const struct resolved_root *find_runner(const struct graph *graph, node_t node)
{
    const struct resolved_root *runner = NULL;
    for (const struct resolved_root *root = NULL; (root = graph_root(graph, node, root));) {
        if (!root->thread || !root->method || !text_matches("*.MoveNext", root->method->name))
            continue;
        if (runner && runner->thread != root->thread)
            return NULL;
        if (!runner || runs_state_machine(root->method, root->object.type))
            runner = root;
    }
    return runner;
}

static void add_machine(struct builder *builder, node_t node)
{
    struct value object = instance_value(builder->graph, builder->values, node);
    struct async_state_machine machine;
    if (!state_machine_read(builder->values, object, &machine))
        return;
    const struct heap_type *type = object.object.type;
    if (!map_find(&builder->method_by_type, type->index))
        map_put_pointer(&builder->method_by_type, type->index,
                        method_name_in_source(&builder->awaits.arena, type->name));
    const struct resolved_root *runner =
        machine.state == AWAIT_RUNNING ? find_runner(builder->graph, node) : NULL;
    int32_t index =
        add_await(builder, (struct await){
                               .node = node,
                               .source = runner && runs_state_machine(runner->method, type)
                                             ? *frame_source(runner->method)
                                             : machine.source,
                               .method = map_get_pointer(&builder->method_by_type, type->index),
                               .state = machine.state,
                               .awaited_class = machine.awaited_class,
                               .needs_context = machine.needs_context,
                               .runner = runner ? runner->thread : NULL,
                           });
    vector_push(&builder->awaited, machine.awaited);
    if (state_machine_promise(builder->values, object).form == FORM_INLINE)
        vector_push(&builder->iterators, object.object.address);
    *map_at(&builder->by_address, object.object.address) = index + 1;
    if (machine.task)
        *map_at(&builder->by_address, machine.task) = index + 1;
}

static int32_t await_of_task(struct builder *builder, struct value task)
{
    int32_t index = known_await(builder, task.object.address);
    if (index != NO_AWAIT)
        return index;
    index =
        add_await(builder, (struct await){.node = graph_node(builder->graph, task.object.address),
                                          .state = task_state(builder->values, task),
                                          .awaited_class = task.object.type->name});
    *map_at(&builder->by_address, task.object.address) = index + 1;
    return index;
}

static int32_t await_of_event(struct builder *builder, struct value event)
{
    struct values *values = builder->values;
    const struct heap_thread *thread = map_get_pointer(
        &builder->thread_by_object, value_address(values, value_field(values, event, "m_lock")));
    if (!thread)
        return NO_AWAIT;
    const uint64_t *known = map_find(&builder->awaits.by_thread, thread->tid);
    int32_t index = known ? (int32_t)*known
                          : add_await(builder, (struct await){.node = NO_NODE, .thread = thread});
    *map_at(&builder->awaits.by_thread, thread->tid) = index;
    return index;
}

// What a continuation or a work item leads to, through the delegates and wrappers around it.
static int32_t resolve(struct builder *builder, struct value value)
{
    struct values *values = builder->values;
    for (size_t i = 0; i < MAX_WRAPPINGS && value.form == FORM_OBJECT; i++) {
        if (known_await(builder, value.object.address) != NO_AWAIT)
            return known_await(builder, value.object.address);
        if (type_is_task(values->heap, value.object.type))
            return task_is_pending(values, value) ? await_of_task(builder, value) : NO_AWAIT;
        if (value_is_a(values, value, "System.Threading.ManualResetEventSlim"))
            return await_of_event(builder, value);
        if (!is_library_name(value.object.type->name) &&
            !value_is_a(values, value, "System.Delegate"))
            break;
        value = value_field(values, value,
                            "m_stateMachine|m_target|m_continuation|m_action|m_task|state");
    }
    return NO_AWAIT;
}

static void link_to(struct builder *builder, struct value task, struct value continuation)
{
    int32_t outer = resolve(builder, continuation);
    if (outer == NO_AWAIT)
        return;
    struct awaits *awaits = &builder->awaits;
    int32_t inner = await_of_task(builder, task);
    bool is_optional = text_matches("*.CompleteOnInvokePromise*", continuation.object.type->name);
    vector_push(&awaits->links,
                (struct await_link){outer, awaits->items.items[inner].first_link, is_optional});
    awaits->items.items[inner].first_link = (int32_t)awaits->links.count - 1;
    awaits->items.items[outer].awaits_another = true;
}

static void link_task(struct builder *builder, struct value task)
{
    struct values *values = builder->values;
    if (!task_is_pending(values, task))
        return;
    // A parent, such as that of Parallel.For, completes only after its attached children.
    link_to(builder, task, task_attached_parent(values, task));
    struct value continuation = value_field(values, task, "m_continuationObject");
    struct value several = value_field(values, continuation, "_items");
    if (!value_has_shape(several, SHAPE_ARRAY))
        link_to(builder, task, continuation);
    for (uint64_t i = 0; i < value_length(several); i++)
        link_to(builder, task, value_element(values, several, i));
}

static void link_iterator(struct builder *builder, struct value machine)
{
    struct values *values = builder->values;
    struct value promise = state_machine_promise(values, machine);
    if (!value_field_integer(values, promise, "_completed", true))
        link_to(builder, machine, value_field(values, promise, "_continuationState"));
}

// A task made by ContinueWith or Unwrap has nothing to do until another ends, so a method that
// awaits it needs what that one needs.
static void look_through_continuations(struct builder *builder)
{
    struct awaits *awaits = &builder->awaits;
    struct await *items = awaits->items.items;
    int32_t *sources = memory_new(awaits->items.count + 1, sizeof *sources); // 1 + an index
    VECTOR(int32_t) pending = {0};
    for (int32_t i = 0; i < (int32_t)awaits->items.count; i++) {
        if (items[i].method || items[i].state != AWAIT_COMPLETION || !items[i].awaits_another) {
            sources[i] = 1 + i;
            vector_push(&pending, i);
        }
    }
    while (pending.count) {
        int32_t inner = pending.items[--pending.count];
        AWAIT_EACH_LINK(link, awaits, inner)
        {
            if (!sources[link->outer]) {
                sources[link->outer] = sources[inner];
                vector_push(&pending, link->outer);
            }
        }
    }
    for (size_t i = 0; i < builder->awaited.count; i++) {
        int32_t task = known_await(builder, builder->awaited.items[i]);
        const struct await *source =
            task != NO_AWAIT && sources[task] ? &items[sources[task] - 1] : NULL;
        if (source && !source->method && items[i].state == AWAIT_COMPLETION) {
            items[i].state = source->state;
            items[i].awaited_class = source->awaited_class;
        }
    }
    vector_free(&pending);
    free(sources);
}

static void find_queued_methods(struct builder *builder, const struct pool *pool)
{
    bool is_any_ready = false;
    VECTOR_EACH(await, &builder->awaits.items)
        is_any_ready |= await->state == AWAIT_READY;
    for (size_t i = 0; is_any_ready && i < pool->queued.count; i++) {
        struct value item = value_at(builder->values, pool->queued.items[i]);
        int32_t index =
            item.form == FORM_OBJECT && !type_is_task(builder->values->heap, item.object.type)
                ? resolve(builder, item)
                : NO_AWAIT;
        if (index != NO_AWAIT)
            builder->awaits.items.items[index].is_in_pool = true;
    }
}

static void find_task_runners(struct builder *builder)
{
    const struct heap *heap = builder->graph->heap;
    address_t *tasks = thread_static_values(heap, "System.Threading.Tasks.Task.t_currentTask");
    for (size_t i = 0; i < heap->threads.count; i++) {
        int32_t index = known_await(builder, tasks[i]);
        if (tasks[i] && index != NO_AWAIT)
            builder->awaits.items.items[index].runner = &heap->threads.items[i];
    }
    free(tasks);
    VECTOR_EACH(await, &builder->awaits.items)
        if (!await->runner && !await->method && await->state == AWAIT_WORK)
            await->runner = task_outer_runner(builder->graph, await->node);
}

static void spread_cause(struct awaits *awaits, int32_t cause)
{
    VECTOR(int32_t) pending = {0};
    awaits->items.items[cause].cause = cause;
    vector_push(&pending, cause);
    while (pending.count) {
        int32_t inner = pending.items[--pending.count];
        AWAIT_EACH_LINK(link, awaits, inner)
        {
            if (!link->is_optional && awaits->items.items[link->outer].cause == NO_AWAIT) {
                awaits->items.items[link->outer].cause = cause;
                vector_push(&pending, link->outer);
            }
        }
    }
    vector_free(&pending);
}

enum suspicion {
    RUNNER_IS_LOCKED_OUT,
    AWAITS_ITS_CONTEXT,
    IS_RUNNING,
    AWAITS_NOTHING_KNOWN,
    IS_NO_CAUSE,
};

static enum suspicion suspicion_of(const wait_list *waits, const struct await *await)
{
    if (await->runner && wait_of(waits, await->runner)->holder)
        return RUNNER_IS_LOCKED_OUT;
    if (await->method && await->state == AWAIT_READY && await->needs_context && !await->is_in_pool)
        return AWAITS_ITS_CONTEXT;
    // The thread of a parent task may only be waiting for its children.
    if (await->runner && !await->awaits_another)
        return IS_RUNNING;
    return await->awaits_another ? IS_NO_CAUSE : AWAITS_NOTHING_KNOWN;
}

// Where several things are awaited at once, the one likeliest to be stuck counts as the cause.
static void find_causes(struct awaits *awaits, const wait_list *waits)
{
    for (enum suspicion suspicion = 0; suspicion < IS_NO_CAUSE; suspicion++)
        for (size_t i = 0; i < awaits->items.count; i++)
            if (awaits->items.items[i].cause == NO_AWAIT &&
                suspicion_of(waits, &awaits->items.items[i]) == suspicion)
                spread_cause(awaits, (int32_t)i);
}

struct awaits awaits_find(const struct graph *graph, struct values *values, const wait_list *waits,
                          const struct pool *pool, bool wants_all)
{
    struct builder builder = {.graph = graph, .values = values};
    vector_reserve(&builder.awaits.items, 1);
    VECTOR_EACH(wait, waits)
        if (wait->thread->wait.resource == RESOURCE_PULSE)
            map_put_pointer(&builder.thread_by_object, wait->thread->wait.object, wait->thread);
    instance_list machines = instances_find(graph, type_is_state_machine);
    instance_list tasks = instances_find(graph, type_is_task);
    if (!wants_all)
        keep_tasks_linked_to_threads(graph, waits, &machines, &tasks);
    VECTOR_EACH(node, &machines)
        add_machine(&builder, *node);
    VECTOR_EACH(node, &tasks)
        link_task(&builder, instance_value(graph, values, *node));
    VECTOR_EACH(iterator, &builder.iterators)
        link_iterator(&builder, value_at(values, *iterator));
    look_through_continuations(&builder);
    find_queued_methods(&builder, pool);
    find_task_runners(&builder);
    find_causes(&builder.awaits, waits);
    vector_free(&machines);
    vector_free(&tasks);
    vector_free(&builder.awaited);
    vector_free(&builder.iterators);
    map_free(&builder.by_address);
    map_free(&builder.thread_by_object);
    map_free(&builder.method_by_type);
    return builder.awaits;
}

void awaits_free(struct awaits *awaits)
{
    vector_free(&awaits->items);
    vector_free(&awaits->links);
    map_free(&awaits->by_thread);
    arena_free(&awaits->arena);
}

const struct await *awaits_cause_of(const struct awaits *awaits, const struct heap_thread *thread)
{
    const uint64_t *index = map_find(&awaits->by_thread, thread->tid);
    int32_t cause = index ? awaits->items.items[*index].cause : NO_AWAIT;
    return cause == NO_AWAIT ? NULL : &awaits->items.items[cause];
}
