#include "inspector/decoder/mono/stacks/frames.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "inspector/decoder/mono/stacks/compilation.h"

void mono_add_frames(struct mono *mono, const activation_list *activations,
                     struct heap_thread *thread, frame_code_list *codes)
{
    compilation_list compilations = {0};
    mono_find_compilations(mono, activations, &compilations);
    for (size_t i = 0; i < activations->count; i++) {
        const struct activation *activation = &activations->items[i];
        enum code_kind kind = activation->point->code.kind;
        bool is_native = kind == CODE_NATIVE || kind == CODE_TRAMPOLINE;
        vector_push(&thread->frames,
                    (struct frame){.kind = is_native ? FRAME_NATIVE : FRAME_MANAGED,
                                   .ip = activation->point->ip,
                                   .stack = activation->stack});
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

void mono_name_frames(struct mono *mono, struct heap *heap, const frame_code_list *codes)
{
    struct map names = {0};
    size_t next = 0;
    VECTOR_EACH(thread, &heap->threads) {
        for (size_t i = 0; i < thread->frames.count && next < codes->count; i++) {
            struct frame *frame = &thread->frames.items[i];
            const struct code *code = &codes->items[next++];
            uint64_t key = code->kind == CODE_METHOD ? code->owner : frame->ip;
            if (!map_find(&names, key))
                map_put_pointer(&names, key, mono_code_name(mono, heap, code, frame->ip));
            frame->name = map_get_pointer(&names, key);
        }
    }
    map_free(&names);
}
