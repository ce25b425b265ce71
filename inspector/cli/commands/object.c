#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/render/value_tree.h"
#include "inspector/cli/subject.h"

static const struct tree_options AS_STORED = {.is_stored = true};

static uint64_t elements_shown(const struct call *call, struct value object)
{
    uint64_t length = value_length(object), rows = call_rows(call, length);
    return value_has_shape(object, SHAPE_STRING) ? min_u64(length, rows * CHARACTERS_PER_ROW)
                                                 : rows;
}

static void emit_string_start(const struct call *call, struct value string, uint64_t most,
                              const char *key_if_cut)
{
    text_buffer text = {0};
    bool is_whole = value_append_string(call->values, string, most, &text);
    emit_text(call->json, is_whole ? "string" : key_if_cut, text_string(&text), text.count);
    vector_free(&text);
}

static void emit_field(const struct call *call, struct value object, const struct field *field)
{
    struct value slot = value_field_slot(call->values, object, field);
    struct value target = value_follow(call->values, slot);
    emit_object(call->json, NULL);
    emit_string(call->json, "name", field->name);
    emit_string(call->json, "type", field->type->name);
    emit_unsigned(call->json, "offset", field->offset);
    emit_value_tree(call, "value", slot, AS_STORED);
    if (target.form == FORM_OBJECT)
        emit_string(call->json, "class", value_class_name(target));
    if (value_has_shape(target, SHAPE_STRING))
        emit_string_start(call, target, STRING_PREVIEW, "string_start");
    emit_object_end(call->json);
}

static void emit_whole(const struct call *call, struct value object)
{
    const struct heap_type *type = object.object.type;
    emit_object_members(call->json, &object.object);
    emit_array(call->json, "fields");
    for (uint32_t i = 0; i < type->field_count; i++)
        emit_field(call, object, &type->fields[i]);
    emit_array_end(call->json);
    // The elements are loaded by now, and none is followed.
    if (type->layout.shape == SHAPE_PLAIN || call->is_dry_run)
        return;
    emit_unsigned(call->json, "length", value_length(object));
    emit_dimensions(call, object);
    if (type->layout.shape == SHAPE_STRING)
        emit_string_start(call, object, elements_shown(call, object), "string");
    else
        emit_value_tree(call, "elements", object, AS_STORED);
}

static void print_heading(const struct call *call, const struct expression *subject,
                          struct value value)
{
    const struct output *output = call->output;
    const struct object *object = &value.object;
    text_buffer facts = {0};
    text_format(&facts, "%s in %s", label_size(object->size).text,
                object->space == SPACE_NURSERY ? "the nursery"
                : object->space == SPACE_MAJOR ? "the major heap"
                                               : "the large-object space");
    if (object->type->layout.shape != SHAPE_PLAIN)
        text_format(&facts, ", length %s", label_count(value_length(value)).text);
    struct dimension dimension;
    for (uint32_t i = 0; value_dimension(call->values, value, i, &dimension); i++)
        text_format(&facts, "%s%" PRIu32, i ? " x " : " = ", dimension.length);
    if (!subject->steps.count && subject->number != object->address)
        text_format(&facts, "; " ADDRESS_FORMAT " is at offset %" PRIu64, subject->number,
                    subject->number - object->address);
    output_line(output, "%s %s%s%s", label_address(output, object->address).text,
                output_style(output, STYLE_HEADING), object->type->name,
                output_style(output, STYLE_PLAIN));
    output_line(output, "%s", facts.items);
    vector_free(&facts);
}

static bool show_object(struct call *call, void *subject)
{
    struct value value;
    if (!subject_object(call, subject, &value))
        return false;
    // One element more is loaded, to tell whether a string is cut inside a character.
    uint64_t loaded = min_u64(elements_shown(call, value) + 1, value_length(value));
    if (!value_load(call->values, value, loaded)) {
        error_set(call->error, "only the header of the %s at " ADDRESS_FORMAT " can be read",
                  value_class_name(value), value.object.address);
        return error_remedy(call->error, "take the core again, with room for all of it");
    }
    if (call->json) {
        emit_whole(call, value);
    } else if (!call->is_dry_run || layout_has_references(&value.object.type->layout)) {
        print_heading(call, subject, value);
        print_value_tree(call, value, AS_STORED);
    }
    return true;
}

static bool run_object(struct call *call)
{
    struct expression subject = {0};
    bool succeeded = subject_parse(call, call->arguments[0], &subject) &&
                     call_answer_from_values(call, subject_parts(&subject), show_object, &subject);
    expression_free(&subject);
    return succeeded;
}

const struct command OBJECT_COMMAND = {
    .name = "object",
    .arguments = "ADDRESS",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "one object and its fields",
    .example = "object 0x7f2c3a400130",
    .run = run_object,
};
