#include "inspector/cli/render/descriptors.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/lacks.h"

static struct cell common_cell(const void *row, struct cell_context *context)
{
    const struct descriptor_group *group = row;
    if (group->common && group->alike < group->count)
        text_format(&context->scratch, "%s %s ", label_count(group->alike).text,
                    likeness_in_words(group->likeness));
    else if (group->likeness > LIKE_NAME)
        text_format(&context->scratch, "%s ", likeness_in_words(group->likeness));
    text_format(&context->scratch, "%s", group->common ? group->common : "");
    return (struct cell){.text = text_string(&context->scratch)};
}

static const struct column GROUP_COLUMNS[] = {
    {.columns = DESCRIPTOR_GROUP_COLUMNS},
    {"common", "In common", UNIT_TEXT, .compute = common_cell},
    {0},
};

static void emit_reachable(struct emitter *json, const void *row, struct cell_context *context)
{
    (void)context;
    const struct keeper *keeper = &((const struct owned_descriptor *)row)->keeper;
    if (keeper->class_name)
        emit_boolean(json, "reachable", keeper->is_reachable);
    else
        emit_string(json, "reachable", NULL);
}

static struct cell holder_cell(const void *row, struct cell_context *context)
{
    (void)context;
    const struct owned_descriptor *owned = row;
    return (struct cell){.text = owned->descriptor.has_closed ? "(closed meanwhile)"
                                                              : keeper_in_words(&owned->keeper)};
}

static const struct column COLUMNS[] = {
    {"fd", "FD", UNIT_NUMBER, MEMBER(struct owned_descriptor, descriptor.fd)},
    {"kind", "Kind", UNIT_TEXT, MEMBER(struct owned_descriptor, descriptor.kind),
     .name_of = descriptor_kind_name},
    {"state", "State", UNIT_TEXT, MEMBER(struct owned_descriptor, descriptor.state)},
    {"address", "Object", UNIT_OBJECT, MEMBER(struct owned_descriptor, address)},
    {"class", NULL, UNIT_TEXT, MEMBER(struct owned_descriptor, keeper.class_name)},
    {.emit = emit_reachable},
    {"holder", NULL, UNIT_TEXT, MEMBER(struct owned_descriptor, keeper.holder)},
    {NULL, "Held by", UNIT_TEXT, .compute = holder_cell},
    {"name", "Name", UNIT_TEXT, MEMBER(struct owned_descriptor, descriptor.name)},
    {"unread", NULL, UNIT_BYTES, MEMBER(struct owned_descriptor, descriptor.unread)},
    {"unsent", NULL, UNIT_BYTES, MEMBER(struct owned_descriptor, descriptor.unsent)},
    {"closed_meanwhile", NULL, UNIT_FLAG, MEMBER(struct owned_descriptor, descriptor.has_closed)},
    {0},
};

static void show_total(struct call *call, size_t count)
{
    struct heap *heap = call->inspection->heap;
    uint64_t limit = heap->quotas.descriptors.limit;
    struct label counted = label_counted(count, "descriptor is", "descriptors are");
    emit_unsigned(call->json, "count", count);
    if (limit)
        emit_unsigned(call->json, "limit", limit);
    else
        emit_string(call->json, "limit", NULL);
    if (heap->lacks & PART_DESCRIPTORS) {
        output_styled(call->output, STYLE_HEADING, "%s known from objects alone: %s.", counted.text,
                      lack_in_words(heap, PART_DESCRIPTORS));
    } else {
        output_styled(call->output, STYLE_HEADING, "%s open%s%s.", counted.text,
                      limit ? ", and the limit is " : "", limit ? label_count(limit).text : "");
    }
}

static bool run_descriptors(struct call *call)
{
    struct descriptor_survey survey = {0};
    bool succeeded = call_graph(call, PART_DESCRIPTORS) &&
                     descriptors_survey(call->inspection, &survey, call->error);
    if (succeeded) {
        call_note_lacks(call, PART_DESCRIPTORS);
        show_total(call, survey.descriptors.count);
        render_table(call, "groups", GROUP_COLUMNS, ROWS(&survey.groups), NULL);
        if (survey.groups.count)
            output_section(call->output, NULL);
        render_table(call, "descriptors", COLUMNS, ROWS(&survey.descriptors), NULL);
    }
    descriptor_survey_free(&survey);
    return succeeded;
}

const struct command DESCRIPTORS_COMMAND = {
    .name = "descriptors",
    .summary = "open files and sockets, and what holds them",
    .example = "descriptors",
    .run = run_descriptors,
};
