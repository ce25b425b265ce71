#include "inspector/cli/render/describe.h"

// A stack is of little use cut as short as a table.
enum {
    FRAMES_PER_ROW = 3
};

void emit_object_members(struct emitter *json, const struct object *object)
{
    emit_address(json, "address", object->address);
    emit_string(json, "class", object->type->name);
    emit_unsigned(json, "size", object->size);
    emit_string(json, "space", space_name(object->space));
}

void emit_root_place(struct emitter *json, const struct resolved_root *root)
{
    emit_string(json, "thread", root->thread ? root->thread->name : NULL);
    emit_string(json, "frame", root->frame ? root->frame->name : NULL);
    if (root->thread)
        emit_signed(json, "tid", root->thread->tid);
    if (root->method)
        emit_string(json, "method", root->method->name);
    if (root->slot)
        emit_address(json, "slot", root->slot);
    if (root->handle)
        emit_unsigned(json, "handle", root->handle->id);
    if (root->value > root->object.address)
        emit_unsigned(json, "interior_offset", root->value - root->object.address);
}

void emit_root_members(struct emitter *json, const struct resolved_root *root)
{
    emit_string(json, "kind", root_kind_name(root->kind));
    emit_string(json, "name", root->name);
    emit_root_place(json, root);
}

void emit_thread_members(struct emitter *json, const struct heap_thread *thread)
{
    emit_signed(json, "tid", thread->tid);
    emit_string(json, "name", thread->name);
    emit_boolean(json, "finalizer", thread->is_finalizer);
    if (thread->fatal_signal)
        emit_signed(json, "signal", thread->fatal_signal);
    emit_array(json, "frames");
    VECTOR_EACH(frame, &thread->frames) {
        emit_object(json, NULL);
        emit_string(json, "name", frame->name);
        emit_string(json, "kind", frame_kind_name(frame->kind));
        emit_address(json, "ip", frame->ip);
        emit_object_end(json);
    }
    emit_array_end(json);
}

void print_thread(const struct output *output, const struct heap_thread *thread)
{
    output_styled(output, STYLE_HEADING, "Thread %s (tid %d)%s", thread->name, thread->tid,
                  thread->is_finalizer ? ", which runs the finalizers" : "");
    if (thread->fatal_signal)
        output_styled(output, STYLE_BAD, "  received signal %d (%s)", thread->fatal_signal,
                      strsignal(thread->fatal_signal));
    // Runs of one frame are folded, so that a deep recursion does not hide what is under it.
    const struct frame *frames = thread->frames.items;
    uint64_t lines = 0, limit = FRAMES_PER_ROW * min_u64(output->row_limit, MAX_FRAMES);
    for (size_t i = 0, run; i < thread->frames.count; i += run) {
        if (lines++ == limit) {
            output_styled(output, STYLE_FAINT, "  ... and %s more (--limit 0 shows all)",
                          label_count(thread->frames.count - i).text);
            return;
        }
        for (run = 1; i + run < thread->frames.count; run++)
            if (frames[i + run].kind != frames[i].kind ||
                strcmp(frames[i + run].name, frames[i].name) != 0)
                break;
        output_styled(output, frames[i].kind == FRAME_NATIVE ? STYLE_FAINT : STYLE_PLAIN,
                      "  %-7s  %s%s%s", frame_kind_name(frames[i].kind), frames[i].name,
                      run > 1 ? "  x " : "", run > 1 ? label_count(run).text : "");
    }
}

void append_root(text_buffer *text, const struct resolved_root *root)
{
    static const char *const INTRODUCTIONS[ROOT_KIND_COUNT] = {[ROOT_STATIC] = "static ",
                                                               [ROOT_THREAD_STATIC] =
                                                                   "thread static ",
                                                               [ROOT_HANDLE] = "a ",
                                                               [ROOT_RANGE] = "the root range ",
                                                               [ROOT_FINALIZER] = "the ",
                                                               [ROOT_STACK] = "the stack of ",
                                                               [ROOT_REGISTER] = "a register of "};
    text_format(text, "%s%s", INTRODUCTIONS[root->kind], root->name);
    if (root->thread && root->kind < ROOT_STACK)
        text_format(text, " of thread %s", root->thread->name);
}

struct label label_tally(struct tally tally)
{
    struct label label;
    snprintf(label.text, sizeof label.text, "%.40s, %.30s",
             label_counted(tally.count, "object", "objects").text, label_size(tally.bytes).text);
    return label;
}
