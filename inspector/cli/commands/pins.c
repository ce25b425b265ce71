#include "inspector/cli/commands.h"
#include "inspector/cli/render/explain.h"

static void emit_pins(const struct call *call, const struct pins *pins)
{
    struct emitter *json = call->json;
    emit_array(json, "pins");
    for (size_t i = 0; i < call_rows(call, pins->pins.count); i++) {
        const struct pin *pin = &pins->pins.items[i];
        emit_object(json, NULL);
        emit_pin_members(json, &pin->object);
        emit_array(json, "reasons");
        for (size_t r = 0; r < pin->reason_count; r++) {
            emit_object(json, NULL);
            emit_string(json, "kind", pin_kind_name(pin->reasons[r].kind));
            emit_string(json, "name", pin->reasons[r].root.name);
            emit_root_place(json, &pin->reasons[r].root);
            emit_object_end(json);
        }
        emit_array_end(json);
        emit_object_end(json);
    }
    emit_array_end(json);
    emit_array(json, "causes");
    for (size_t i = 0; i < call_rows(call, pins->causes.count); i++)
        emit_pin_cause(json, &pins->causes.items[i]);
    emit_array_end(json);
}

static void print_causes(const struct call *call, const struct pins *pins)
{
    text_buffer text = {0};
    struct table table = table_begin(call->output, ">Objects\t>Young\t>Size\tPinned by");
    for (size_t i = 0; i < call_rows(call, pins->causes.count); i++) {
        const struct pin_cause *cause = &pins->causes.items[i];
        text.count = 0;
        append_pin_reason(&text, cause->example);
        table_row(&table, "%s\t%s\t%s\t%s", label_count(cause->tally.count).text,
                  label_count(cause->young).text, label_size(cause->tally.bytes).text, text.items);
    }
    table_end(&table, pins->causes.count);
    vector_free(&text);
}

static void append_reasons(text_buffer *text, const struct pin *pin)
{
    const struct resolved_root *first = &pin->reasons[0].root;
    if (first->handle)
        text_format(text, "handle %" PRIu64, first->handle->id);
    else
        append_pin_reason(text, &pin->reasons[0]);
    if (first->value > pin->object.address)
        text_format(text, " (interior, +%" PRIu64 ")", first->value - pin->object.address);
    if (pin->reason_count > 1)
        text_format(text, ", and %zu more", pin->reason_count - 1);
}

static void print_pins(const struct call *call, const struct pins *pins)
{
    const struct output *output = call->output;
    struct tally total = {0};
    uint64_t young = 0;
    VECTOR_EACH(pin, &pins->pins) {
        tally_add(&total, (struct tally){1, pin->object.size});
        young += pin->object.space == SPACE_NURSERY;
    }
    output_line(output, "A collection now would pin %s, %s of them in the nursery.",
                label_tally(total).text, label_count(young).text);
    if (!total.count)
        return;
    output_section(output, NULL);
    print_causes(call, pins);
    output_section(output, NULL);
    text_buffer text = {0};
    struct table table = table_begin(output, "Address\t>Size\tSpace\tClass\tPinned by");
    for (size_t i = 0; i < call_rows(call, pins->pins.count); i++) {
        const struct object *object = &pins->pins.items[i].object;
        text.count = 0;
        append_reasons(&text, &pins->pins.items[i]);
        table_row(&table, "%s\t%s\t%s\t%s\t%s", label_address(output, object->address).text,
                  label_size(object->size).text, space_name(object->space), object->type->name,
                  text.items);
    }
    table_end(&table, pins->pins.count);
    vector_free(&text);
}

static bool read_last_pins(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    (void)error;
    heap_bytes_nursery(heap_bytes);
    *(object_list *)context = pins_of_queue(heap_bytes, &heap_bytes->heap->last_pins);
    return true;
}

static bool run_last_pins(struct call *call)
{
    object_list pins = {0};
    if (!call_inspect(
            call,
            (struct plan){.parts = PART_LAST_PINS, .prepare = read_last_pins, .context = &pins}))
        return false;
    uint64_t collection = call->inspection->heap->last_pins.collection;
    if (call->json)
        emit_unsigned(call->json, "collection", collection);
    else if (!collection && !pins.count)
        output_line(call->output, "There has been no collection yet.");
    else
        output_line(call->output, "The last collection, number %s, pinned %s.",
                    label_count(collection).text, label_tally(objects_total(&pins)).text);
    show_pinned(call, &pins);
    vector_free(&pins);
    return true;
}

static bool run_pins(struct call *call)
{
    if (call_has(call, "last"))
        return run_last_pins(call);
    if (!call_inspect_roots(call, PARTS_FOR_PINS))
        return false;
    struct pins pins = pins_find(call->inspection->heap_bytes);
    (call->json ? emit_pins : print_pins)(call, &pins);
    pins_free(&pins);
    return true;
}

const struct command PINS_COMMAND = {
    .name = "pins",
    .options = {{"last", .help = "Those of the last collection"}},
    .summary = "what a collection would pin now, and why",
    .example = "pins --last",
    .run = run_pins,
};
