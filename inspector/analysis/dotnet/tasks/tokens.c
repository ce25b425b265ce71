// A wait registers a callback with its token's source, and its event is the callback's state. A
// linked source and a continuation register themselves in the same way.
#include "inspector/analysis/dotnet/tasks/tokens.h"

#include "support/group.h"

struct registrations {
    VECTOR(address_list) sources;
    struct map numbers; // by the state; for an event, by the object that its waiter sleeps on
};

static bool is_callback(struct heap *heap, struct heap_type *type)
{
    return type_is_a(heap, type, "System.Threading.CancellationCallbackInfo");
}

static void add_registration(struct registrations *all, struct values *values, struct value info)
{
    struct value state = value_field(values, info, "StateForCallback");
    if (value_is_a(values, state, "System.Threading.ManualResetEventSlim"))
        state = value_field(values, state, "m_lock");
    else if (value_is_a(values, state, "System.Tuple<System.Threading.Tasks.Task,*"))
        state = value_field(values, state, "m_Item1");
    else if (!value_is_a(values, state, "System.Threading.CancellationTokenSource"))
        return;
    address_t source = value_address(values, value_field(values, info, "CancellationTokenSource"));
    address_list *sources =
        vector_group(&all->sources, &all->numbers, value_address(values, state));
    vector_push(sources, source);
}

static bool has_running_timer(struct values *values, address_t source)
{
    struct value timer = value_field(values, value_at(values, source), "m_timer|_timer");
    return value_field_integer(values, timer, "due_time_ms", -1) >= 0 &&
           !value_field_integer(values, timer, "disposed", false);
}

// `start` is a key of `numbers`.
static struct token follow_sources(const struct registrations *all, struct values *values,
                                   address_t start)
{
    struct token token = {0};
    address_list pending = {0};
    struct map seen = {0};
    vector_push(&pending, start);
    while (pending.count) {
        const uint64_t *number = map_find(&all->numbers, pending.items[--pending.count]);
        if (!number || !all->sources.items)
            continue;
        VECTOR_EACH(source, &all->sources.items[*number - 1]) {
            if (!*source || !map_add(&seen, *source))
                continue;
            vector_push(&pending, *source);
            token.source = token.source ? token.source : *source;
            token.is_timed |= has_running_timer(values, *source);
        }
    }
    vector_free(&pending);
    map_free(&seen);
    return token;
}

struct token *tokens_find(const struct graph *graph, struct values *values, const wait_list *waits,
                          const struct awaits *awaits)
{
    struct token *tokens = memory_new(waits->count + awaits->items.count + 1, sizeof *tokens);
    if (!waits_include(waits, WAIT_TASK))
        return tokens;
    struct registrations all = {0};
    instance_list callbacks = instances_find(graph, is_callback);
    VECTOR_EACH(node, &callbacks)
        add_registration(&all, values, instance_value(graph, values, *node));
    for (size_t i = 0; i < waits->count; i++)
        if (waits->items[i].kind == WAIT_TASK && waits->items[i].thread->wait.object)
            tokens[i] = follow_sources(&all, values, waits->items[i].thread->wait.object);
    // A token ends a continuation that has not begun, but not a task that runs.
    for (size_t i = 0; i < awaits->items.count; i++) {
        const struct await *await = &awaits->items.items[i];
        if (!await->method && await->node != NO_NODE && await->state == AWAIT_COMPLETION)
            tokens[waits->count + i] =
                follow_sources(&all, values, graph_object(graph, await->node).address);
    }
    VECTOR_EACH(sources, &all.sources)
        vector_free(sources);
    vector_free(&all.sources);
    map_free(&all.numbers);
    vector_free(&callbacks);
    return tokens;
}
