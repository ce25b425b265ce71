#include "inspector/cli/threads/frame_values.h"

#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/dotnet/tasks/locals.h"
#include "inspector/analysis/roots/resolved_roots.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/render/value_tree.h"
#include "inspector/cli/threads/locals.h"

void frame_values_load(const struct call *call)
{
    struct map loaded = {0};
    VECTOR_EACH(each, &call->values->heap->roots) {
        struct resolved_root root = {.value = each->value, .pins = true};
        if (each->thread == NO_THREAD || !root_find_object(call->values->walk, &root) ||
            !map_add(&loaded, root.object.address))
            continue;
        struct value object = value_of_object(call->values, &root.object);
        show_variable(call, "", object);
        if (value_is_state_machine(object))
            show_locals(call, object);
    }
    map_free(&loaded);
}

// A struct's `this` points into whatever holds the struct.
static const struct object *object_around(const held_object_list *objects, address_t address)
{
    VECTOR_EACH(object, objects)
        if (address - object->address < object->size)
            return object;
    return NULL;
}

// A slot may be left over from an earlier call, so a machine counts only if it is the frame's
// `this`, or else the only one of its class there.
static const struct object *find_machine(const struct call *call, const struct frame *frame,
                                         const held_object_list *objects)
{
    bool has_this = frame->argument_count && strcmp(frame->arguments->name, "this") == 0;
    const struct object *found = NULL;
    VECTOR_EACH(object, objects) {
        if ((has_this && object != object_around(objects, frame->arguments->bits)) ||
            !runs_state_machine(frame, object->type) ||
            !value_is_state_machine(value_of_object(call->values, object)))
            continue;
        if (found)
            return NULL;
        found = object;
    }
    return found;
}

// Adds the objects that it has shown to `shown`.
static void show_arguments(const struct call *call, const struct frame *frame,
                           const held_object_list *objects, struct map *shown)
{
    for (uint32_t i = 0; i < frame->argument_count; i++) {
        const struct frame_argument *argument = &frame->arguments[i];
        const struct value_type *type = argument->type;
        if (!type || type->size > sizeof argument->bits)
            continue;
        struct value value = {FORM_INLINE, type, .bytes = (const uint8_t *)&argument->bits};
        if (type->kind == VALUE_REFERENCE && argument->bits) {
            const struct object *object = object_around(objects, argument->bits);
            if (!object || object->address != argument->bits)
                continue;
            value = value_of_object(call->values, object);
            map_add(shown, object->address);
        }
        show_variable(call, argument->name, value);
    }
}

static void emit_objects(const struct call *call, const held_object_list *objects)
{
    emit_array(call->json, "objects");
    VECTOR_EACH(object, objects) {
        emit_object(call->json, NULL);
        emit_object_members(call->json, object);
        emit_object_end(call->json);
    }
    emit_array_end(call->json);
}

static void print_objects(const struct call *call, const held_object_list *objects,
                          const struct map *shown)
{
    uint64_t count = 0;
    VECTOR_EACH(object, objects) {
        if (map_find(shown, object->address) || count++ >= call->output->row_limit)
            continue;
        struct value value = value_of_object(call->values, object);
        text_buffer text = {0};
        if (value_has_shape(value, SHAPE_STRING))
            text_format(&text, "%s ", label_address(call->output, object->address).text);
        append_value_line(call, value, &text);
        output_line(call->output, VARIABLE_INDENT "holds %s", text_string(&text));
        vector_free(&text);
    }
    print_variables_left_out(call, count);
}

void show_frame_values(void *context, const struct frame *frame)
{
    const struct frame_values *values = context;
    const struct call *call = values->call;
    held_object_list objects = frame_objects_of(&values->objects, frame);
    const struct object *machine = find_machine(call, frame, &objects);
    struct map shown = {0};
    emit_object(call->json, "arguments");
    if (!machine)
        show_arguments(call, frame, &objects, &shown);
    emit_object_end(call->json);
    if (machine) {
        show_locals(call, value_of_object(call->values, machine));
        map_add(&shown, machine->address);
    }
    if (call->json)
        emit_objects(call, &objects);
    else
        print_objects(call, &objects, &shown);
    map_free(&shown);
}
