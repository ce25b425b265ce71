#include "inspector/analysis/values/preview.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/render/values.h"
#include "inspector/cli/subject.h"

enum {
    CHARACTERS_PER_ROW = 100
};

struct showing {
    const struct call *call;
    struct values *values;
    const struct expression *subject;
    struct value value;
};

static uint64_t elements_shown(const struct showing *showing)
{
    uint64_t length = value_length(showing->value), rows = call_rows(showing->call, length);
    return value_has_shape(showing->value, SHAPE_STRING)
               ? min_u64(length, rows * CHARACTERS_PER_ROW)
               : rows;
}

static void emit_field(const struct showing *showing, const struct field *field)
{
    struct emitter *json = showing->call->json;
    struct value slot = value_field_slot(showing->values, showing->value, field);
    emit_object(json, NULL);
    emit_string(json, "name", field->name);
    emit_string(json, "type", field->type->name);
    emit_unsigned(json, "offset", field->offset);
    emit_slot(json, showing->values, "value", slot);
    struct value target = value_follow(showing->values, slot);
    if (target.form == FORM_OBJECT)
        emit_string(json, "class", value_class_name(target));
    if (value_has_shape(target, SHAPE_STRING)) {
        text_buffer text = {0};
        bool is_whole = value_append_string(showing->values, target, STRING_PREVIEW, &text);
        emit_text(json, is_whole ? "string" : "string_start", text_string(&text), text.count);
        vector_free(&text);
    }
    emit_object_end(json);
}

static void emit_contents(const struct showing *showing)
{
    struct emitter *json = showing->call->json;
    emit_unsigned(json, "length", value_length(showing->value));
    if (value_has_shape(showing->value, SHAPE_STRING)) {
        text_buffer text = {0};
        value_append_string(showing->values, showing->value, elements_shown(showing), &text);
        emit_text(json, "string", text_string(&text), text.count);
        vector_free(&text);
        return;
    }
    emit_dimensions(json, showing->values, showing->value);
    emit_array(json, "elements");
    for (uint64_t i = 0, count = elements_shown(showing); i < count; i++)
        emit_slot(json, showing->values, NULL,
                  value_element_slot(showing->values, showing->value, i));
    emit_array_end(json);
}

static void emit_whole(const struct showing *showing)
{
    struct emitter *json = showing->call->json;
    const struct heap_type *type = showing->value.object.type;
    emit_object_members(json, &showing->value.object);
    emit_array(json, "fields");
    for (uint32_t i = 0; i < type->field_count; i++)
        emit_field(showing, &type->fields[i]);
    emit_array_end(json);
    // The elements are loaded by now, and none is followed.
    if (type->layout.shape != SHAPE_PLAIN && !showing->call->is_rehearsal)
        emit_contents(showing);
}

static void append_raw(text_buffer *text, const struct showing *showing, struct value value,
                       uint64_t most_characters)
{
    text_buffer spelled = {0};
    struct view view = raw_view_of(showing->values, value, most_characters, &spelled);
    append_view_text(&view, &spelled, text);
    vector_free(&spelled);
}

static void append_reference(text_buffer *text, const struct showing *showing, struct value slot)
{
    struct value target = value_follow(showing->values, slot);
    if (target.form == FORM_NULL) {
        text_format(text, "null");
        return;
    }
    text_format(text, "%s ", label_address(showing->call->output, target.object.address).text);
    if (target.form != FORM_OBJECT)
        text_format(text, target.form == FORM_UNREAD ? "(cannot be read)" : "(no object)");
    else if (value_has_shape(target, SHAPE_STRING))
        append_raw(text, showing, target, STRING_PREVIEW);
    else if (value_has_shape(target, SHAPE_ARRAY))
        text_format(text, "%s, length %s", value_class_name(target),
                    label_count(value_length(target)).text);
    else
        text_format(text, "%s", value_class_name(target));
}

// A struct takes a row for each of its members. Structs nest MAX_NAME_NESTING deep at most.
static void add_rows(struct table *table, const struct showing *showing, const char *name,
                     uint64_t offset, struct value slot)
{
    if (slot.form != FORM_INLINE)
        return;
    text_buffer text = {0};
    if (slot.type->kind == VALUE_STRUCT) {
        for (uint32_t i = 0; i < slot.type->field_count; i++) {
            const struct field *field = &slot.type->fields[i];
            text.count = 0;
            text_format(&text, "%s.%s", name, field->name);
            add_rows(table, showing, text.items, offset + field->offset,
                     value_field_slot(showing->values, slot, field));
        }
    } else {
        if (slot.type->kind == VALUE_REFERENCE)
            append_reference(&text, showing, slot);
        else
            append_raw(&text, showing, slot, STRING_PREVIEW);
        table_row(table, "%" PRIu64 "\t%s\t%s\t%s", offset, name,
                  (slot.tagged.declared ? slot.tagged.declared : slot.type)->name,
                  text_string(&text));
    }
    vector_free(&text);
}

static void print_heading(const struct showing *showing)
{
    const struct output *output = showing->call->output;
    const struct object *object = &showing->value.object;
    const struct expression *subject = showing->subject;
    text_buffer facts = {0};
    text_format(&facts, "%s in %s", label_size(object->size).text,
                object->space == SPACE_NURSERY ? "the nursery"
                : object->space == SPACE_MAJOR ? "the major heap"
                                               : "the large-object space");
    if (object->type->layout.shape != SHAPE_PLAIN)
        text_format(&facts, ", length %s", label_count(value_length(showing->value)).text);
    struct dimension dimension;
    for (uint32_t i = 0; value_dimension(showing->values, showing->value, i, &dimension); i++)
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

static void print_whole(const struct showing *showing)
{
    const struct output *output = showing->call->output;
    const struct heap_type *type = showing->value.object.type;
    print_heading(showing);
    if (type->layout.shape == SHAPE_STRING) {
        text_buffer text = {0};
        if (!showing->call->is_rehearsal)
            append_raw(&text, showing, showing->value, elements_shown(showing));
        output_line(output, "%s", text_string(&text));
        vector_free(&text);
        return;
    }
    struct table table = table_begin(output, ">Offset\tField\tType\tValue");
    for (uint32_t i = 0; i < type->field_count; i++)
        add_rows(&table, showing, type->fields[i].name, type->fields[i].offset,
                 value_field_slot(showing->values, showing->value, &type->fields[i]));
    bool needs_rows = !showing->call->is_rehearsal || layout_has_references(&type->layout);
    uint64_t count = needs_rows ? elements_shown(showing) : 0;
    for (uint64_t i = 0; i < count && values_step(showing->values); i++) {
        char name[32];
        snprintf(name, sizeof name, "[%" PRIu64 "]", i);
        add_rows(&table, showing, name,
                 type->layout.elements_offset + i * type->layout.element_size,
                 value_element_slot(showing->values, showing->value, i));
    }
    table_end(&table, value_length(showing->value));
}

static bool show_object(struct call *call, void *subject)
{
    struct showing showing = {.call = call, .values = call_values(call), .subject = subject};
    if (!subject_object(call, subject, &showing.value))
        return false;
    // One element more is loaded, to tell whether a string is cut inside a character.
    uint64_t loaded = min_u64(elements_shown(&showing) + 1, value_length(showing.value));
    if (!value_load(showing.values, showing.value, loaded)) {
        error_set(call->error, "only the header of the %s at " ADDRESS_FORMAT " can be read",
                  value_class_name(showing.value), showing.value.object.address);
        return error_remedy(call->error, "take the core again, with room for all of it");
    }
    (call->json ? emit_whole : print_whole)(&showing);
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
