#include "inspector/analysis/roots/finalizers.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

static void show_by_class(const struct call *call, const char *key, const object_list *objects)
{
    class_tally_list classes = objects_by_class(call->inspection->heap, objects);
    show_classes(call, key, &classes);
    vector_free(&classes);
}

static void emit_entries(const struct call *call, const object_list *objects, const char *state)
{
    for (size_t i = 0; i < call_rows(call, objects->count); i++) {
        emit_object(call->json, NULL);
        emit_object_members(call->json, &objects->items[i]);
        emit_string(call->json, "state", state);
        emit_object_end(call->json);
    }
}

static void emit_finalizers(const struct call *call, const object_list *ready,
                            const object_list *registered)
{
    emit_array(call->json, "finalizers");
    emit_entries(call, ready, "ready");
    emit_entries(call, registered, "registered");
    emit_array_end(call->json);
    show_by_class(call, "backlog", ready);
    const struct heap_thread *thread = finalizer_thread(call->inspection->heap);
    if (!thread) {
        emit_string(call->json, "thread", NULL);
        return;
    }
    emit_object(call->json, "thread");
    emit_thread_members(call->json, thread);
    emit_object_end(call->json);
}

static void print_finalizers(const struct call *call, const object_list *ready,
                             const object_list *registered)
{
    const struct output *output = call->output;
    output_styled(output, STYLE_HEADING, "Backlog, waiting for their finalizers: %s",
                  label_tally(objects_total(ready)).text);
    show_by_class(call, NULL, ready);
    const struct heap_thread *thread = finalizer_thread(call->inspection->heap);
    output_section(output, NULL);
    if (thread)
        print_thread(output, thread);
    else
        output_line(output, "No thread is running finalizers.");
    output_section(output, NULL);
    output_styled(output, STYLE_HEADING, "Registered, and not yet found dead: %s",
                  label_tally(objects_total(registered)).text);
    show_by_class(call, NULL, registered);
}

static bool run_finalizers(struct call *call)
{
    if (!call_inspect_roots(call, PART_THREADS | PART_FINALIZERS))
        return false;
    object_list ready = finalizers_in_state(call->inspection->heap_bytes, FINALIZER_READY);
    object_list registered =
        finalizers_in_state(call->inspection->heap_bytes, FINALIZER_REGISTERED);
    (call->json ? emit_finalizers : print_finalizers)(call, &ready, &registered);
    vector_free(&ready);
    vector_free(&registered);
    return true;
}

const struct command FINALIZERS_COMMAND = {
    .name = "finalizers",
    .summary = "the finalizer backlog, and its thread",
    .example = "finalizers",
    .run = run_finalizers,
};
