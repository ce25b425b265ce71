// Compiled code allocates through a few small generated methods, the managed allocators, which call
// the collector only when the thread's buffer has no room. The runtime calls it for every object.
#include "inspector/decoder/mono/execution/samples.h"
#include "inspector/decoder/mono/sgen/internal.h"

enum {
    BUFFER_SIZE = 4096,
    MAX_MANAGED_ALLOCATORS = 32,
};

struct allocation_reader {
    struct mono *mono;
    struct heap *heap;
    struct stack_reader *stacks;
};

static bool is_managed_allocator(struct mono *mono, address_t method)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    int64_t wrapper_type = (int64_t)peek(mono, method, layout->method.wrapper_type);
    for (size_t i = 0; wrapper_type && i < WRAPPER_LABEL_COUNT; i++)
        if (layout->method.wrappers[i].type == wrapper_type)
            return strcmp(layout->method.wrappers[i].label, "alloc") == 0;
    return false;
}

static void find_managed_allocators(struct mono *mono, address_t table, address_list *functions)
{
    const struct code_layout *layout = &mono->layout.code;
    uint64_t faults = fault_count(mono);
    uint32_t chunks = min_u64(peek(mono, table, layout->jit.chunk_count), MAX_TYPES);
    for (uint32_t i = 0; i < chunks && fault_count(mono) == faults; i++) {
        address_t chunk = peek_word(mono, array_element(table, layout->jit.chunks, i));
        uint32_t count = min_u64(peek(mono, chunk, layout->jit.element_count),
                                 array_length(layout->jit.elements));
        for (uint32_t k = 0; k < count && functions->count < MAX_MANAGED_ALLOCATORS; k++) {
            address_t info = peek_word(mono, array_element(chunk, layout->jit.elements, k));
            address_t method = peek(mono, info, layout->jit.method);
            if (method && !peek(mono, info, layout->jit.is_trampoline) &&
                is_managed_allocator(mono, method))
                vector_push(functions, peek(mono, info, layout->jit.code_start));
        }
    }
}

struct allocation_reader *sgen_begin_allocations(struct decoder *decoder, struct heap *heap,
                                                 address_list *functions)
{
    struct mono *mono = (struct mono *)decoder;
    const struct probe_layout *layout = &sgen_layout(mono)->probe;
    if (!layout->allocate_small || !layout->allocate_large)
        return NULL;
    struct allocation_reader *reader = memory_new(1, sizeof *reader);
    *reader = (struct allocation_reader){mono, heap, mono_stack_operations.begin(decoder, heap)};
    vector_push(&functions[PROBE_REFILL], layout->allocate_small);
    vector_push(&functions[PROBE_UNBUFFERED], layout->allocate_large);
    VECTOR_EACH(table, &reader->stacks->unwinder.tables.jit_tables)
        find_managed_allocators(mono, *table, &functions[PROBE_INLINE]);
    return reader;
}

void sgen_end_allocations(struct allocation_reader *reader)
{
    mono_stack_operations.end(reader->stacks);
    free(reader);
}

void sgen_refresh_allocations(struct allocation_reader *reader)
{
    mono_stack_operations.refresh(reader->stacks);
}

// True if the allocation came through a managed allocator, whose frames are then left out.
static bool read_frames(struct allocation_reader *reader, const struct probe_hit *hit,
                        struct sampled_allocation *allocation)
{
    sampled_frame_list *frames = &allocation->frames;
    struct sampled_stack stack = mono_stack_operations.read(reader->stacks, hit);
    allocation->is_stack_cut = stack.is_cut;
    bool is_managed = false, is_in_program = false;
    for (size_t i = 1; i < stack.frames.count; i++) {
        struct sampled_frame frame = stack.frames.items[i];
        is_in_program |= frame.is_the_programs;
        if (!is_in_program && wrapper_kind_of(frame.name) == WRAPPER_ALLOCATOR) {
            is_managed = true;
            frames->count = 0;
        } else if (frames->count || !(text_matches("sgen_*", frame.name) ||
                                      text_matches("mono_gc_alloc_*", frame.name))) {
            vector_push(frames, frame);
        }
    }
    vector_free(&stack.frames);
    return is_managed;
}

// An object that is too big for what is left of a buffer is often placed beside it, and the buffer
// is kept, so the bigger it is, the more of its kind come this way.
static uint64_t bytes_between_refills(uint64_t size)
{
    if (size <= SGEN_MAX_NURSERY_WASTE)
        return BUFFER_SIZE;
    return max_u64(size, min_u64(2 * size, BUFFER_SIZE));
}

// Every allocator takes the vtable first. Then the collector's take a size, the managed a length.
bool sgen_read_allocation(struct allocation_reader *reader, const struct probe_hit *hit,
                          struct sampled_allocation *allocation)
{
    struct mono *mono = reader->mono;
    allocation->type = heap_type_of(reader->heap, probe_argument(mono->base.arch, hit, 0));
    if (!allocation->type)
        return false;
    const struct type_layout *layout = &allocation->type->layout;
    uint64_t size = probe_argument(mono->base.arch, hit, 1);
    if (hit->probe == PROBE_INLINE)
        size = layout->base_size + (uint64_t)layout->element_size * (uint32_t)size;
    // A large object passes the other probes on the way to its own.
    if (hit->probe != PROBE_UNBUFFERED && size > SGEN_MAX_SMALL_OBJECT_SIZE)
        return false;
    allocation->size = allocation->stands_for = align_up(size, OBJECT_ALIGNMENT);
    bool is_managed = read_frames(reader, hit, allocation);
    // With no room in the nursery there are no buffers, and each object calls the collector.
    bool is_degraded = peek_variable(mono, sgen_layout(mono)->collector.degraded_mode);
    allocation->route = hit->probe == PROBE_UNBUFFERED ? ROUTE_UNBUFFERED
                        : is_degraded                  ? ROUTE_DEGRADED
                                                       : ROUTE_NURSERY;
    if (hit->probe == PROBE_REFILL && is_managed && !is_degraded)
        allocation->stands_for = bytes_between_refills(allocation->size);
    return true;
}

bool sgen_read_thread_bytes(struct allocation_reader *reader, address_t in_stack, uint64_t *bytes)
{
    struct mono *mono = reader->mono;
    if (!sgen_layout(mono)->probe.thread_bytes.exists)
        return false;
    address_t info = mono_sampled_thread(reader->stacks, in_stack);
    return info && peek_uncached(mono, info, sgen_layout(mono)->probe.thread_bytes, bytes);
}
