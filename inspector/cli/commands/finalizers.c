#include "inspector/analysis/roots/finalizers.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/shared_columns.h"
#include "inspector/cli/threads/stacks.h"

struct entry {
    struct object object;
    const char *state;
};

static const struct column ENTRY_COLUMNS[] = {
    {COLUMNS_OF(struct entry, object, OBJECT_COLUMNS)},
    {"state", NULL, UNIT_TEXT, MEMBER(struct entry, state)},
    {0},
};

static void add_entries(struct row_writer *writer, const object_list *objects, const char *state)
{
    for (size_t i = 0; i < call_rows(writer->context.call, objects->count); i++)
        rows_add(writer, &(struct entry){objects->items[i], state});
}

static void show_by_class(const struct call *call, const char *key, const char *title,
                          const object_list *objects)
{
    output_styled(call->output, STYLE_HEADING, "%s: %s", title,
                  label_tally(objects_total(objects)).text);
    class_tally_list classes = objects_by_class(call->inspection->heap, objects);
    render_classes(call, key, &classes);
    vector_free(&classes);
}

static void show_thread(const struct call *call, const struct heap_thread *thread)
{
    if (!thread) {
        emit_string(call->json, "thread", NULL);
        output_line(call->output, "No thread is running finalizers.");
        return;
    }
    emit_object(call->json, "thread");
    emit_thread_members(call->json, thread);
    emit_object_end(call->json);
    print_thread(call->output, thread);
}

static bool run_finalizers(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PART_THREADS | PART_FINALIZERS}))
        return false;
    struct heap_bytes *heap_bytes = call->inspection->heap_bytes;
    object_list ready = finalizers_in_state(heap_bytes, FINALIZER_READY);
    object_list registered = finalizers_in_state(heap_bytes, FINALIZER_REGISTERED);
    if (call->json) {
        struct row_writer entries = rows_begin(call, "finalizers", ENTRY_COLUMNS, NULL);
        add_entries(&entries, &ready, "ready");
        add_entries(&entries, &registered, "registered");
        rows_end(&entries, 0);
    }
    show_by_class(call, "backlog", "Backlog, waiting for their finalizers", &ready);
    output_section(call->output, NULL);
    show_thread(call, finalizer_thread(call->inspection->heap));
    output_section(call->output, NULL);
    show_by_class(call, "registered", "Registered, and not yet found dead", &registered);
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
