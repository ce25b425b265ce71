#include "inspector/decoder/mono/stacks/threads.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/stacks/saved_registers.h"

enum {
    VECTOR_SIZE = 16,
    MAX_SAVED_WORDS = 1024,
};

struct thread_reader {
    struct mono *mono;
    struct heap *heap;
    struct unwinder unwinder;
    frame_code_list *codes;
};

static const char *read_managed_name(struct mono *mono, struct heap *heap, address_t internal)
{
    const struct thread_layout *layout = &mono->layout.thread;
    if (layout->internal.name_utf8.exists)
        return decoder_read_name(&mono->base, heap,
                                 peek(mono, internal, layout->internal.name_utf8));
    uint16_t units[MAX_NAME_LENGTH];
    size_t count = min_u64(peek(mono, internal, layout->internal.name_length), COUNT_OF(units));
    if (!count ||
        !reader_bytes(mono->base.reader, peek(mono, internal, layout->internal.name_utf16), units,
                      count * sizeof *units))
        return NULL;
    return text_name(&heap->arena, units, count, sizeof *units);
}

// The kernel's name for an unnamed thread is only inherited from the thread that started it.
static const char *name_thread(struct mono *mono, struct heap *heap, address_t internal, pid_t tid)
{
    const char *name = read_managed_name(mono, heap, internal);
    if (name && *name)
        return name;
    if (tid == target_pid(mono->base.target))
        return "main";
    return arena_format(&heap->arena, "#%d",
                        (int)peek(mono, internal, mono->layout.thread.internal.managed_id));
}

// `index_by_pthread` has the threads that are registered with the collector.
static void read_identities(struct mono *mono, struct heap *heap,
                            const struct map *index_by_pthread, struct map *thread_by_statics)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t finalizer = peek_variable(mono, layout->finalizer);
    address_list internals = {0};
    require_whole(
        heap, mono_read_object_hash_values(mono, peek_variable(mono, layout->managed), &internals),
        "table of managed threads");
    VECTOR_EACH(internal, &internals) {
        const uint64_t *index =
            map_find(index_by_pthread, peek(mono, *internal, layout->internal.tid));
        if (!index)
            continue;
        struct heap_thread *thread = &heap->threads.items[*index];
        thread->name = name_thread(mono, heap, *internal, thread->tid);
        thread->is_finalizer = *internal == finalizer;
        *map_at(thread_by_statics, peek(mono, *internal, layout->internal.static_data)) = *index;
    }
    vector_free(&internals);
}

static int64_t thread_state(struct mono *mono, address_t info)
{
    return (int64_t)peek(mono, info, mono->layout.thread.state) & mono->layout.thread.state_mask;
}

// An idle finalizer or pool thread tells the collector to pass it over.
static bool is_scanned(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    return thread_state(mono, info) != layout->detached && !peek(mono, info, layout->gc_disabled) &&
           !(peek(mono, info, layout->flags) & layout->no_gc_flag);
}

// Under cooperative suspension a thread in native code runs on, and the collector takes what the
// thread saved on its way out of managed code.
static bool has_saved_itself(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    return (int64_t)peek_variable(mono, layout->suspend_policy) == layout->cooperative_policy &&
           thread_state(mono, info) == layout->blocking;
}

// Returns the stack pointer that was saved.
static address_t scan_saved_state(struct mono *mono, struct heap *heap, address_t info,
                                  int32_t index)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t state = info + layout->saved_states.offset;
    address_list values = {0};
    mono_read_words(mono, state + layout->context.registers.offset,
                    array_length(layout->context.registers), &values);
    mono_read_words(
        mono, peek(mono, state, layout->context.stack_data),
        min_u64(peek(mono, state, layout->context.stack_data_size) / WORD_SIZE, MAX_SAVED_WORDS),
        &values);
    VECTOR_EACH(value, &values)
        decoder_scan_register(heap, index, "saved register", *value);
    vector_free(&values);
    return peek_word(mono, array_element(state, layout->context.registers, layout->context.sp));
}

// In a signal handler on another stack, as after a crash, the first frame back home tells.
static address_t home_stack_pointer(const struct target_thread *state, struct range stack,
                                    const activation_list *activations)
{
    if (range_contains(stack, state->registers.sp))
        return state->registers.sp;
    VECTOR_EACH(activation, activations)
        if (range_contains(stack, activation->state.registers.sp))
            return activation->state.registers.sp;
    return 0;
}

static void scan_stack(struct thread_reader *reader, const struct mono_thread *thread,
                       const activation_list *activations)
{
    struct mono *mono = reader->mono;
    struct heap *heap = reader->heap;
    const struct target_thread *state = &target_threads(mono->base.target)->items[thread->index];
    size_t first = heap->roots.count;
    address_t sp;
    if (has_saved_itself(mono, thread->info)) {
        sp = scan_saved_state(mono, heap, thread->info, thread->index);
    } else {
        // 4.8's context has room for only half of each vector register, and does not fill it.
        decoder_scan_registers(heap, thread->index, state,
                               mono->layout.thread.context.float_registers.stride == VECTOR_SIZE);
        sp = home_stack_pointer(state, thread->stack, activations);
    }
    if (!range_contains(thread->stack, sp)) {
        heap_add_gap(heap, "the stack of thread %d was not scanned: its top is unknown",
                     state->tid);
        return;
    }
    struct range used = {max_u64(thread->stack.start, sp - mono->base.arch->red_zone),
                         thread->stack.end};
    decoder_scan_range(
        &mono->base, heap, used,
        (struct root){.kind = ROOT_STACK, .is_conservative = true, .thread = thread->index});
    if (heap->roots.count > first)
        mono_trace_saved_registers(mono->base.arch, activations, heap->roots.items + first,
                                   heap->roots.count - first);
}

// The runtime's own code keeps its references in chunks, of which those up to `top` are in use.
static void scan_handle_chunks(struct thread_reader *reader, address_t bottom, address_t top,
                               struct root model)
{
    struct mono *mono = reader->mono;
    const struct thread_layout *layout = &mono->layout.thread;
    if (!(reader->heap->parts & (model.is_conservative ? PART_PINNING_ROOTS : PART_ROOTS)))
        return;
    address_list chunks = {0};
    require_whole(reader->heap, mono_read_chain(mono, bottom, layout->handles.next, &chunks),
                  "handle stacks");
    VECTOR_EACH(chunk, &chunks) {
        uint64_t count = min_u64(peek(mono, *chunk, layout->handles.size),
                                 array_length(layout->handles.elements));
        struct range slots = {array_element(*chunk, layout->handles.elements, 0),
                              array_element(*chunk, layout->handles.elements, count)};
        decoder_scan_range(&mono->base, reader->heap, slots, model);
        if (*chunk == top)
            break;
    }
    vector_free(&chunks);
}

static void scan_handle_stack(struct thread_reader *reader, const struct mono_thread *thread)
{
    struct mono *mono = reader->mono;
    const struct thread_layout *layout = &mono->layout.thread;
    address_t stack = peek(mono, thread->info, layout->handle_stack);
    if (!stack)
        return;
    // 4.8 has no handles that pin, 5.14 keeps them in a chunk apart, and later all of them do.
    struct root model = {
        .kind = ROOT_RANGE,
        .is_conservative = !layout->handles.objects.exists && !layout->handles.interior.exists,
        .thread = thread->index,
        .name = "handle stack",
    };
    scan_handle_chunks(reader, peek(mono, stack, layout->handles.bottom),
                       peek(mono, stack, layout->handles.top), model);
    model.is_conservative = true;
    address_t interior = peek(mono, stack, layout->handles.interior);
    scan_handle_chunks(reader, interior, interior, model);
}

// `thread->info` is 0 for a thread that Mono does not know.
static void read_thread(struct thread_reader *reader, const struct mono_thread *thread)
{
    struct mono *mono = reader->mono;
    struct heap *heap = reader->heap;
    const struct target_thread *state = &target_threads(mono->base.target)->items[thread->index];
    struct heap_thread *listed = &heap->threads.items[thread->index];
    listed->stack = thread->stack;
    activation_list activations = {0};
    if (heap->parts & PART_THREADS) {
        mono_unwind(&reader->unwinder, state, thread->info, thread->stack, &activations);
        mono_add_frames(mono, &activations, listed, reader->codes);
    }
    if (thread->info && is_scanned(mono, thread->info)) {
        if (heap->parts & PART_PINNING_ROOTS)
            scan_stack(reader, thread, &activations);
        scan_handle_stack(reader, thread);
    }
    vector_free(&activations);
}

// One for each entry of heap.threads.
static struct mono_thread *match_threads(struct mono *mono, struct heap *heap,
                                         struct map *index_by_pthread)
{
    struct mono_thread *matched = memory_new(heap->threads.count + 1, sizeof *matched);
    mono_thread_list registered = {0};
    require_whole(heap, mono_list_threads(mono, &registered), "list of threads");
    VECTOR_EACH(thread, &registered) {
        if (thread->index != NO_THREAD && (size_t)thread->index < heap->threads.count) {
            matched[thread->index] = *thread;
            *map_at(index_by_pthread, thread->pthread) = thread->index;
        } else if (heap->parts & PART_PINNING_ROOTS && is_scanned(mono, thread->info)) {
            heap_add_gap(heap,
                         "a thread that Mono lists was not found, so its stack was not scanned");
        }
    }
    vector_free(&registered);
    return matched;
}

void mono_read_threads(struct mono *mono, struct heap *heap, frame_code_list *codes,
                       struct map *thread_by_statics)
{
    decoder_list_threads(&mono->base, heap);
    struct map index_by_pthread = {0};
    struct mono_thread *threads = match_threads(mono, heap, &index_by_pthread);
    read_identities(mono, heap, &index_by_pthread, thread_by_statics);
    struct thread_reader reader = {.mono = mono, .heap = heap, .codes = codes};
    if (heap->parts & PART_THREADS)
        mono_unwinder_init(&reader.unwinder, mono, heap);
    for (size_t i = 0; i < heap->threads.count; i++) {
        const struct target_thread *state = &target_threads(mono->base.target)->items[i];
        if (!threads[i].info)
            threads[i] = (struct mono_thread){.stack = decoder_guess_stack(&mono->base, state),
                                              .index = (int32_t)i};
        read_thread(&reader, &threads[i]);
    }
    mono_unwinder_deinit(&reader.unwinder);
    map_free(&index_by_pthread);
    free(threads);
}
