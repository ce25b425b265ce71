#include "inspector/decoder/mono/execution/threads.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/execution/waits.h"
#include "inspector/decoder/mono/stacks/thread_roots.h"

// 4.8 has no structure for an entry of an exception's trace, which is an ip and generic
// information.
enum {
    OLDEST_TRACE_ENTRY_WORDS = 2
};

struct thread_reader {
    struct mono *mono;
    struct heap *heap;
    struct unwinder unwinder;
    struct wait_reader waits;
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

// `index_by_pthread` has the threads that are attached to the runtime.
static void read_identities(struct mono *mono, struct heap *heap,
                            const struct map *index_by_pthread, struct map *thread_by_statics)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t finalizer = peek_variable(mono, layout->finalizer);
    VECTOR_EACH(thread, &heap->threads)
        thread->is_background = true;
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
        thread->object = *internal;
        thread->is_finalizer = *internal == finalizer;
        thread->is_background =
            thread->is_finalizer ||
            peek(mono, *internal, mono->layout.execution.thread.state) & THREAD_STATE_BACKGROUND;
        *map_at(thread_by_statics, peek(mono, *internal, layout->internal.static_data)) = *index;
    }
    vector_free(&internals);
}

// `thread->info` is 0 for a thread that Mono does not know.
static void read_thread(struct thread_reader *reader, const struct mono_thread *thread)
{
    struct mono *mono = reader->mono;
    struct heap *heap = reader->heap;
    const struct target_thread *state = &target_threads(mono->base.target)->items[thread->index];
    struct heap_thread *listed = &heap->threads.items[thread->index];
    listed->stack = thread->stack;
    // Unwinding would otherwise wait for memory at every frame.
    reader_prefetch(mono->base.reader, (struct range){state->registers.sp, thread->stack.end});
    activation_list activations = {0};
    if (heap->parts & PART_THREADS) {
        mono_unwind(&reader->unwinder, state, thread->info, thread->stack, &activations);
        mono_add_frames(mono, &activations, listed, reader->codes);
    }
    if (heap->parts & PART_WAITS) {
        mono_read_wait(&reader->waits, thread->info, state, &activations, listed);
        mono_find_first_signal(mono, thread->info, &activations, listed);
    }
    mono_read_thread_roots(mono, heap, thread, &activations);
    vector_free(&activations);
}

// A thread that runs while it is read shows no registers, but the C library keeps its id near the
// start of its descriptor.
static void find_running_thread(struct mono *mono, address_t pthread, struct map *index_by_pthread)
{
    int32_t words[256];
    const target_thread_list *threads = target_threads(mono->base.target);
    size_t count = target_read(mono->base.target, pthread, words, sizeof words) / sizeof *words;
    for (size_t i = 0; i < count; i++) {
        VECTOR_EACH(thread, threads) {
            if (!thread->has_registers && thread->inner_tid == words[i]) {
                *map_at(index_by_pthread, pthread) = thread - threads->items;
                return;
            }
        }
    }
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
        } else if (heap->parts & PART_PINNING_ROOTS && mono_thread_is_scanned(mono, thread->info)) {
            heap_add_gap(heap,
                         "a thread that Mono lists was not found, so its stack was not scanned");
        }
        if (thread->index == NO_THREAD && target_is_live(mono->base.target))
            find_running_thread(mono, thread->pthread, index_by_pthread);
    }
    vector_free(&registered);
    return matched;
}

// The native half of the thread pool. Its queues are ordinary objects.
static struct pool_state read_pool(struct mono *mono)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t pool = layout->pool.worker.address ? layout->pool.worker.address
                                                 : peek_variable(mono, layout->pool.pointer);
    if (!pool)
        return (struct pool_state){.is_known = layout->pool.pointer.address};
    return (struct pool_state){
        .is_known = layout->pool.limit.exists,
        .busy = peek(mono, pool, layout->pool.working),
        .allowed = peek(mono, pool, layout->pool.max_working),
        .limit = peek(mono, pool, layout->pool.limit),
    };
}

static void read_execution(struct mono *mono, struct heap *heap, const struct mono_thread *threads)
{
    struct execution *execution = &heap->execution;
    execution->has_class_library = true;
    execution->knows_background = mono->layout.execution.thread.state.exists;
    execution->locks = mono_lock_format(mono);
    execution->pool = read_pool(mono);
    if (!mono->layout.execution.has_unknown_traces)
        execution->trace_entry_words =
            max_u64(mono->layout.execution.trace_entry_size / WORD_SIZE, OLDEST_TRACE_ENTRY_WORDS);
    mono->collector->read_world_stop(mono, heap, threads);
    if (heap->parts & PART_MONITORS)
        mono_read_monitors(mono, heap);
}

// Of a thread that Mono does not list, such as the collector's worker. Only the measure of memory
// needs its unused part, which takes the list of mappings, and with many threads that is long.
static struct range stack_of_unregistered_thread(struct mono *mono, const struct heap *heap,
                                                 const struct target_thread *state)
{
    // The C library puts a thread's descriptor at the top of its stack.
    enum {
        NEAR_DISTANCE = 64 * 1024
    };
    const struct arch *arch = mono->base.arch;
    if (heap->parts & PART_AREAS || !state->thread_pointer ||
        state->thread_pointer - state->registers.sp >= NEAR_DISTANCE)
        return decoder_guess_stack(&mono->base, state);
    return (struct range){state->registers.sp - arch->red_zone,
                          align_up(state->thread_pointer + 1, arch->page_size)};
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
    if (heap->parts & PART_WAITS) {
        read_execution(mono, heap, threads);
        mono_wait_reader_init(&reader.waits, mono, heap, threads);
    }
    for (size_t i = 0; i < heap->threads.count; i++) {
        const struct target_thread *state = &target_threads(mono->base.target)->items[i];
        if (!threads[i].info)
            threads[i] = (struct mono_thread){
                .stack = stack_of_unregistered_thread(mono, heap, state), .index = (int32_t)i};
        read_thread(&reader, &threads[i]);
    }
    if (heap->parts & PART_WAITS) {
        mono_wait_reader_finish(&reader.waits);
        mono_scan_monitor_owners(mono, heap, threads);
    }
    mono_unwinder_deinit(&reader.unwinder);
    map_free(&index_by_pthread);
    free(threads);
}
