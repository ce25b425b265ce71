#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

static void emit_handles(const struct call *call, struct walk *walk)
{
    const struct heap *heap = walk->heap;
    emit_array(call->json, "handles");
    for (size_t i = 0; i < call_rows(call, heap->handles.count); i++) {
        const struct handle *handle = &heap->handles.items[i];
        struct object object;
        emit_object(call->json, NULL);
        emit_unsigned(call->json, "handle", handle->id);
        emit_string(call->json, "kind", handle_kind_name(handle->kind));
        if (walk_find(walk, handle->target, &object)) {
            emit_object_members(call->json, &object);
        } else {
            emit_address(call->json, "address", handle->target);
            emit_string(call->json, "class", NULL);
        }
        emit_object_end(call->json);
    }
    emit_array_end(call->json);
}

static void print_kind(const struct call *call, struct walk *walk, enum handle_kind kind)
{
    object_list objects = {0};
    uint64_t count = 0;
    VECTOR_EACH(handle, &walk->heap->handles) {
        struct object object;
        count += handle->kind == kind;
        if (handle->kind == kind && walk_find(walk, handle->target, &object))
            vector_push(&objects, object);
    }
    if (count) {
        output_section(call->output, NULL);
        output_styled(call->output, STYLE_HEADING, "%s: %s, %s of them empty",
                      handle_kind_name(kind), label_counted(count, "handle", "handles").text,
                      label_count(count - objects.count).text);
        class_tally_list classes = objects_by_class(walk->heap, &objects);
        show_classes(call, NULL, &classes);
        vector_free(&classes);
    }
    vector_free(&objects);
}

static bool run_handles(struct call *call)
{
    if (!call_inspect_roots(call, PARTS_FOR_PINS | PART_ROOTS))
        return false;
    struct walk *walk = walk_create(call->inspection->heap_bytes);
    if (call->json) {
        emit_handles(call, walk);
    } else {
        output_line(call->output, "%s; weak ones keep nothing alive.",
                    label_counted(walk->heap->handles.count, "GC handle", "GC handles").text);
        for (int kind = HANDLE_KIND_COUNT - 1; kind >= 0; kind--)
            print_kind(call, walk, kind);
    }
    walk_destroy(walk);
    return true;
}

const struct command HANDLES_COMMAND = {
    .name = "handles",
    .summary = "GC handles by kind and class",
    .example = "handles",
    .run = run_handles,
};
