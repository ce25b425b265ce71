// libtenure calls an empty function at each of these moments, with all that we want to know as its
// arguments. docs/libtenure-layout.md lists them.
#include "inspector/decoder/tenure/probes.h"

#include "inspector/decoder/tenure/internal.h"

enum {
    MAX_ALLOCATOR_FRAMES = 8,
    MAX_FRAME_POINTER_GUESSES = 64,
};

struct stack_reader {
    struct tenure_decoder *self;
    struct heap *heap;
    struct map frames; // struct sampled_frame, by instruction
};

struct allocation_reader {
    struct stack_reader stacks;
};

static struct stack_reader *begin_stacks(struct decoder *decoder, struct heap *heap)
{
    struct stack_reader *reader = memory_new(1, sizeof *reader);
    *reader = (struct stack_reader){tenure_decoder_of(decoder), .heap = heap};
    return reader;
}

static void end_stacks(struct stack_reader *reader)
{
    map_free(&reader->frames);
    free(reader);
}

static struct sampled_frame describe(struct stack_reader *reader, address_t ip)
{
    struct decoder *decoder = &reader->self->base;
    if (!map_find(&reader->frames, ip)) {
        struct sampled_frame frame = {FRAME_NATIVE,
                                      decoder_function_name(decoder, reader->heap, ip), true,
                                      decoder_locate_native(decoder, reader->heap, ip)};
        map_put_pointer(&reader->frames, ip,
                        arena_copy(&reader->heap->arena, &frame, 1, sizeof frame));
    }
    return *(const struct sampled_frame *)map_get_pointer(&reader->frames, ip);
}

// True if the frames go on to the thread's first, or beyond the copy.
static bool unwind(struct stack_reader *reader, const struct target_thread *state,
                   struct heap_thread *thread)
{
    thread->frames.count = 0;
    tenure_add_native_frames(reader->self, state, thread);
    return thread->frames.items[thread->frames.count - 1].stack.end >= thread->stack.end;
}

// The kernel does not show a sleeping thread's frame pointer. It points just below a return
// address, and with the right one the stack unwinds to its end.
static void unwind_by_guessing(struct stack_reader *reader, const struct probe_hit *hit,
                               struct target_thread state, struct heap_thread *thread)
{
    const struct decoder *decoder = &reader->self->base;
    struct heap_thread guess = {.stack = thread->stack};
    size_t guesses = 0;
    for (size_t at = 0; at + 2 * sizeof(address_t) <= hit->stack_size; at += sizeof(address_t)) {
        address_t slot = hit->registers.sp + at;
        address_t code = load_u64(hit->stack + at + sizeof slot) & decoder->arch->address_mask;
        if (!symbols_module_at(decoder->symbols, code) ||
            slot < thread->frames.items[thread->frames.count - 1].stack.start)
            continue;
        if (guesses++ == MAX_FRAME_POINTER_GUESSES)
            break;
        state.registers.general[decoder->arch->frame_pointer] = slot;
        if (unwind(reader, &state, &guess)) {
            unwind(reader, &state, thread);
            break;
        }
    }
    vector_free(&guess.frames);
}

static struct sampled_stack read_stack(struct stack_reader *reader, const struct probe_hit *hit)
{
    struct sampled_stack stack = {0};
    struct target_thread state = {hit->tid, .has_registers = true, .registers = hit->registers};
    struct heap_thread thread = {.stack = {hit->registers.sp, hit->registers.sp + hit->stack_size}};
    if (!unwind(reader, &state, &thread) && hit->lacks_registers)
        unwind_by_guessing(reader, hit, state, &thread);
    VECTOR_EACH(frame, &thread.frames) {
        stack.is_cut = frame->stack.start > thread.stack.end;
        if (stack.is_cut)
            break;
        bool is_known = symbols_module_at(reader->self->base.symbols, frame->ip);
        stack.has_unknown_code |= !is_known;
        vector_push(&stack.frames,
                    is_known ? describe(reader, frame->ip)
                             : (struct sampled_frame){FRAME_NATIVE, .name = UNKNOWN_CODE});
    }
    vector_free(&thread.frames);
    return stack;
}

static const struct stack_operations stack_operations = {begin_stacks, end_stacks, NULL,
                                                         read_stack};

static address_t find_hook(struct decoder *decoder, const char *name)
{
    address_t known_hook = tenure_decoder_of(decoder)->pin_queue_ready;
    struct module *module = symbols_module_at(decoder->symbols, known_hook);
    return module ? module_function(module, name) : 0;
}

static struct allocation_reader *begin_allocations(struct decoder *decoder, struct heap *heap,
                                                   address_list *functions)
{
    address_t refill = find_hook(decoder, "tenure_buffer_taken");
    address_t unbuffered = find_hook(decoder, "tenure_old_object_placed");
    if (!refill || !unbuffered)
        return NULL;
    vector_push(&functions[PROBE_REFILL], refill);
    vector_push(&functions[PROBE_UNBUFFERED], unbuffered);
    struct allocation_reader *reader = memory_new(1, sizeof *reader);
    *reader = (struct allocation_reader){{tenure_decoder_of(decoder), .heap = heap}};
    return reader;
}

static void end_allocations(struct allocation_reader *reader)
{
    map_free(&reader->stacks.frames);
    free(reader);
}

// The host's frames begin after the entry point, whose name starts as tenure_alloc_slow's does.
static void read_frames(struct allocation_reader *reader, const struct probe_hit *hit,
                        struct sampled_allocation *allocation)
{
    sampled_frame_list *frames = &allocation->frames;
    static const char ENTRY_PREFIX[] = "tenure_alloc";
    struct sampled_stack stack = read_stack(&reader->stacks, hit);
    allocation->is_stack_cut = stack.is_cut;
    for (size_t i = 1; i < stack.frames.count; i++) {
        const char *name = stack.frames.items[i].name;
        if (i < MAX_ALLOCATOR_FRAMES && text_starts_with(name, ENTRY_PREFIX))
            frames->count = 0;
        else
            vector_push(frames, stack.frames.items[i]);
    }
    vector_free(&stack.frames);
}

static bool read_allocation(struct allocation_reader *reader, const struct probe_hit *hit,
                            struct sampled_allocation *allocation)
{
    const struct arch *arch = reader->stacks.self->base.arch;
    allocation->type = heap_type_of(reader->stacks.heap, probe_argument(arch, hit, 0));
    allocation->size = probe_argument(arch, hit, 1);
    allocation->has_thread_total = true;
    allocation->thread_total = probe_argument(arch, hit, 2);
    allocation->route = hit->probe == PROBE_REFILL ? ROUTE_NURSERY : ROUTE_UNBUFFERED;
    // A TLAB is longer by the tail that the object did not fit, which is half its size on average.
    uint64_t buffer_size = hit->probe == PROBE_REFILL ? probe_argument(arch, hit, 3) : 0;
    allocation->stands_for = max_u64(allocation->size, excess(buffer_size, allocation->size / 2));
    if (allocation->type)
        read_frames(reader, hit, allocation);
    return allocation->type && allocation->size;
}

static bool find_pause_functions(struct decoder *decoder, address_t *functions)
{
    functions[PROBE_PAUSE_ENDED] = find_hook(decoder, "tenure_pause_ended");
    return functions[PROBE_PAUSE_ENDED];
}

static void read_pause(struct decoder *decoder, const struct probe_hit *hit, struct pause *pause)
{
    pause->collection = probe_argument(decoder->arch, hit, 0);
    pause->generation = probe_argument(decoder->arch, hit, 1) != 0;
    pause->pause_ns = probe_argument(decoder->arch, hit, 2);
    pause->suspend_ns = probe_argument(decoder->arch, hit, 3);
    pause->heap_bytes = probe_argument(decoder->arch, hit, 4);
}

static uint64_t read_counter(struct tenure_decoder *self, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(self->layout.counters); i++)
        if (strcmp(self->layout.counters[i].name, name) == 0)
            return heap_value(self, self->layout.counters[i].member);
    return 0;
}

static struct collector_counts read_counts(struct decoder *decoder)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    const struct tenure_layout *layout = &self->layout;
    return (struct collector_counts){
        .collections = heap_value(self, layout->heap.collection),
        .heap_bytes =
            heap_value(self, layout->heap.major.committed) +
            heap_value(self, layout->heap.large.committed) +
            (heap_value(self, layout->nursery.end) - heap_value(self, layout->nursery.start)),
        .paused_ns = read_counter(self, "total_pause_ns"),
        .is_collecting =
            member_is(self, self->heap_address, layout->heap.phase, layout->heap.pause),
    };
}

const struct probe_operations tenure_probe_operations = {
    .stacks = &stack_operations,
    .keeps_records = true,
    .never_sampled = "what a new thread allocates in about its first 10 ms",
    .begin_allocations = begin_allocations,
    .end_allocations = end_allocations,
    .read_allocation = read_allocation,
    .find_pause_functions = find_pause_functions,
    .read_pause = read_pause,
    .read_counts = read_counts,
};
