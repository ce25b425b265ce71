#include "inspector/analysis/roots/handle_survey.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/shared_columns.h"

static void emit_target(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct object *object = &((const struct surveyed_handle *)row)->object;
    if (object->type) {
        render_members(context->call, OBJECT_COLUMNS, object, NULL);
    } else {
        emit_address(json, "address", object->address);
        emit_string(json, "class", NULL);
    }
}

static const struct column HANDLE_COLUMNS[] = {
    {"handle", NULL, UNIT_NUMBER, MEMBER(struct surveyed_handle, handle.id)},
    {"kind", NULL, UNIT_TEXT, MEMBER(struct surveyed_handle, handle.kind),
     .name_of = handle_kind_name},
    {.emit = emit_target},
    {0},
};

static void show_kind(const struct call *call, const struct handle_group *group)
{
    emit_object(call->json, NULL);
    emit_string(call->json, "kind", handle_kind_name(group->kind));
    emit_unsigned(call->json, "count", group->count);
    emit_unsigned(call->json, "empty", group->empty);
    output_section(call->output, NULL);
    output_styled(
        call->output, STYLE_HEADING, "%s: %s, %s of them empty", handle_kind_name(group->kind),
        label_counted(group->count, "handle", "handles").text, label_count(group->empty).text);
    render_classes(call, "classes", &group->classes);
    emit_object_end(call->json);
}

static bool run_handles(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PARTS_FOR_PINS | PART_ROOTS}))
        return false;
    struct handle_survey survey =
        handle_survey_take(call->inspection->heap_bytes, call->output->row_limit);
    output_line(
        call->output, "%s; weak ones keep nothing alive.",
        label_counted(call->inspection->heap->handles.count, "GC handle", "GC handles").text);
    render_table(call, "handles", HANDLE_COLUMNS, ROWS(&survey.handles), NULL);
    emit_array(call->json, "kinds");
    VECTOR_EACH(group, &survey.kinds)
        show_kind(call, group);
    emit_array_end(call->json);
    handle_survey_free(&survey);
    return true;
}

const struct command HANDLES_COMMAND = {
    .name = "handles",
    .summary = "GC handles by kind and class",
    .example = "handles",
    .run = run_handles,
};
