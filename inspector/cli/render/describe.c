#include "inspector/cli/render/describe.h"

#include "inspector/cli/render/source.h"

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
    if (root->frame)
        emit_source(json, frame_source(root->method ? root->method : root->frame));
    if (root->slot)
        emit_address(json, "slot", root->slot);
    if (root->handle)
        emit_unsigned(json, "handle", root->handle->id);
    if (root->is_undeclared)
        emit_boolean(json, "conservative", true);
    if (root->value > root->object.address)
        emit_unsigned(json, "interior_offset", root->value - root->object.address);
}

void emit_root_members(struct emitter *json, const struct resolved_root *root)
{
    emit_string(json, "kind", root_kind_name(root->kind));
    emit_string(json, "name", root->name);
    emit_root_place(json, root);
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
    if (root->frame) {
        text_format(text, "%sthread %s, in ", INTRODUCTIONS[root->kind], root->thread->name);
        append_frame(text, root->method ? root->method : root->frame);
        return;
    }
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
