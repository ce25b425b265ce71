#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/dotnet/tasks/chains.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/source.h"
#include "inspector/cli/threads/execution.h"
#include "inspector/cli/threads/locals.h"
#include "inspector/cli/threads/words.h"

static void show_pool(const struct call *call, const struct pool *pool)
{
    emit_object(call->json, "pool");
    emit_unsigned(call->json, "busy", pool->state.busy);
    if (pool->state.is_known)
        emit_unsigned(call->json, "limit", pool->state.limit);
    else
        emit_string(call->json, "limit", NULL);
    emit_unsigned(call->json, "queued", pool->queued.count);
    emit_object_end(call->json);
    if (pool->state.is_known && !pool->state.limit)
        output_line(call->output, "The program has not used the thread pool.");
    else
        output_line(call->output, "Thread pool: %s busy, of at most %s; %s queued.",
                    label_counted(pool->state.busy, "worker", "workers").text,
                    pool->state.is_known ? label_count(pool->state.limit).text
                                         : "an unknown number",
                    label_counted(pool->queued.count, "work item", "work items").text);
}

static struct value machine_of(const struct call *call, const struct await *method)
{
    return instance_value(call->inspection->graph, call->values, method->node);
}

static void emit_frames(const struct call *call, const struct chain *chain)
{
    emit_array(call->json, "frames");
    VECTOR_EACH(method, &chain->methods) {
        struct value machine = machine_of(call, *method);
        emit_object(call->json, NULL);
        emit_string(call->json, "name", (*method)->method);
        emit_source(call->json, &(*method)->source);
        emit_address(call->json, "address", machine.object.address);
        show_locals(call, machine);
        emit_object_end(call->json);
    }
    emit_array_end(call->json);
}

static void emit_chain(const struct call *call, const struct chain *chain)
{
    struct emitter *json = call->json;
    const struct await *innermost = chain->methods.items[0];
    emit_object(json, NULL);
    emit_unsigned(json, "count", chain->count);
    emit_array(json, "methods");
    VECTOR_EACH(method, &chain->methods)
        emit_string(json, NULL, (*method)->method);
    emit_array_end(json);
    emit_frames(call, chain);
    emit_string(json, "awaiting", innermost->awaited_class);
    emit_string(json, "state", await_state_name(innermost->state));
    emit_string(json, "field", innermost->field);
    emit_boolean(json, "abandoned", chain->is_abandoned);
    emit_boolean(json, "circular", chain->is_circular);
    emit_threads(json, "blocked", NULL, &chain->blocked);
    emit_object_end(json);
}

static bool are_alike(const struct await *left, const struct await *right)
{
    return left->method == right->method &&
           source_place_hash(&left->source) == source_place_hash(&right->source);
}

// Of a recursion, the values are the innermost call's.
static void print_method(const struct call *call, const struct await *method, size_t repeats)
{
    struct value machine = machine_of(call, method);
    text_buffer place = {0};
    append_source(&place, &method->source);
    output_line(call->output, "  async  %s%s%s%s", method->method, text_string(&place),
                repeats > 1 ? "  x " : "", repeats > 1 ? label_count(repeats).text : "");
    vector_free(&place);
    show_locals(call, machine);
}

// Of a long chain, shows both ends.
static void print_methods(const struct call *call, const struct chain *chain)
{
    const struct output *output = call->output;
    const struct await *const *methods = chain->methods.items;
    size_t count = chain->methods.count, lines = 1, left_out = 0;
    for (size_t i = 1; i < count; i++)
        lines += !are_alike(methods[i], methods[i - 1]);
    for (size_t i = 0, line = 0, run; i < count; i += run, line++) {
        for (run = 1; i + run < count && are_alike(methods[i + run], methods[i]);)
            run++;
        if (line >= output->row_limit && lines - line > output->row_limit) {
            left_out += run;
            continue;
        }
        if (left_out)
            output_styled(output, STYLE_FAINT, "  ... %s more (--limit 0 shows all)",
                          label_count(left_out).text);
        left_out = 0;
        print_method(call, methods[i], run);
    }
}

static void print_chain(const struct call *call, const struct chain *chain)
{
    const struct output *output = call->output;
    const struct await *innermost = chain->methods.items[0];
    text_buffer text = {0};
    if (chain->is_circular && innermost->awaits_another)
        text_format(&text, "itself, and so can never finish");
    else
        append_awaited(&text, call->inspection->heap, innermost);
    output_section(output, NULL);
    if (chain->count > 1)
        text_format(&text, "; here is one");
    output_styled(output, STYLE_HEADING, "%s for %s",
                  label_counted(chain->count, "chain waits", "chains wait").text, text.items);
    print_methods(call, chain);
    if (chain->is_abandoned)
        output_line(output, "  abandoned: nothing that is alive can resume it");
    text.count = 0;
    append_threads(&text, call->inspection->heap, &chain->blocked, output->row_limit);
    if (chain->blocked.count)
        output_styled(output, STYLE_BAD, "  blocks thread%s %s",
                      chain->blocked.count > 1 ? "s" : "", text.items);
    vector_free(&text);
}

static void show_chains(const struct call *call, const chain_list *chains)
{
    if (!chains->count)
        output_line(call->output, "No async method is pending.");
    emit_array(call->json, "chains");
    for (size_t i = 0; i < call_rows(call, chains->count); i++) {
        (call->json ? emit_chain : print_chain)(call, &chains->items[i]);
    }
    emit_array_end(call->json);
    output_left_out(call->output, chains->count);
}

static void show_blocked_thread(const struct call *call, const struct wait *wait,
                                const struct await *cause, const char *context)
{
    emit_object(call->json, NULL);
    emit_string(call->json, "thread", wait->thread->name);
    emit_signed(call->json, "tid", wait->thread->tid);
    emit_string(call->json, "method", cause ? cause->method : NULL);
    emit_string(call->json, "state", cause ? await_state_name(cause->state) : NULL);
    emit_string(call->json, "context", context);
    emit_object_end(call->json);

    text_buffer text = {0};
    append_thread(&text, call->inspection->heap, wait->thread);
    if (wait->caller) {
        text_format(&text, ", in ");
        append_frame(&text, wait->caller);
    }
    if (cause && context) {
        text_format(&text, ": %s can resume only on this thread, through its %s", cause->method,
                    context);
    } else if (cause) {
        text_format(&text, ": %s waits for ", cause->method ? cause->method : "it");
        append_awaited(&text, call->inspection->heap, cause);
    }
    output_styled(call->output, context ? STYLE_BAD : STYLE_PLAIN, "  %s", text.items);
    vector_free(&text);
}

static void show_blocked_threads(const struct call *call, const struct wait_analysis *wait_analysis)
{
    emit_array(call->json, "blocked");
    uint64_t count = 0;
    VECTOR_EACH(wait, &wait_analysis->waits) {
        if (wait->kind != WAIT_TASK)
            continue;
        if (!count++)
            output_section(call->output, "Threads blocked on tasks");
        if (count <= call->output->row_limit)
            show_blocked_thread(call, wait, awaits_cause_of(&wait_analysis->awaits, wait->thread),
                                wait_analysis->contexts[wait - wait_analysis->waits.items]);
    }
    emit_array_end(call->json);
    output_left_out(call->output, count);
}

static bool run_tasks(struct call *call)
{
    const struct graph *graph;
    if (!call_execution(call, 0, "tasks or thread pool", &graph))
        return false;
    if (!graph) {
        emit_string(call->json, "pool", NULL);
        emit_literal(call->json, "chains", "[]");
        emit_literal(call->json, "blocked", "[]");
        return true;
    }
    const struct shortest_paths *reachable =
        inspection_shortest_paths(call->inspection, call->error);
    if (!reachable)
        return false;
    struct wait_analysis wait_analysis = wait_analysis_find(graph, call_values(call), true);
    bool is_whole;
    chain_list chains = chains_find(&wait_analysis.awaits, reachable, &is_whole);
    if (!is_whole)
        values_add_gap(call->values, "the awaits form too many different chains to count them all");
    show_pool(call, &wait_analysis.pool);
    show_chains(call, &chains);
    show_blocked_threads(call, &wait_analysis);
    chains_free(&chains);
    wait_analysis_free(&wait_analysis);
    return true;
}

const struct command TASKS_COMMAND = {
    .name = "tasks",
    .summary = "pending awaits, and the thread pool",
    .example = "tasks",
    .run = run_tasks,
    .shows_lines = true,
};
