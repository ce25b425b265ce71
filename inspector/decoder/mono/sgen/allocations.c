// Compiled code allocates through a few small generated methods, the managed allocators, which call
// the collector only when the thread's buffer has no room. The runtime calls it for every object.
#include "inspector/decoder/mono/sgen/internal.h"
#include "inspector/decoder/mono/stacks/frames.h"
#include "support/clock.h"

enum {
    BUFFER_SIZE = 4096,
    MAX_MANAGED_ALLOCATORS = 32,
    // What is known of code is forgotten this often, since Mono loads and frees code as it runs.
    CODE_LIFETIME_MS = 2000,
};

struct allocation_reader {
    struct mono *mono;
    struct heap *heap;
    struct unwinder unwinder;
    double unwinder_born_ms;
    bool has_current_tables;
    mono_thread_list threads; // as last listed
    struct map names;         // by method, or else by instruction
    struct map looked_twice;  // instructions that an earlier unwinder did not find either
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
    *reader = (struct allocation_reader){mono, heap, .unwinder_born_ms = clock_milliseconds()};
    mono_unwinder_init(&reader->unwinder, mono, heap);
    vector_push(&functions[PROBE_REFILL], layout->allocate_small);
    vector_push(&functions[PROBE_UNBUFFERED], layout->allocate_large);
    VECTOR_EACH(table, &reader->unwinder.tables.jit_tables)
        find_managed_allocators(mono, *table, &functions[PROBE_INLINE]);
    return reader;
}

void sgen_end_allocations(struct allocation_reader *reader)
{
    mono_unwinder_deinit(&reader->unwinder);
    vector_free(&reader->threads);
    map_free(&reader->names);
    map_free(&reader->looked_twice);
    free(reader);
}

void sgen_refresh_allocations(struct allocation_reader *reader)
{
    reader->has_current_tables = false;
}

static void renew_unwinder(struct allocation_reader *reader)
{
    mono_unwinder_deinit(&reader->unwinder);
    mono_unwinder_init(&reader->unwinder, reader->mono, reader->heap);
    reader->unwinder_born_ms = clock_milliseconds();
}

// Mono replaces a table of compiled methods whenever it outgrows it.
static void update_code_tables(struct allocation_reader *reader)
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

static bool has_new_unknown_code(struct allocation_reader *reader,
                                 const activation_list *activations)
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
static void unwind_copy(struct allocation_reader *reader, const struct probe_hit *hit,
                        struct range copied, activation_list *activations)
{
    struct target_thread state = {hit->tid, .has_registers = true, .registers = hit->registers};
    update_code_tables(reader);
    mono_unwind(&reader->unwinder, &state, 0, copied, activations);
    if (!has_new_unknown_code(reader, activations))
        return;
    reader_forget(reader->mono->base.reader);
    renew_unwinder(reader);
    activations->count = 0;
    mono_unwind(&reader->unwinder, &state, 0, copied, activations);
}

static struct sampled_frame describe_frame(struct allocation_reader *reader,
                                           const struct frame *frame, const struct code *code)
{
    uint64_t key = code->kind == CODE_METHOD ? code->owner : frame->ip;
    if (!map_find(&reader->names, key))
        map_put_pointer(&reader->names, key,
                        mono_code_name(reader->mono, reader->heap, code, frame->ip));
    const char *name = map_get_pointer(&reader->names, key);
    return (struct sampled_frame){frame->kind, name,
                                  frame->kind == FRAME_MANAGED && !wrapper_kind_of(name)};
}

// True if the allocation came through a managed allocator, whose frames are then left out.
static bool read_frames(struct allocation_reader *reader, const struct probe_hit *hit,
                        struct sampled_allocation *allocation)
{
    sampled_frame_list *frames = &allocation->frames;
    struct range copied = {hit->registers.sp, hit->registers.sp + hit->stack_size};
    activation_list activations = {0};
    unwind_copy(reader, hit, copied, &activations);
    while (activations.count &&
           activations.items[activations.count - 1].state.registers.sp > copied.end) {
        activations.count--;
        allocation->is_stack_cut = true;
    }
    struct heap_thread thread = {0};
    frame_code_list codes = {0};
    mono_add_frames(reader->mono, &activations, &thread, &codes);

    bool is_managed = false, is_in_program = false;
    for (size_t i = 1; i < codes.count; i++) {
        struct sampled_frame frame =
            describe_frame(reader, &thread.frames.items[i], &codes.items[i]);
        is_in_program |= frame.is_the_programs;
        if (!is_in_program && wrapper_kind_of(frame.name) == WRAPPER_ALLOCATOR) {
            is_managed = true;
            frames->count = 0;
        } else if (frames->count || !(text_matches("sgen_*", frame.name) ||
                                      text_matches("mono_gc_alloc_*", frame.name))) {
            vector_push(frames, frame);
        }
    }
    vector_free(&codes);
    vector_free(&thread.frames);
    vector_free(&activations);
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

// A thread that has exited since the listing leaves its record to be used for anything.
static address_t find_listed_thread(struct allocation_reader *reader, address_t in_stack)
{
    struct mono *mono = reader->mono;
    VECTOR_EACH(thread, &reader->threads)
        if (range_contains(thread->stack, in_stack) &&
            peek(mono, thread->info, mono->layout.thread.key) == thread->pthread)
            return thread->info;
    return 0;
}

bool sgen_read_thread_bytes(struct allocation_reader *reader, address_t in_stack, uint64_t *bytes)
{
    struct mono *mono = reader->mono;
    if (!sgen_layout(mono)->probe.thread_bytes.exists)
        return false;
    if (!find_listed_thread(reader, in_stack)) {
        reader->threads.count = 0;
        mono_list_threads(mono, &reader->threads);
    }
    address_t info = find_listed_thread(reader, in_stack);
    return info && peek_uncached(mono, info, sgen_layout(mono)->probe.thread_bytes, bytes);
}
