#include "inspector/analysis/roots/root_groups.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/shared_columns.h"
#include "inspector/cli/render/source.h"

static void emit_root(struct emitter *json, const void *row, struct cell_context *context)
{
    emit_root_members(json, row);
    render_members(context->call, OBJECT_COLUMNS, &((const struct resolved_root *)row)->object,
                   NULL);
}

static const struct column ROOT_COLUMNS[] = {
    {.emit = emit_root},
    {"pins", NULL, UNIT_FLAG, MEMBER(struct resolved_root, pins)},
    {0},
};

static struct cell group_name(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.text = ((const struct root_group *)row)->largest->name};
}

static struct cell group_place(const void *row, struct cell_context *context)
{
    const struct resolved_root *root = ((const struct root_group *)row)->largest;
    text_format(&context->scratch, "%s", root->name);
    if (root->frame)
        append_line(&context->scratch, frame_source(root->method ? root->method : root->frame));
    return (struct cell){.text = context->scratch.items};
}

static struct cell largest_object(const void *row, struct cell_context *context)
{
    return object_cell(&((const struct root_group *)row)->largest->object, context);
}

static const struct column GROUP_COLUMNS[] = {
    {"count", "Slots", UNIT_COUNT, MEMBER(struct root_group, tally.count)},
    {"name", NULL, UNIT_TEXT, .compute = group_name},
    {NULL, "Name", UNIT_TEXT, .compute = group_place},
    {NULL, "Largest object", UNIT_TEXT, .compute = largest_object},
    {0},
};

static void show_kind(const struct call *call, const resolved_root_list *roots, enum root_kind kind)
{
    root_group_list groups = root_groups_of_kind(roots, kind);
    uint64_t count = 0;
    VECTOR_EACH(group, &groups)
        count += group->tally.count;
    if (count) {
        emit_object(call->json, NULL);
        emit_string(call->json, "kind", root_kind_name(kind));
        emit_unsigned(call->json, "count", count);
        output_section(call->output, NULL);
        output_styled(call->output, STYLE_HEADING, "%s: %s", root_kind_name(kind),
                      label_counted(count, "root", "roots").text);
        render_table(call, "names", GROUP_COLUMNS, ROWS(&groups), NULL);
        emit_object_end(call->json);
    }
    vector_free(&groups);
}

static bool run_roots(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PARTS_FOR_GRAPH}))
        return false;
    resolved_root_list roots = roots_resolve(call->inspection->heap_bytes);
    output_line(call->output, "%s; `retained` says which keep the most alive.",
                label_counted(roots.count, "root", "roots").text);
    render_table(call, "roots", ROOT_COLUMNS, ROWS(&roots), NULL);
    emit_array(call->json, "kinds");
    for (int kind = 0; kind < ROOT_KIND_COUNT; kind++)
        show_kind(call, &roots, kind);
    emit_array_end(call->json);
    vector_free(&roots);
    return true;
}

const struct command ROOTS_COMMAND = {
    .name = "roots",
    .summary = "what holds objects from outside the heap",
    .example = "roots --limit 0",
    .run = run_roots,
    .shows_lines = true,
};
