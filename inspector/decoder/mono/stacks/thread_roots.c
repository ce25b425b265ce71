#include "inspector/decoder/mono/stacks/thread_roots.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/containers.h"

enum {
    VECTOR_SIZE = 16,
    MAX_SAVED_WORDS = 1024,
};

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

static void scan_stack(struct mono *mono, struct heap *heap, const struct mono_thread *thread,
                       const activation_list *activations)
{
    const struct thread_layout *layout = &mono->layout.thread;
    const struct target_thread *state = &target_threads(mono->base.target)->items[thread->index];
    size_t first = heap->roots.count;
    address_t sp = state->registers.sp;
    // Under cooperative suspension a thread in native code runs on, and the collector takes what
    // the thread saved on its way out of managed code.
    if (mono_suspends_cooperatively(mono) &&
        mono_thread_state(mono, thread->info) == layout->blocking)
        sp = scan_saved_state(mono, heap, thread->info, thread->index);
    else // 4.8's context has room for only half of each vector register, and does not fill it.
        decoder_scan_registers(heap, thread->index, state,
                               mono->collector->scans_every_thread ||
                                   layout->context.float_registers.stride == VECTOR_SIZE);
    decoder_scan_stack(
        &mono->base, heap, thread->index,
        decoder_stack_top(&heap->threads.items[thread->index], sp, mono->base.arch->red_zone));
    if (heap->roots.count > first)
        mono_trace_saved_registers(mono->base.arch, activations, heap->roots.items + first,
                                   heap->roots.count - first);
}

// From 6.12 on the interpreter keeps its locals off the native stack, in a chain of fragments.
// Those up to the current one are in use.
static void scan_interpreter_stack(struct mono *mono, struct heap *heap,
                                   const struct mono_thread *thread)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t jit_data = peek(mono, thread->info, mono->layout.thread.jit_data);
    address_t context = jit_data ? peek(mono, jit_data, layout->interpreter.context) : 0;
    if (!context)
        return;
    address_list fragments = {0};
    require_whole(heap,
                  mono_read_chain(mono, peek(mono, context, layout->interpreter.first),
                                  layout->interpreter.next, &fragments),
                  "interpreter stacks");
    VECTOR_EACH(fragment, &fragments) {
        struct range used = {*fragment + layout->interpreter.data.offset,
                             peek(mono, *fragment, layout->interpreter.position)};
        decoder_scan_range(
            &mono->base, heap, used,
            (struct root){.kind = ROOT_STACK, .is_conservative = true, .thread = thread->index});
        if (*fragment == peek(mono, context, layout->interpreter.current))
            break;
    }
    vector_free(&fragments);
}

// The runtime's own code keeps its references in chunks, of which those up to `top` are in use.
static void scan_handle_chunks(struct mono *mono, struct heap *heap, address_t bottom,
                               address_t top, struct root model)
{
    const struct thread_layout *layout = &mono->layout.thread;
    if (!(heap->parts & (model.is_conservative ? PART_PINNING_ROOTS : PART_ROOTS)))
        return;
    address_list chunks = {0};
    require_whole(heap, mono_read_chain(mono, bottom, layout->handles.next, &chunks),
                  "handle stacks");
    VECTOR_EACH(chunk, &chunks) {
        uint64_t count = min_u64(peek(mono, *chunk, layout->handles.size),
                                 array_length(layout->handles.elements));
        struct range slots = {array_element(*chunk, layout->handles.elements, 0),
                              array_element(*chunk, layout->handles.elements, count)};
        decoder_scan_range(&mono->base, heap, slots, model);
        if (*chunk == top)
            break;
    }
    vector_free(&chunks);
}

static void scan_handle_stack(struct mono *mono, struct heap *heap,
                              const struct mono_thread *thread)
{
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
    scan_handle_chunks(mono, heap, peek(mono, stack, layout->handles.bottom),
                       peek(mono, stack, layout->handles.top), model);
    model.is_conservative = true;
    address_t interior = peek(mono, stack, layout->handles.interior);
    scan_handle_chunks(mono, heap, interior, interior, model);
}

void mono_read_thread_roots(struct mono *mono, struct heap *heap, const struct mono_thread *thread,
                            const activation_list *activations)
{
    if (!thread->info || !mono_thread_is_scanned(mono, thread->info))
        return;
    if (heap->parts & PART_PINNING_ROOTS) {
        scan_stack(mono, heap, thread, activations);
        scan_interpreter_stack(mono, heap, thread);
    }
    scan_handle_stack(mono, heap, thread);
}

void mono_scan_monitor_owners(struct mono *mono, struct heap *heap,
                              const struct mono_thread *threads)
{
    if (heap->parts & PART_PINNING_ROOTS)
        return;
    struct map owners = {0};
    VECTOR_EACH(thread, &heap->threads)
        if (thread->wait.resource == RESOURCE_MONITOR)
            map_add(&owners, thread->wait.holder);
    for (size_t i = 0; i < heap->threads.count; i++) {
        if (threads[i].info && map_find(&owners, heap->threads.items[i].tid)) {
            scan_stack(mono, heap, &threads[i], &(activation_list){0});
            scan_interpreter_stack(mono, heap, &threads[i]);
        }
    }
    map_free(&owners);
}
