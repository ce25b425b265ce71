#include "inspector/decoder/mono/lines/locate.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/arch/arch.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/stacks/frames.h"
#include "inspector/decoder/mono/stacks/signatures.h"

enum {
    METHOD_DEF_FIRST_PARAMETER = 5,
    PARAM_SEQUENCE = 1,
    PARAM_NAME = 2,
};

// The arguments that the code at one address has on the stack. Their `bits` are offsets from the
// frame's end.
struct argument_plan {
    int64_t stack_pointer;
    uint32_t count;
    struct frame_argument arguments[INTEGER_ARGUMENTS + FLOAT_ARGUMENTS];
};

// NULL for a struct, or for what may be one, since the signature does not say how it is passed.
static const struct value_type *type_of(enum element_type element)
{
    if (element == ELEMENT_CLASS || element == ELEMENT_ARRAY || element == ELEMENT_VECTOR)
        return mono_builtin_type(ELEMENT_OBJECT);
    if (element == ELEMENT_POINTER || element == ELEMENT_BY_REFERENCE)
        return mono_builtin_type(ELEMENT_NATIVE_INTEGER);
    const struct value_type *type = mono_builtin_type(element);
    return type && type->size ? type : NULL;
}

// `number` counts from 1. A parameter with no name has no row, and the result may have one.
static const char *parameter_name(struct mono *mono, struct heap *heap, struct method_row method,
                                  uint32_t number)
{
    struct metadata_table methods = mono_table(mono, method.image, TABLE_METHOD_DEF);
    struct metadata_table names = mono_table(mono, method.image, TABLE_PARAM);
    uint32_t first = mono_table_cell(mono, &methods, method.row, METHOD_DEF_FIRST_PARAMETER) - 1;
    uint32_t end = mono_table_cell(mono, &methods, method.row + 1, METHOD_DEF_FIRST_PARAMETER) - 1;
    for (uint32_t row = first; row < end && row - first <= number; row++)
        if (mono_table_cell(mono, &names, row, PARAM_SEQUENCE) == number)
            return decoder_read_name(
                &mono->base, heap, mono_table_string(mono, method.image, &names, row, PARAM_NAME));
    return NULL;
}

// An obfuscator may give all parameters one name.
static void add_argument(struct argument_plan *plan, const char *name,
                         const struct value_type *type, int64_t offset)
{
    for (uint32_t i = 0; name && i < plan->count; i++)
        if (strcmp(plan->arguments[i].name, name) == 0)
            return;
    if (name && *name && offset)
        plan->arguments[plan->count++] = (struct frame_argument){name, type, offset};
}

static void make_plan(struct mono *mono, struct heap *heap, const struct code *code, address_t ip,
                      struct argument_plan *plan)
{
    struct method_row method = mono_method_row_of(mono, code);
    struct signature signature;
    struct argument_homes homes;
    if (!mono_read_signature(mono, method, &signature))
        return;
    mono_arch(mono)->follow_prolog(mono, code->start, &homes);
    if (ip < code->start + homes.prolog_size)
        return;
    plan->stack_pointer = homes.stack_pointer;
    size_t integers = 0, floats = 0;
    if (signature.has_this)
        add_argument(plan, "this", type_of(ELEMENT_CLASS), homes.offsets[integers++]);
    // Where to put a struct that is returned may be passed too.
    if (signature.result != ELEMENT_VOID && !type_of(signature.result))
        return;
    for (uint32_t i = 0; i < signature.count; i++) {
        const struct value_type *type = type_of(signature.parameters[i]);
        if (!type)
            return;
        bool is_float = type->kind == VALUE_FLOAT;
        if (is_float ? floats == FLOAT_ARGUMENTS : integers == INTEGER_ARGUMENTS)
            continue;
        int64_t offset = homes.offsets[is_float ? INTEGER_ARGUMENTS + floats++ : integers++];
        if (signature.parameters[i] != ELEMENT_BY_REFERENCE)
            add_argument(plan, parameter_name(mono, heap, method, i + 1), type, offset);
    }
}

// `paused_pages` are those that were read in the pause. A process has changed the others since.
static void fill_frame(struct mono *mono, struct heap *heap, const struct argument_plan *plan,
                       const struct map *paused_pages, struct frame *frame)
{
    address_t sp = frame->stack.end + plan->stack_pointer;
    if (!plan->count ||
        (frame->stack.start != sp && frame->stack.start != sp - mono->base.arch->red_zone))
        return;
    struct frame_argument *arguments = arena_new(&heap->arena, plan->count, sizeof *arguments);
    frame->arguments = arguments;
    for (uint32_t i = 0; i < plan->count; i++) {
        struct frame_argument argument = plan->arguments[i];
        address_t slot = frame->stack.end + argument.bits;
        argument.bits = 0;
        if (range_contains(frame->stack, slot) &&
            (!target_is_live(mono->base.target) ||
             map_find(paused_pages, align_down(slot, PAGE_BYTES))) &&
            reader_bytes(mono->base.reader, slot, &argument.bits, argument.type->size))
            arguments[frame->argument_count++] = argument;
    }
}

void mono_read_arguments(struct mono *mono, struct heap *heap, struct code_tables *tables)
{
    if (!mono_arch(mono)->follow_prolog)
        return;
    struct map paused_pages = {0}, plans = {0};
    struct arena arena = {0};
    VECTOR_EACH(page, reader_pages(mono->base.reader))
        map_add(&paused_pages, *page);
    VECTOR_EACH(thread, &heap->threads) {
        VECTOR_EACH(frame, &thread->frames) {
            if (frame->kind != FRAME_MANAGED || !method_is_users(&frame->method))
                continue;
            struct argument_plan *plan = map_get_pointer(&plans, frame->ip);
            if (!plan) {
                struct code code = mono_code_at(mono, tables, frame->ip);
                map_put_pointer(&plans, frame->ip, plan = arena_new(&arena, 1, sizeof *plan));
                make_plan(mono, heap, &code, frame->ip, plan);
            }
            fill_frame(mono, heap, plan, &paused_pages, frame);
        }
    }
    arena_free(&arena);
    map_free(&plans);
    map_free(&paused_pages);
}
