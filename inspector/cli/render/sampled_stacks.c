#include "inspector/cli/render/sampled_stacks.h"

static const char CUT_MARK[] = "(outer frames not sampled)";

static const char *prefix_of(const struct sampled_frame *frame)
{
    return frame->kind == FRAME_JITTING ? "(jitting) " : "";
}

void emit_call_stack(struct emitter *json, const struct call_stack *stack)
{
    text_buffer name = {0};
    emit_array(json, "stack");
    for (size_t i = 0; i < stack->frame_count; i++) {
        name.count = 0;
        text_format(&name, "%s%s", prefix_of(&stack->frames[i]), stack->frames[i].name);
        emit_string(json, NULL, text_string(&name));
    }
    if (stack->is_cut)
        emit_string(json, NULL, CUT_MARK);
    emit_array_end(json);
    vector_free(&name);
}

// A semicolon in a name would start another frame.
static void append_folded_name(text_buffer *text, const char *prefix, const char *name)
{
    size_t start = text->count;
    text_format(text, "%s%s;", prefix, name);
    for (size_t i = start; i + 1 < text->count; i++)
        if (text->items[i] == ';')
            text->items[i] = ',';
}

void append_folded_stack(text_buffer *text, const struct call_stack *stack, const char *leaf,
                         uint64_t weight)
{
    if (stack->is_cut || !stack->frame_count)
        append_folded_name(text, "", stack->is_cut ? CUT_MARK : call_stack_method(stack));
    for (size_t i = stack->frame_count; i-- > 0;)
        append_folded_name(text, prefix_of(&stack->frames[i]), stack->frames[i].name);
    if (leaf)
        append_folded_name(text, "", leaf);
    text->items[text->count - 1] = ' ';
    text_format(text, "%" PRIu64 "\n", weight);
}

void show_sampling_note(const struct call *call, const char *format, ...)
{
    text_buffer note = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&note, format, arguments);
    va_end(arguments);
    emit_string(call->json, NULL, text_string(&note));
    output_line(call->output, "%s", text_string(&note));
    vector_free(&note);
}

void show_sampling_gaps(struct call *call, struct heap *heap, const struct error *refusal)
{
    call->is_partial |= heap->gaps.count > 0;
    if (!heap->gaps.count)
        return;
    fflush(call->output->stream);
    emit_array(call->json, "missing");
    VECTOR_EACH(gap, &heap->gaps) {
        emit_string(call->json, NULL, text_name(&heap->arena, *gap, strlen(*gap), 1));
        complain("partial answer: %s", *gap);
    }
    emit_array_end(call->json);
    if (refusal->cause[0])
        complain_of(refusal);
}
