#include "inspector/decoder/mono/execution/samples.h"

#include "inspector/decoder/mono/layout/derived/derived.h"
#include "inspector/decoder/mono/lines/locate.h"
#include "inspector/decoder/mono/stacks/frames.h"
#include "support/clock.h"

enum {
    // What is known of code is forgotten this often, since Mono loads and frees code as it runs.
    CODE_LIFETIME_MS = 2000,
};

struct known_frame {
    address_t owner;
    struct sampled_frame frame;
};

static struct stack_reader *begin(struct decoder *decoder, struct heap *heap)
{
    struct stack_reader *reader = memory_new(1, sizeof *reader);
    *reader = (struct stack_reader){(struct mono *)decoder, heap,
                                    .unwinder_born_ms = clock_milliseconds()};
    mono_unwinder_init(&reader->unwinder, reader->mono, heap);
    if (reader->mono->derivation)
        derivation_report(reader->mono->derivation, PART_THREADS, heap);
    return reader;
}

static void end(struct stack_reader *reader)
{
    mono_unwinder_deinit(&reader->unwinder);
    vector_free(&reader->threads);
    map_free(&reader->names);
    map_free(&reader->frames);
    map_free(&reader->looked_twice);
    arena_free(&reader->arena);
    free(reader);
}

static void refresh(struct stack_reader *reader)
{
    reader->has_current_tables = false;
}

// A thread that has exited since the listing leaves its record to be used for anything.
static address_t find_listed_thread(struct stack_reader *reader, address_t in_stack)
{
    struct mono *mono = reader->mono;
    VECTOR_EACH(thread, &reader->threads)
        if (range_contains(thread->stack, in_stack) &&
            peek(mono, thread->info, mono->layout.thread.key) == thread->pthread)
            return thread->info;
    return 0;
}

address_t mono_sampled_thread(struct stack_reader *reader, address_t in_stack)
{
    address_t info = find_listed_thread(reader, in_stack);
    if (info)
        return info;
    reader->threads.count = 0;
    mono_list_threads(reader->mono, &reader->threads);
    return find_listed_thread(reader, in_stack);
}

static void renew_unwinder(struct stack_reader *reader)
{
    mono_unwinder_deinit(&reader->unwinder);
    mono_unwinder_init(&reader->unwinder, reader->mono, reader->heap);
    reader->unwinder_born_ms = clock_milliseconds();
}

// Mono replaces a table of compiled methods whenever it outgrows it.
static void update_code_tables(struct stack_reader *reader)
{
    if (reader->has_current_tables)
        return;
    reader->has_current_tables = true;
    if (clock_milliseconds() - reader->unwinder_born_ms < CODE_LIFETIME_MS) {
        reader->unwinder.tables.jit_tables.count = 0;
        mono_list_jit_tables(reader->mono, &reader->unwinder.tables);
        return;
    }
    map_free(&reader->looked_twice);
    renew_unwinder(reader);
}

static bool has_new_unknown_code(struct stack_reader *reader, const activation_list *activations)
{
    bool found = false;
    VECTOR_EACH(activation, activations) {
        const struct code_point *point = activation->point;
        if (point->has_rule || symbols_module_at(reader->mono->base.symbols, point->ip) ||
            map_find(&reader->looked_twice, point->ip))
            continue;
        map_add(&reader->looked_twice, point->ip);
        found = true;
    }
    return found;
}

// A search of a table that Mono is adding to can miss, and the unwinder would remember the miss.
static void unwind_copy(struct stack_reader *reader, const struct probe_hit *hit,
                        struct range copied, activation_list *activations)
{
    struct target_thread state = {hit->tid, .has_registers = true, .registers = hit->registers};
    // Without its frame pointer, a thread's way back to managed code is in Mono's record of it.
    address_t info = hit->lacks_registers ? mono_sampled_thread(reader, copied.start) : 0;
    update_code_tables(reader);
    mono_unwind(&reader->unwinder, &state, info, copied, activations);
    if (!has_new_unknown_code(reader, activations))
        return;
    reader_forget(reader->mono->base.reader);
    renew_unwinder(reader);
    activations->count = 0;
    mono_unwind(&reader->unwinder, &state, info, copied, activations);
}

static const char *name_of(struct stack_reader *reader, const struct code *code, address_t ip)
{
    if (code->kind != CODE_METHOD)
        return mono_code_name(reader->mono, reader->heap, code, ip);
    if (!map_find(&reader->names, code->owner))
        map_put_pointer(&reader->names, code->owner,
                        mono_code_name(reader->mono, reader->heap, code, ip));
    return map_get_pointer(&reader->names, code->owner);
}

static struct sampled_frame describe(struct stack_reader *reader, const struct frame *frame,
                                     const struct code *code)
{
    if (frame->kind == FRAME_JITTING)
        return (struct sampled_frame){FRAME_JITTING, .name = name_of(reader, code, 0)};
    struct known_frame *known = map_get_pointer(&reader->frames, frame->ip);
    if (known && known->owner == code->owner)
        return known->frame;
    if (code->kind == CODE_NATIVE && !symbols_module_at(reader->mono->base.symbols, frame->ip))
        return (struct sampled_frame){FRAME_NATIVE, .name = UNKNOWN_CODE};
    struct sampled_frame described = {frame->kind, .name = name_of(reader, code, frame->ip)};
    described.is_the_programs = frame->kind == FRAME_MANAGED && !wrapper_kind_of(described.name);
    if (described.is_the_programs)
        described.source = mono_locate_code(reader->mono, reader->heap, code, frame->ip);
    known = known ? known : arena_new(&reader->arena, 1, sizeof *known);
    *known = (struct known_frame){code->owner, described};
    map_put_pointer(&reader->frames, frame->ip, known);
    return described;
}

static struct sampled_stack read_stack(struct stack_reader *reader, const struct probe_hit *hit)
{
    struct sampled_stack stack = {0};
    struct range copied = {hit->registers.sp, hit->registers.sp + hit->stack_size};
    activation_list activations = {0};
    unwind_copy(reader, hit, copied, &activations);
    while (activations.count &&
           activations.items[activations.count - 1].state.registers.sp > copied.end) {
        activations.count--;
        stack.is_cut = true;
    }
    struct heap_thread thread = {0};
    frame_code_list codes = {0};
    mono_add_frames(reader->mono, &activations, &thread, &codes);
    for (size_t i = 0; i < codes.count; i++) {
        vector_push(&stack.frames, describe(reader, &thread.frames.items[i], &codes.items[i]));
        stack.has_unknown_code |= strcmp(stack.frames.items[i].name, UNKNOWN_CODE) == 0;
    }
    vector_free(&codes);
    vector_free(&thread.frames);
    vector_free(&activations);
    return stack;
}

const struct stack_operations mono_stack_operations = {begin, end, refresh, read_stack};
