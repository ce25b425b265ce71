// libtenure calls an empty function at each of these moments, with all that we want to know as its
// arguments. docs/libtenure-layout.md lists them.
#include "inspector/decoder/tenure/probes.h"

#include "inspector/decoder/tenure/internal.h"

enum {
    MAX_ALLOCATOR_FRAMES = 8
};

struct allocation_reader {
    struct tenure_decoder *self;
    struct heap *heap;
    struct map names; // by instruction
};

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
    *reader = (struct allocation_reader){.self = tenure_decoder_of(decoder), .heap = heap};
    return reader;
}

static void end_allocations(struct allocation_reader *reader)
{
    map_free(&reader->names);
    free(reader);
}

// The host's frames begin after the entry point, whose name starts as tenure_alloc_slow's does.
static void read_frames(struct allocation_reader *reader, const struct probe_hit *hit,
                        struct sampled_allocation *allocation)
{
    sampled_frame_list *frames = &allocation->frames;
    static const char ENTRY_PREFIX[] = "tenure_alloc";
    struct target_thread state = {hit->tid, .has_registers = true, .registers = hit->registers};
    struct heap_thread thread = {.stack = {hit->registers.sp, hit->registers.sp + hit->stack_size}};
    tenure_add_native_frames(reader->self, &state, &thread);
    for (size_t i = 1; i < thread.frames.count; i++) {
        const struct frame *frame = &thread.frames.items[i];
        allocation->is_stack_cut = frame->stack.start > thread.stack.end;
        if (allocation->is_stack_cut)
            break;
        if (!map_find(&reader->names, frame->ip))
            map_put_pointer(&reader->names, frame->ip,
                            decoder_function_name(&reader->self->base, reader->heap, frame->ip));
        const char *name = map_get_pointer(&reader->names, frame->ip);
        if (i < MAX_ALLOCATOR_FRAMES && strncmp(name, ENTRY_PREFIX, strlen(ENTRY_PREFIX)) == 0)
            frames->count = 0;
        else
            vector_push(frames, (struct sampled_frame){FRAME_NATIVE, name, true});
    }
    vector_free(&thread.frames);
}

static bool read_allocation(struct allocation_reader *reader, const struct probe_hit *hit,
                            struct sampled_allocation *allocation)
{
    const struct arch *arch = reader->self->base.arch;
    allocation->type = heap_type_of(reader->heap, probe_argument(arch, hit, 0));
    allocation->size = probe_argument(arch, hit, 1);
    allocation->has_thread_total = true;
    allocation->thread_total = probe_argument(arch, hit, 2);
    allocation->route = hit->probe == PROBE_REFILL ? ROUTE_NURSERY : ROUTE_UNBUFFERED;
    // A TLAB is longer by the tail that the object did not fit, which is half its size on average.
    uint64_t buffer_size = hit->probe == PROBE_REFILL ? probe_argument(arch, hit, 3) : 0;
    allocation->stands_for =
        max_u64(allocation->size, buffer_size - min_u64(buffer_size, allocation->size / 2));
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

// The heap's size comes with each pause.
static struct collector_counts read_counts(struct decoder *decoder)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    const struct tenure_layout *layout = &self->layout;
    return (struct collector_counts){
        .collections = heap_value(self, layout->heap.collection),
        .is_collecting =
            member_is(self, self->heap_address, layout->heap.phase, layout->heap.pause),
    };
}

const struct probe_operations tenure_probe_operations = {
    .never_sampled = "what a new thread allocates in about its first 10 ms",
    .begin_allocations = begin_allocations,
    .end_allocations = end_allocations,
    .read_allocation = read_allocation,
    .find_pause_functions = find_pause_functions,
    .read_pause = read_pause,
    .read_counts = read_counts,
};
