#include "inspector/cli/threads/locals.h"

#include "inspector/analysis/dotnet/tasks/locals.h"
#include "inspector/cli/render/value_tree.h"

// Of a large string only the start is read, since the rest would lengthen the pause.
static void emit_variable(const struct call *call, struct value value)
{
    text_buffer text = {0};
    struct view view = view_of(call->values, value, STRING_PREVIEW, &text);
    if (view.is_cut && (view.kind != VIEW_SCALAR || view.value.object.space == SPACE_LARGE)) {
        emit_object(call->json, NULL);
        emit_string(call->json, "class", value_class_name(view.value));
        emit_address(call->json, "address", view.value.object.address);
        emit_text(call->json, "start", text_string(&text), text.count);
        emit_object_end(call->json);
    } else {
        emit_value_tree(call, NULL, value, (struct tree_options){.depth = 0});
    }
    vector_free(&text);
}

void show_variable(const struct call *call, const char *name, struct value value)
{
    if (call->json) {
        emit_key(call->json, name);
        emit_variable(call, value);
        return;
    }
    text_buffer text = {0};
    append_value_line(call, value, &text);
    output_line(call->output, VARIABLE_INDENT "%s = %s", name, text_string(&text));
    vector_free(&text);
}

void print_variables_left_out(const struct call *call, uint64_t count)
{
    if (count > call->output->row_limit)
        output_styled(call->output, STYLE_FAINT,
                      VARIABLE_INDENT "... and %s more (--limit 0 shows all)",
                      label_count(count - call->output->row_limit).text);
}

void show_locals(const struct call *call, struct value machine)
{
    struct locals locals = locals_read(call->values, machine);
    size_t shown = call->json ? locals.list.count : call_rows(call, locals.list.count);
    emit_object(call->json, "locals");
    for (size_t i = 0; i < shown; i++)
        show_variable(call, locals.list.items[i].name, locals.list.items[i].slot);
    emit_object_end(call->json);
    print_variables_left_out(call, locals.list.count);
    locals_free(&locals);
}
