// Mono records nowhere what a thread waits for. But the thing is among the words of the thread's
// innermost frames, and the futex that the thread sleeps on lies inside it. The futex is what tells
// it from the stale words around it.
#include "inspector/decoder/mono/execution/waits.h"

#include "inspector/decoder/mono/containers.h"
#include "support/sort.h"

enum {
    MAX_SEARCHED_WORDS = 512
};

static void index_thread(struct wait_reader *reader, const struct mono_thread *known,
                         struct heap_thread *thread)
{
    struct mono *mono = reader->mono;
    const struct execution_layout *layout = &mono->layout.execution;
    thread->lock_id = peek(mono, known->info, layout->thread.small_id);
    *map_at(&reader->tid_by_lock_id, thread->lock_id) = thread->tid;
    *map_at(&reader->tid_by_pthread, known->pthread) = thread->tid;
    if (!thread->object)
        return;
    address_t handle = peek(mono, thread->object, layout->thread.handle);
    if (handle)
        map_put_pointer(&reader->thread_by_handle, handle, thread);
    address_t owned = peek(mono, thread->object, layout->thread.owned_mutexes);
    if (owned)
        mono_read_pointer_array(mono, owned, &thread->mutexes);
    VECTOR_EACH(mutex, &thread->mutexes)
        vector_push(&reader->handles,
                    (struct owned_handle){{*mutex, *mutex + layout->thread.handle_size},
                                          RESOURCE_MUTEX,
                                          thread->tid});
}

static void index_numbered_handle(struct wait_reader *reader, const struct map *thread_by_pthread,
                                  uint64_t number, address_t handle)
{
    struct mono *mono = reader->mono;
    const struct execution_layout *layout = &mono->layout.execution;
    struct range range = {handle, handle + layout->handle_table.size};
    int64_t type = (int64_t)peek(mono, handle, layout->handle_table.type);
    struct heap_thread *thread = map_get_pointer(&reader->thread_by_handle, number);
    if (thread)
        vector_push(&reader->handles, (struct owned_handle){range, RESOURCE_THREAD, thread->tid});
    if (type != layout->handle_table.mutex && type != layout->handle_table.named_mutex)
        return;
    address_t mutex = peek(mono, handle, layout->handle_table.specific);
    thread = mutex
                 ? map_get_pointer(thread_by_pthread, peek(mono, mutex, layout->handle_table.owner))
                 : NULL;
    if (thread) {
        vector_push(&thread->mutexes, number);
        vector_push(&reader->handles, (struct owned_handle){range, RESOURCE_MUTEX, thread->tid});
    }
}

// In 4.8 a handle is an index into a table, and a mutex names its owner.
static void index_handle_table(struct wait_reader *reader, const struct mono_thread *threads)
{
    const struct execution_layout *layout = &reader->mono->layout.execution;
    struct map thread_by_pthread = {0};
    for (size_t i = 0; i < reader->heap->threads.count; i++)
        if (threads[i].info)
            map_put_pointer(&thread_by_pthread, threads[i].pthread,
                            &reader->heap->threads.items[i]);
    address_list slots = {0};
    mono_read_words(reader->mono, layout->handle_table.slots.address,
                    array_length(layout->handle_table.slots.shape), &slots);
    uint64_t faults = fault_count(reader->mono);
    for (size_t slot = 0; slot < slots.count && fault_count(reader->mono) == faults; slot++)
        for (uint64_t i = 0; slots.items[slot] && i < HANDLES_PER_SLOT; i++)
            index_numbered_handle(reader, &thread_by_pthread, slot * HANDLES_PER_SLOT + i,
                                  slots.items[slot] + i * layout->handle_table.size);
    vector_free(&slots);
    map_free(&thread_by_pthread);
}

void mono_wait_reader_init(struct wait_reader *reader, struct mono *mono, struct heap *heap,
                           const struct mono_thread *threads)
{
    *reader = (struct wait_reader){.mono = mono, .heap = heap};
    sleepers_init(&reader->sleepers, &mono->base);
    for (size_t i = 0; i < heap->threads.count; i++)
        if (threads[i].info)
            index_thread(reader, &threads[i], &heap->threads.items[i]);
    if (mono->layout.execution.handle_table.slots.address)
        index_handle_table(reader, threads);
    vector_sort(&reader->handles, compare_leading_address);
}

void mono_wait_reader_finish(struct wait_reader *reader)
{
    sleepers_finish(&reader->sleepers);
    map_free(&reader->tid_by_lock_id);
    map_free(&reader->tid_by_pthread);
    vector_free(&reader->handles);
    map_free(&reader->thread_by_handle);
    map_free(&reader->seen_monitors);
    map_free(&reader->object_by_event);
}

static bool has_word(const address_list *words, uint64_t wanted)
{
    VECTOR_EACH(word, words)
        if (*word == wanted)
            return true;
    return false;
}

static bool lies_in(address_t futex, address_t structure, uint32_t size)
{
    return futex - structure < size;
}

static void hold(struct thread_wait *wait, enum resource_kind resource, int32_t holder)
{
    wait->resource = resource;
    wait->holder = holder;
}

static int32_t holder_of(struct wait_reader *reader, address_t monitor)
{
    uint32_t owner = mono_monitor_owner(reader->mono, monitor);
    const uint64_t *tid = map_find(&reader->tid_by_lock_id, owner);
    return !owner ? HOLDER_UNKNOWN : tid ? (int32_t)*tid : HOLDER_EXITED;
}

static void index_events(struct wait_reader *reader, address_t object, address_t monitor)
{
    struct mono *mono = reader->mono;
    const struct execution_layout *layout = &mono->layout.execution;
    address_list waiters = {0};
    mono_read_chain(mono, peek(mono, monitor, layout->monitor.wait_list),
                    layout->monitor.next_waiter, &waiters);
    VECTOR_EACH(waiter, &waiters)
        *map_at(&reader->object_by_event, peek(mono, *waiter, layout->monitor.waiter_event)) =
            object;
    vector_free(&waiters);
}

// A word may point inside an object, and then any bytes pass for its lock word.
static address_t monitor_at(struct wait_reader *reader, uint64_t word)
{
    struct mono *mono = reader->mono;
    enum space space;
    size_t index;
    if (word % OBJECT_ALIGNMENT || !heap_locate(reader->heap, word, &space, &index))
        return 0;
    address_t monitor = mono_monitor_of(mono, word);
    return monitor && heap_type_of(reader->heap,
                                   peek_word(mono, word) & reader->heap->objects.type_mask)
               ? monitor
               : 0;
}

static bool find_monitor(struct wait_reader *reader, const address_list *words, address_t futex,
                         struct thread_wait *wait)
{
    const struct execution_layout *layout = &reader->mono->layout.execution;
    VECTOR_EACH(word, words) {
        address_t monitor = monitor_at(reader, *word);
        if (!monitor)
            continue;
        if (lies_in(futex, peek(reader->mono, monitor, layout->monitor.gate),
                    layout->monitor.gate_size)) {
            hold(wait, RESOURCE_MONITOR, holder_of(reader, monitor));
            wait->object = *word;
            return true;
        }
        if (map_add(&reader->seen_monitors, monitor))
            index_events(reader, *word, monitor);
    }
    return false;
}

static bool find_pulse(struct wait_reader *reader, const address_list *words, address_t futex,
                       struct thread_wait *wait)
{
    uint32_t size = reader->mono->layout.execution.thread.handle_size;
    VECTOR_EACH(word, words) {
        const uint64_t *object = *word ? map_find(&reader->object_by_event, *word) : NULL;
        if (object && (size ? lies_in(futex, *word, size) : has_word(words, *object))) {
            hold(wait, RESOURCE_PULSE, HOLDER_UNKNOWN);
            wait->object = *object;
            return true;
        }
    }
    return false;
}

static bool find_handle(struct wait_reader *reader, address_t futex, struct thread_wait *wait)
{
    size_t before = vector_count_starting_by(&reader->handles, futex);
    const struct owned_handle *handle = before ? &reader->handles.items[before - 1] : NULL;
    if (!handle || !range_contains(handle->range, futex))
        return false;
    hold(wait, handle->resource, handle->tid);
    return true;
}

// The lock of a class whose static constructor runs.
static bool find_type_lock(struct wait_reader *reader, const address_list *words, address_t futex,
                           struct heap_thread *thread)
{
    struct mono *mono = reader->mono;
    const struct execution_layout *layout = &mono->layout.execution;
    VECTOR_EACH(word, words) {
        if (!lies_in(futex, *word, layout->type_lock.size))
            continue;
        const uint64_t *tid = map_find(&reader->tid_by_pthread,
                                       peek(mono, *word, layout->type_lock.initializing_thread));
        if (tid && (int32_t)*tid != thread->tid &&
            peek(mono, *word, layout->type_lock.waiting_count) - 1 < MAX_THREADS) {
            hold(&thread->wait, RESOURCE_STATIC_CONSTRUCTOR, (int32_t)*tid);
            return true;
        }
    }
    return false;
}

// Join sleeps on a futex of its own, so the best that can be had is that the frames hold the handle
// of just one other thread.
static void find_joined_thread(struct wait_reader *reader, const address_list *words,
                               struct heap_thread *thread)
{
    const struct heap_thread *joined = NULL;
    VECTOR_EACH(word, words) {
        const struct heap_thread *other = map_get_pointer(&reader->thread_by_handle, *word);
        if (!other || other == thread || other == joined)
            continue;
        if (joined)
            return;
        joined = other;
    }
    if (joined)
        hold(&thread->wait, RESOURCE_THREAD, joined->tid);
}

// The registers, and the stack up to the end of the first managed frame.
static address_list gather_words(struct mono *mono, const activation_list *activations,
                                 size_t sleeper)
{
    const struct registers *registers = &activations->items[sleeper].state.registers;
    address_list words = {0};
    for (size_t i = 0; i < mono->base.arch->callee_saved_count; i++)
        vector_push(&words, registers->general[mono->base.arch->callee_saved[i]]);
    struct range stack = {registers->sp, registers->sp};
    for (size_t i = sleeper; i < activations->count; i++) {
        stack.end = activations->items[i].stack.end;
        if (activation_is_managed(&activations->items[i]) ||
            range_size(stack) >= MAX_SEARCHED_WORDS * WORD_SIZE)
            break;
    }
    mono_read_words(mono, stack.start, min_u64(range_size(stack) / WORD_SIZE, MAX_SEARCHED_WORDS),
                    &words);
    return words;
}

// A thread that the collector has suspended sleeps in a signal handler. The wait that matters is
// the one that the signal interrupted.
static size_t find_sleeper(const activation_list *activations)
{
    size_t sleeper = 0;
    for (size_t i = 0; i < activations->count && !activation_is_managed(&activations->items[i]);
         i++)
        if (activations->items[i].state.is_interrupted)
            sleeper = i;
    return sleeper;
}

void mono_read_wait(struct wait_reader *reader, address_t info, const struct target_thread *state,
                    const activation_list *activations, struct heap_thread *thread)
{
    if (!activations->count || !thread_is_asleep(state))
        return;
    size_t sleeper = find_sleeper(activations);
    struct thread_wait *wait = &thread->wait;
    address_t futex =
        sleepers_read(&reader->sleepers, &activations->items[sleeper].state.registers, thread);
    // At a safepoint a thread suspends itself, on a semaphore in its own record. That may be in the
    // middle of any other wait, and ends with the collection.
    if (info && lies_in(futex, info, reader->mono->layout.execution.thread.info_size))
        *wait = (struct thread_wait){.is_asleep = true};
    if (!futex || !wait->limit)
        return;
    address_list words = gather_words(reader->mono, activations, sleeper);
    if (!find_monitor(reader, &words, futex, wait) && !find_handle(reader, futex, wait) &&
        !find_type_lock(reader, &words, futex, thread) && !wait->resource &&
        !find_pulse(reader, &words, futex, wait))
        find_joined_thread(reader, &words, thread);
    // The signal came just after the thread got its lock, with the registers still as for the wait.
    if (sleeper && wait->holder == thread->tid)
        *wait = (struct thread_wait){.is_asleep = true};
    vector_free(&words);
}
