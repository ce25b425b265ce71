#include "inspector/analysis/waste/waste.h"
#include "inspector/analysis/expressions/preview.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/columns.h"

enum {
    JSON_CHARACTERS = 1000
};

static struct cell preview_cell(const void *row, struct cell_context *context)
{
    struct values *values = context->call->values;
    const struct object *example = &((const struct duplicate *)row)->example;
    if (example->type->layout.shape == SHAPE_ARRAY) {
        append_short_class(example->type->name, &context->scratch);
        text_format(&context->scratch, " ");
    }
    preview_append(values, value_of_object(values, example), &context->scratch);
    return (struct cell){.text = text_string(&context->scratch)};
}

static void emit_contents(struct emitter *json, const void *row, struct cell_context *context)
{
    struct values *values = context->call->values;
    struct value example = value_of_object(values, &((const struct duplicate *)row)->example);
    context->scratch.count = 0;
    if (value_has_shape(example, SHAPE_STRING))
        value_append_string(values, example, JSON_CHARACTERS, &context->scratch);
    else
        preview_append(values, example, &context->scratch);
    emit_text(json, "text", text_string(&context->scratch), context->scratch.count);
    emit_unsigned(json, "length", value_length(example));
}

static const struct column DUPLICATE_COLUMNS[] = {
    {.emit = emit_contents},
    {"wasted", "Wasted", UNIT_BYTES, MEMBER(struct duplicate, wasted)},
    {"count", "Copies", UNIT_COUNT, MEMBER(struct duplicate, count)},
    {"address", "Example", UNIT_OBJECT, MEMBER(struct duplicate, example.address)},
    {"holder", "Mostly held by", UNIT_TEXT, MEMBER(struct duplicate, holder)},
    {"class", NULL, UNIT_TEXT, MEMBER(struct duplicate, example.type)},
    {NULL, "Value", UNIT_TEXT, .compute = preview_cell},
    {0},
};

static const struct column SPARSE_COLUMNS[] = {
    {"wasted", "Wasted", UNIT_BYTES, MEMBER(struct sparse, wasted)},
    {"count", "Count", UNIT_COUNT, MEMBER(struct sparse, count)},
    {"items", "Items", UNIT_COUNT, MEMBER(struct sparse, items)},
    {"capacity", "Slots", UNIT_COUNT, MEMBER(struct sparse, capacity)},
    {"address", "Example", UNIT_OBJECT, MEMBER(struct sparse, example.address)},
    {"holder", "Held by", UNIT_TEXT, MEMBER(struct sparse, holder)},
    {"class", "Class", UNIT_TEXT, MEMBER(struct sparse, example.type)},
    {0},
};

static void print_total(const struct call *call, const char *what, uint64_t bytes, uint64_t live)
{
    if (bytes)
        output_styled(call->output, STYLE_HEADING, "%s waste %s, %s of the live heap.", what,
                      label_size(bytes).text, label_share(bytes, live).text);
    else
        output_line(call->output, "%s waste nothing.", what);
}

static bool run_waste(struct call *call)
{
    struct waste waste = {.most_duplicates = call->output->row_limit, .kinds = WASTE_ALL};
    bool succeeded =
        call_inspect(call, (struct plan){.parts = PARTS_FOR_GRAPH, .extent = EXTENT_WHOLE}) &&
        waste_find(call->inspection, &waste, call->error);
    if (succeeded) {
        call_values(call);
        emit_unsigned(call->json, "live_bytes", waste.live_bytes);
        emit_unsigned(call->json, "duplicate_bytes", waste.duplicate_bytes);
        emit_unsigned(call->json, "sparse_bytes", waste.sparse_bytes);
        print_total(call, "Equal strings and arrays", waste.duplicate_bytes, waste.live_bytes);
        render_table(call, "duplicates", DUPLICATE_COLUMNS,
                     FIRST_ROWS(&waste.duplicates, waste.distinct_duplicates), NULL);
        output_section(call->output, NULL);
        print_total(call, "Mostly empty collections", waste.sparse_bytes, waste.live_bytes);
        render_table(call, "sparse", SPARSE_COLUMNS, ROWS(&waste.sparse), NULL);
    }
    waste_free(&waste);
    return succeeded;
}

const struct command WASTE_COMMAND = {
    .name = "waste",
    .summary = "duplicate strings, and half-empty collections",
    .example = "waste --limit 5",
    .run = run_waste,
};
