#include "inspector/decoder/mono/stacks/frames.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/metadata/assemblies.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "inspector/decoder/mono/stacks/signatures.h"

void mono_add_frames(struct mono *mono, const activation_list *activations,
                     struct heap_thread *thread, frame_code_list *codes)
{
    compilation_list compilations = {0};
    mono_find_compilations(mono, activations, &compilations);
    for (size_t i = 0; i < activations->count; i++) {
        const struct activation *activation = &activations->items[i];
        bool is_native = !activation_is_managed(activation) || activation->omitted;
        vector_push(&thread->frames,
                    (struct frame){.kind = is_native ? FRAME_NATIVE : FRAME_MANAGED,
                                   .ip = activation->point->ip,
                                   .stack = activation->stack,
                                   .omitted = activation->omitted});
        vector_push(codes, activation->point->code);
        if (compilations.count && compilations.items[compilations.count - 1].activation == i) {
            address_t method = compilations.items[--compilations.count].method;
            vector_push(&thread->frames, (struct frame){.kind = FRAME_JITTING});
            vector_push(codes, (struct code){.kind = CODE_METHOD, .owner = method});
        }
    }
    vector_free(&compilations);
}

const char *mono_code_name(struct mono *mono, struct heap *heap, const struct code *code,
                           address_t ip)
{
    const char *name;
    switch (code->kind) {
    case CODE_METHOD:
        return code->owner ? mono_method_name(mono, heap, code->owner) : "(unknown method)";
    case CODE_METHOD_ROW:
        return mono_method_row_name(mono, heap, code->owner, code->row);
    case CODE_TRAMPOLINE:
        name = decoder_read_name(&mono->base, heap, code->owner);
        return name ? arena_format(&heap->arena, "(trampoline) %s", name) : "(trampoline)";
    default:
        return decoder_function_name(&mono->base, heap, ip);
    }
}

static enum frame_role role_of_frame(const struct frame *frame)
{
    if (frame->kind != FRAME_NATIVE)
        return FRAME_ROLE_NONE;
    if (text_matches("mono_*unhandled_exception*", frame->name))
        return FRAME_ROLE_REPORTS_UNHANDLED;
    return text_matches("mono_handle_exception*", frame->name) ||
                   text_matches("(trampoline) *throw_*exception*", frame->name)
               ? FRAME_ROLE_THROWS
               : FRAME_ROLE_NONE;
}

static enum method_origin origin_of(struct mono *mono, const struct code *code)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t image = code->kind == CODE_METHOD_ROW ? code->owner : 0;
    if (code->kind == CODE_METHOD && code->owner)
        image = peek(mono, peek(mono, code->owner, layout->method.klass), layout->klass.image);
    if (!image)
        return ORIGIN_UNKNOWN;
    return mono_is_framework_image(mono, image) ? ORIGIN_FRAMEWORK : ORIGIN_PROGRAM;
}

// `named` has the first frame of each method, and of each instruction in other code.
static void name_frame(struct mono *mono, struct heap *heap, const struct code *code,
                       struct frame *frame, struct map *named)
{
    uint64_t key = code->kind == CODE_METHOD ? code->owner : frame->ip;
    const struct frame *first = map_get_pointer(named, key);
    if (frame->omitted) {
        frame->name = decoder_name_omission(heap, frame->omitted);
    } else if (first) {
        frame->name = first->name;
        frame->parameters = first->parameters;
        frame->role = first->role;
        frame->origin = first->origin;
    } else {
        frame->name = mono_code_name(mono, heap, code, frame->ip);
        frame->parameters = mono_parameters_of(mono, heap, code);
        frame->role = role_of_frame(frame);
        frame->origin = origin_of(mono, code);
        map_put_pointer(named, key, frame);
    }
}

void mono_name_frames(struct mono *mono, struct heap *heap, const frame_code_list *codes)
{
    struct map named = {0};
    size_t next = 0;
    VECTOR_EACH(thread, &heap->threads)
        for (size_t i = 0; i < thread->frames.count && next < codes->count; i++)
            name_frame(mono, heap, &codes->items[next++], &thread->frames.items[i], &named);
    map_free(&named);
    heap_derive_methods(heap);
}

struct code mono_code_at(struct mono *mono, struct code_tables *tables, address_t ip)
{
    struct code code = {0};
    if (!tables->jit_tables.count) {
        mono_list_jit_tables(mono, tables);
        mono_list_aot_modules(mono, tables);
    }
    if (!mono_find_jit_code(mono, tables, ip, &code))
        mono_find_aot_code(mono, tables, ip, &code);
    return code;
}

const char *mono_name_traced_code(struct mono *mono, struct heap *heap, struct code_tables *tables,
                                  enum native_kind kind, address_t address)
{
    struct code code;
    if (kind == NATIVE_CODE_RECORD)
        return mono_identify_jit_info(mono, address, &code) ? mono_code_name(mono, heap, &code, 0)
                                                            : NULL;
    code = mono_code_at(mono, tables, address);
    return code.kind == CODE_NATIVE ? NULL : mono_code_name(mono, heap, &code, address);
}
