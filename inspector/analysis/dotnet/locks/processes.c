#include "inspector/analysis/dotnet/locks/processes.h"

#include "inspector/analysis/dotnet/locks/synchronizers.h"

static const char PROCESS[] = "System.Diagnostics.Process";

static const struct {
    const char *property, *field, *handler;
} STREAMS[] = {
    {"StandardOutput", "standardOutput", "output"},
    {"StandardError", "standardError", "error"},
    {"StandardInput", "standardInput", NULL},
};

static bool is_process(struct heap *heap, struct heap_type *type)
{
    return type_is_a(heap, type, PROCESS);
}

static int64_t descriptor_of(struct values *values, struct value process, size_t stream)
{
    struct value reader = value_field(values, process, STREAMS[stream].field);
    return value_field_integer(values, reader, "stream|_stream.safeHandle.handle", -1);
}

// Of a shell and what it has started, the one that is blocked.
static const struct child_process *child_of(const struct heap *heap, int64_t pid)
{
    const struct child_process *found = NULL;
    VECTOR_EACH(child, &heap->execution.children)
        if (child->started == pid &&
            (!found || child->state == CHILD_WRITES ||
             (found->state < CHILD_STOPPED && child->state >= CHILD_STOPPED)))
            found = child;
    return found;
}

static bool is_at_pipe_of(struct values *values, const struct heap_thread *thread,
                          struct value process)
{
    for (size_t i = 0; i < COUNT_OF(STREAMS); i++)
        if (descriptor_of(values, process, i) == (int32_t)thread->wait.argument)
            return true;
    return false;
}

static bool is_on_another_stack(const struct graph *graph, address_t address,
                                const struct heap_thread *thread)
{
    node_t node = graph_node(graph, address);
    for (const struct resolved_root *root = NULL;
         node != NO_NODE && (root = graph_root(graph, node, root));)
        if (root->thread && root->thread != thread)
            return true;
    return false;
}

// It may be between two reads, with nothing on its stack to show that.
static bool is_another_at_work(const wait_list *waits, const struct heap_thread *thread)
{
    VECTOR_EACH(wait, waits)
        if (wait->thread != thread && wait_is_at_work(wait))
            return true;
    return false;
}

static void find_stream(const struct graph *graph, struct values *values, const wait_list *waits,
                        struct value process, struct child_use *use)
{
    for (size_t i = 0; i < COUNT_OF(STREAMS); i++) {
        struct value reader = value_field(values, process, STREAMS[i].field);
        bool has_handler = STREAMS[i].handler &&
                           value_field(values, process, STREAMS[i].handler).form == FORM_OBJECT;
        bool has_been_read =
            has_handler || value_field_integer(values, reader, "charLen|_charLen", 0);
        if (use->child
                ? use->child->state < CHILD_WRITES ||
                      descriptor_of(values, process, i) != use->child->own_descriptor
                : reader.form != FORM_OBJECT || !STREAMS[i].handler || has_been_read ||
                      (use->waiter && blocked_call_of(use->waiter) &&
                       descriptor_of(values, process, i) == (int32_t)use->waiter->wait.argument))
            continue;
        struct value stream = value_field(values, reader, "stream|_stream");
        use->stream = STREAMS[i].property;
        use->has_been_read = has_been_read;
        use->has_reader = has_handler ||
                          is_on_another_stack(graph, value_address(values, stream), use->waiter) ||
                          (has_been_read && is_another_at_work(waits, use->waiter));
        return;
    }
}

child_use_list children_in_use(const struct graph *graph, struct values *values,
                               const wait_list *waits)
{
    child_use_list uses = {0};
    instance_list nodes = instances_find(graph, is_process);
    struct map exit_waiters = {0};
    thread_list at_pipes = {0};
    for (size_t i = 0; nodes.count && i < waits->count; i++) {
        const struct heap_thread *thread = waits->items[i].thread;
        if (waits->items[i].kind == WAIT_PROCESS)
            map_put_pointer(
                &exit_waiters,
                object_in_frames(graph, values, thread, "*.Process.WaitForExit", PROCESS)
                    .object.address,
                thread);
        else if (waits->items[i].kind == WAIT_SYSTEM_CALL && blocked_call_of(thread))
            vector_push(&at_pipes, thread);
    }
    VECTOR_EACH(node, &nodes) {
        struct value process = instance_value(graph, values, *node);
        struct child_use use = {
            child_of(graph->heap, value_field_integer(values, process, "processId", 0)),
            .waiter = map_get_pointer(&exit_waiters, process.object.address)};
        if (!use.child && !use.waiter && graph->heap->execution.has_children)
            continue;
        for (size_t i = 0; !use.waiter && i < at_pipes.count; i++)
            if (is_at_pipe_of(values, at_pipes.items[i], process))
                use.waiter = at_pipes.items[i];
        find_stream(graph, values, waits, process, &use);
        if (use.waiter || (use.child && use.child->state == CHILD_WRITES))
            vector_push(&uses, use);
    }
    vector_free(&at_pipes);
    map_free(&exit_waiters);
    vector_free(&nodes);
    return uses;
}
