#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/render/values.h"

enum {
    // The targets of more references than this are read once the process runs again.
    TARGETS_READ_IN_PAUSE = 1000,
    CHARACTERS_PER_ROW = 100,
};

struct showing {
    const struct call *call;
    address_t address;
    struct walk *walk;
    struct object object;
    size_t targets_read;
};

static uint64_t elements_shown(const struct showing *showing)
{
    uint64_t rows = call_rows(showing->call, object_length(&showing->object));
    bool is_string = showing->object.type->layout.shape == SHAPE_STRING;
    return is_string ? min_u64(object_length(&showing->object), rows * CHARACTERS_PER_ROW) : rows;
}

static struct range offsets_shown(const struct showing *showing)
{
    const struct type_layout *layout = &showing->object.type->layout;
    return (struct range){0, layout->base_size + elements_shown(showing) * layout->element_size};
}

static struct range bounds_offsets(const struct object *object)
{
    const struct type_layout *layout = &object->type->layout;
    if (!layout->bounds_offset || !load_u64(object->bytes + layout->bounds_offset))
        return (struct range){0};
    uint64_t start =
        align_up(layout->base_size + (uint64_t)layout->element_size * object_length(object),
                 sizeof(uint32_t));
    return (struct range){start, start + 2 * sizeof(uint32_t) * layout->rank};
}

static void read_target(void *context, uint64_t offset, address_t target)
{
    (void)offset;
    struct showing *showing = context;
    struct object object;
    if (showing->targets_read++ < TARGETS_READ_IN_PAUSE)
        walk_find(showing->walk, target, &object);
}

static bool load_shown(struct heap_bytes *heap_bytes, struct showing *showing)
{
    return heap_bytes_load_part(heap_bytes, &showing->object, offsets_shown(showing)) &&
           heap_bytes_load_part(heap_bytes, &showing->object, bounds_offsets(&showing->object));
}

static bool read_object(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    (void)error;
    struct showing *showing = context;
    showing->walk = walk_create(heap_bytes);
    if (walk_find(showing->walk, showing->address, &showing->object) &&
        load_shown(heap_bytes, showing))
        object_visit_references_in(heap_bytes->heap, &showing->object, offsets_shown(showing),
                                   read_target, showing);
    return true;
}

static bool is_reference(const struct showing *showing, struct value value)
{
    return value.type && value.type->kind == VALUE_REFERENCE &&
           value.type->size >= showing->walk->heap->objects.reference_size;
}

static bool find_target(const struct showing *showing, struct value value, struct object *target)
{
    address_t address = load_reference(&showing->walk->heap->objects, value.bytes);
    return walk_find(showing->walk, address, target) && target->address == address;
}

static struct value element_at(const struct object *array, uint64_t index)
{
    const struct type_layout *layout = &array->type->layout;
    const struct value_type *type = array->type->element;
    if (!type || type->size > layout->element_size)
        return (struct value){0};
    return (struct value){type,
                          array->bytes + layout->elements_offset + index * layout->element_size};
}

static void emit_field(const struct showing *showing, const struct field *field)
{
    struct emitter *json = showing->call->json;
    const struct object *object = &showing->object;
    struct value value = value_of_field(field, object->bytes, object->type->layout.base_size);
    emit_object(json, NULL);
    emit_string(json, "name", field->name);
    emit_string(json, "type", field->type->name);
    emit_unsigned(json, "offset", field->offset);
    emit_value(json, showing->walk->heap, "value", value);
    struct object target;
    if (is_reference(showing, value) && find_target(showing, value, &target)) {
        emit_string(json, "class", target.type->name);
        text_buffer text = {0};
        if (target.type->layout.shape == SHAPE_STRING) {
            bool is_whole = append_string(&text, &target, STRING_PREVIEW);
            emit_text(json, is_whole ? "string" : "string_start", text_string(&text), text.count);
        }
        vector_free(&text);
    }
    emit_object_end(json);
}

static void emit_contents(const struct showing *showing)
{
    struct emitter *json = showing->call->json;
    const struct object *object = &showing->object;
    emit_unsigned(json, "length", object_length(object));
    if (object->type->layout.shape == SHAPE_STRING) {
        text_buffer text = {0};
        append_string(&text, object, elements_shown(showing));
        emit_text(json, "string", text_string(&text), text.count);
        vector_free(&text);
        return;
    }
    struct range bounds = bounds_offsets(object);
    if (range_size(bounds)) {
        emit_array(json, "dimensions");
        for (uint64_t at = bounds.start; at < bounds.end; at += 2 * sizeof(uint32_t))
            emit_unsigned(json, NULL, load_u32(object->bytes + at));
        emit_array_end(json);
    }
    emit_array(json, "elements");
    for (uint64_t i = 0, count = elements_shown(showing); i < count; i++)
        emit_value(json, showing->walk->heap, NULL, element_at(object, i));
    emit_array_end(json);
}

static void emit_whole(const struct showing *showing)
{
    struct emitter *json = showing->call->json;
    const struct heap_type *type = showing->object.type;
    emit_object_members(json, &showing->object);
    emit_array(json, "fields");
    for (uint32_t i = 0; i < type->field_count; i++)
        emit_field(showing, &type->fields[i]);
    emit_array_end(json);
    if (type->layout.shape != SHAPE_PLAIN)
        emit_contents(showing);
}

static void append_reference(text_buffer *text, const struct showing *showing, struct value value)
{
    address_t address = load_reference(&showing->walk->heap->objects, value.bytes);
    struct object target;
    if (!address) {
        text_format(text, "null");
        return;
    }
    text_format(text, "%s ", label_address(showing->call->output, address).text);
    if (!find_target(showing, value, &target))
        text_format(text, "(no object)");
    else if (target.type->layout.shape == SHAPE_STRING)
        append_quoted_string(text, &target, STRING_PREVIEW);
    else if (target.type->layout.shape == SHAPE_ARRAY)
        text_format(text, "%s, length %s", target.type->name,
                    label_count(object_length(&target)).text);
    else
        text_format(text, "%s", target.type->name);
}

// A struct takes a row for each of its members. Structs nest MAX_NAME_NESTING deep at most.
static void add_rows(struct table *table, const struct showing *showing, const char *name,
                     struct value value)
{
    if (!value.type)
        return;
    text_buffer text = {0};
    if (value.type->kind == VALUE_STRUCT) {
        for (uint32_t i = 0; i < value.type->field_count; i++) {
            const struct field *field = &value.type->fields[i];
            text.count = 0;
            text_format(&text, "%s.%s", name, field->name);
            add_rows(table, showing, text.items,
                     value_of_field(field, value.bytes, value.type->size));
        }
    } else {
        if (is_reference(showing, value))
            append_reference(&text, showing, value);
        else
            append_scalar(&text, value);
        table_row(table, "%td\t%s\t%s\t%s", value.bytes - showing->object.bytes, name,
                  value.type->name, text_string(&text));
    }
    vector_free(&text);
}

static void print_heading(const struct showing *showing)
{
    const struct output *output = showing->call->output;
    const struct object *object = &showing->object;
    text_buffer facts = {0};
    text_format(&facts, "%s, in %s", label_size(object->size).text,
                object->space == SPACE_NURSERY ? "the nursery"
                : object->space == SPACE_MAJOR ? "the major heap"
                                               : "the large-object space");
    if (object->type->layout.shape != SHAPE_PLAIN)
        text_format(&facts, ", length %s", label_count(object_length(object)).text);
    struct range bounds = bounds_offsets(object);
    for (uint64_t at = bounds.start; at < bounds.end; at += 2 * sizeof(uint32_t))
        text_format(&facts, "%s%" PRIu32, at == bounds.start ? " = " : " x ",
                    load_u32(object->bytes + at));
    if (showing->address != object->address)
        text_format(&facts, "; " ADDRESS_FORMAT " is at offset %" PRIu64, showing->address,
                    showing->address - object->address);
    output_line(output, "%s %s%s%s", label_address(output, object->address).text,
                output_style(output, STYLE_HEADING), object->type->name,
                output_style(output, STYLE_PLAIN));
    output_line(output, "%s", facts.items);
    vector_free(&facts);
}

static void print_whole(const struct showing *showing)
{
    const struct output *output = showing->call->output;
    const struct object *object = &showing->object;
    const struct heap_type *type = object->type;
    print_heading(showing);
    if (type->layout.shape == SHAPE_STRING) {
        text_buffer text = {0};
        append_quoted_string(&text, object, elements_shown(showing));
        output_line(output, "%s", text.items);
        vector_free(&text);
        return;
    }
    struct table table = table_begin(output, ">Offset\tField\tType\tValue");
    for (uint32_t i = 0; i < type->field_count; i++)
        add_rows(&table, showing, type->fields[i].name,
                 value_of_field(&type->fields[i], object->bytes, type->layout.base_size));
    for (uint64_t i = 0, count = elements_shown(showing); i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "[%" PRIu64 "]", i);
        add_rows(&table, showing, name, element_at(object, i));
    }
    table_end(&table, object_length(object));
}

static bool run_object(struct call *call)
{
    struct showing showing = {.call = call};
    bool succeeded =
        call_parse_address(call, call->arguments[0], &showing.address) &&
        call_inspect(call, (struct plan){.prepare = read_object, .context = &showing}) &&
        call_find_object(call, showing.address, &showing.object);
    if (succeeded && !load_shown(call->inspection->heap_bytes, &showing)) {
        error_set(call->error, "only the header of the %s at " ADDRESS_FORMAT " can be read",
                  showing.object.type->name, showing.object.address);
        succeeded = error_remedy(call->error, "take the core again, with room for all of it");
    }
    if (succeeded) {
        heap_describe_type(call->inspection->heap, showing.object.type);
        (call->json ? emit_whole : print_whole)(&showing);
    }
    walk_destroy(showing.walk);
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
