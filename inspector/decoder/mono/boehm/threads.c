// The collector's own list of threads.
#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/boehm/internal.h"
#include "support/clock.h"

// A thread's record.
enum {
    THREAD_CHAINS = 256,
    THREAD_ID = 8,
    THREAD_LAST_STOP = 0x10,
    THREAD_FLAGS = 0x28,
    THREAD_STACK_END = 0x30,
    THREAD_IS_FINISHED = 1,
    THREAD_IS_MAIN = 4,
    MUTEX_OWNER = 8,    // in the C library's
    STOPPING_DEPTH = 8, // frames, from the C library's wait outwards
};

struct gc_thread {
    size_t index; // in target_threads
    address_t stack_end;
    bool has_stopped; // for the latest stop of the world
};

typedef VECTOR(struct gc_thread) gc_thread_list;

static struct gc_thread read_thread(struct mono *mono, address_t record, size_t index)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    bool is_main = peek_word(mono, record + THREAD_FLAGS) & THREAD_IS_MAIN;
    return (struct gc_thread){
        .index = index,
        .stack_end = boehm_word(mono, is_main ? layout->main_stack_end : record + THREAD_STACK_END),
        // The lowest bit says that the thread has been restarted.
        .has_stopped = (peek_word(mono, record + THREAD_LAST_STOP) | 1) ==
                       (boehm_word(mono, layout->stop_count) | 1),
    };
}

// Those that are running.
static gc_thread_list list_threads(struct mono *mono)
{
    const target_thread_list *running = target_threads(mono->base.target);
    struct map index_by_pthread = {0};
    for (size_t i = 0; i < running->count; i++)
        if (running->items[i].thread_pointer)
            *map_at(&index_by_pthread, running->items[i].thread_pointer) = i + 1;
    gc_thread_list threads = {0};
    size_t left = MAX_THREADS;
    for (address_t chain = 0; chain < THREAD_CHAINS; chain++) {
        for (address_t record = peek_word(mono, boehm_layout(mono)->threads + chain * WORD_SIZE);
             record && left; record = peek_word(mono, record), left--) {
            address_t pthread = peek_word(mono, record + THREAD_ID);
            if (!pthread || peek_word(mono, record + THREAD_FLAGS) & THREAD_IS_FINISHED)
                continue;
            uint64_t *number = map_at(&index_by_pthread, pthread);
            if (*number)
                vector_push(&threads, read_thread(mono, record, *number - 1));
            *number = 0;
        }
    }
    map_free(&index_by_pthread);
    return threads;
}

// The collector stops short of the thread's descriptor and the C library's first frames. It also
// knows the threads that a host has started through it, and that have not joined the runtime.
void boehm_adjust_stack_roots(struct mono *mono, struct heap *heap)
{
    size_t count = heap->threads.count;
    address_t *ends = memory_new(count + 1, sizeof *ends);
    bool *is_scanned = memory_new(count + 1, sizeof *is_scanned);
    mono_thread_list attached = {0};
    mono_list_threads(mono, &attached);
    VECTOR_EACH(thread, &attached)
        if ((size_t)thread->index < count)
            is_scanned[thread->index] = mono_thread_is_scanned(mono, thread->info);
    gc_thread_list threads = list_threads(mono);
    VECTOR_EACH(thread, &threads) {
        if (thread->index >= count)
            continue;
        const struct heap_thread *listed = &heap->threads.items[thread->index];
        const struct target_thread *state =
            &target_threads(mono->base.target)->items[thread->index];
        if (range_contains(listed->stack, thread->stack_end))
            ends[thread->index] = thread->stack_end;
        if (is_scanned[thread->index])
            continue;
        decoder_scan_registers(heap, (int32_t)thread->index, state, true);
        decoder_scan_stack(
            &mono->base, heap, (int32_t)thread->index,
            decoder_stack_top(listed, state->registers.sp, mono->base.arch->red_zone));
    }
    vector_filter(root, &heap->roots,
                  root->kind != ROOT_STACK || !ends[root->thread] ||
                      !range_contains((struct range){ends[root->thread],
                                                     heap->threads.items[root->thread].stack.end},
                                      root->slot));
    vector_free(&threads);
    vector_free(&attached);
    free(is_scanned);
    free(ends);
}

// The thread that collects never stops itself.
bool boehm_awaits_a_thread(struct mono *mono)
{
    if (!boehm_is_collecting(mono) || !boehm_layout(mono)->stop_count)
        return false;
    gc_thread_list threads = list_threads(mono);
    size_t running = 0;
    VECTOR_EACH(thread, &threads)
        running += !thread->has_stopped;
    vector_free(&threads);
    return running > 1;
}

// A spin lock names no owner, but the thread that collects is inside GC_stop_world, or
// GC_stopped_mark, which calls that.
static bool is_stopping_world(struct mono *mono, const struct target_thread *thread)
{
    if (boehm_layout(mono)->mutex)
        return thread->inner_tid == (pid_t)boehm_int(mono, boehm_layout(mono)->mutex + MUTEX_OWNER);
    struct unwind_state state = {thread->registers, .is_interrupted = true};
    for (unsigned depth = 0; depth < STOPPING_DEPTH; depth++) {
        const char *name = symbols_function_name(mono->base.symbols, unwind_instruction(&state));
        if (name && text_matches("GC_stop*", name))
            return true;
        if (decoder_unwind_native(&mono->base, &state) != UNWIND_STEPPED)
            break;
    }
    return false;
}

void boehm_read_world_stop(struct mono *mono, struct heap *heap, const struct mono_thread *threads)
{
    (void)threads;
    const struct boehm *boehm = boehm_of(mono);
    if (!boehm_awaits_a_thread(mono))
        return;
    gc_thread_list listed = list_threads(mono);
    VECTOR_EACH(thread, &listed) {
        bool is_collector =
            !thread->has_stopped &&
            is_stopping_world(mono, &target_threads(mono->base.target)->items[thread->index]);
        if (thread->index < heap->threads.count)
            heap->threads.items[thread->index].stop_role = is_collector ? STOP_ROLE_COLLECTOR
                                                           : thread->has_stopped ? STOP_ROLE_STOPPED
                                                                                 : STOP_ROLE_LATE;
    }
    vector_free(&listed);
    // The collector keeps no time, so this is only for how long we have seen it wait.
    if (target_can_run(mono->base.target) && boehm->awaited_since_ms)
        heap->execution.stop_milliseconds = clock_milliseconds() - boehm->awaited_since_ms + 1;
}
