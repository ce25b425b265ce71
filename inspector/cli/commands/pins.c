#include "inspector/cli/commands.h"
#include "inspector/cli/lacks.h"
#include "inspector/cli/render/explain.h"
#include "inspector/cli/render/shared_columns.h"

static void emit_reasons(struct emitter *json, const void *row, struct cell_context *context)
{
    (void)context;
    const struct pin *pin = row;
    emit_array(json, "reasons");
    for (size_t i = 0; i < pin->reason_count; i++) {
        emit_object(json, NULL);
        emit_string(json, "kind", pin_kind_name(pin->reasons[i].kind));
        emit_string(json, "name", pin->reasons[i].root.name);
        emit_root_place(json, &pin->reasons[i].root);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static struct cell reasons_in_words(const void *row, struct cell_context *context)
{
    const struct pin *pin = row;
    const struct resolved_root *first = &pin->reasons[0].root;
    text_buffer *text = &context->scratch;
    if (first->handle)
        text_format(text, "handle %" PRIu64, first->handle->id);
    else
        append_pin_reason(text, &pin->reasons[0]);
    if (first->value > pin->object.address)
        text_format(text, " (interior, +%" PRIu64 ")", first->value - pin->object.address);
    if (pin->reason_count > 1)
        text_format(text, ", and %zu more", pin->reason_count - 1);
    return (struct cell){.text = text->items};
}

static const struct column PIN_COLUMNS[] = {
    {COLUMNS_OF(struct pin, object, PINNED_OBJECT_COLUMNS)},
    {NULL, "Pinned by", UNIT_TEXT, .compute = reasons_in_words},
    {.emit = emit_reasons},
    {0},
};

static bool answer_if_nothing_moves(struct call *call)
{
    return call_answer_if_lacking(call, PART_LAST_PINS) ||
           call_answer_if_lacking(call, PART_NURSERY);
}

static bool show_last_pins(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PART_LAST_PINS}))
        return false;
    if (answer_if_nothing_moves(call))
        return true;
    const struct pin_queue *queue = &call->inspection->heap->last_pins;
    object_list pins = pins_of_queue(call->inspection->heap_bytes, queue);
    emit_unsigned(call->json, "collection", queue->collection);
    render_tally(call, "total", objects_total(&pins));
    if (!queue->collection && !pins.count)
        output_line(call->output, "There has been no collection yet.");
    else
        output_line(call->output, "The last collection, number %s, pinned %s.",
                    label_count(queue->collection).text, label_tally(objects_total(&pins)).text);
    render_table(call, "pins", PINNED_OBJECT_COLUMNS, ROWS(&pins), NULL);
    vector_free(&pins);
    return true;
}

static bool run_pins(struct call *call)
{
    if (call_has(call, "last"))
        return show_last_pins(call);
    if (!call_inspect(call, (struct plan){.parts = PARTS_FOR_PINS}))
        return false;
    if (answer_if_nothing_moves(call))
        return true;
    struct pins pins = pins_find(call->inspection->heap_bytes);
    render_tally(call, "total", pins.total);
    emit_unsigned(call->json, "young", pins.young);
    output_line(call->output, "A collection now would pin %s, %s of them in the nursery.",
                label_tally(pins.total).text, label_count(pins.young).text);
    if (pins.total.count)
        output_section(call->output, NULL);
    render_table(call, "causes", PIN_CAUSE_COLUMNS, ROWS(&pins.causes), NULL);
    if (pins.total.count)
        output_section(call->output, NULL);
    render_table(call, "pins", PIN_COLUMNS, ROWS(&pins.pins), NULL);
    pins_free(&pins);
    return true;
}

const struct command PINS_COMMAND = {
    .name = "pins",
    .options = {{"last", .help = "Those of the last collection"}},
    .summary = "what a collection would pin now, and why",
    .example = "pins --last",
    .run = run_pins,
    .shows_lines = true,
};
