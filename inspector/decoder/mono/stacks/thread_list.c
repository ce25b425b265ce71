#include "inspector/decoder/mono/stacks/thread_list.h"

#include "inspector/decoder/mono/containers.h"
#include "support/sort.h"

struct place {
    address_t address;
    int32_t index; // in target_threads
};

typedef VECTOR(struct place) place_vector;

// A thread is known by its thread pointer. One that was listed while it ran shows just its stack
// pointer. Both lists are sorted.
struct kernel_threads {
    place_vector thread_pointers, stack_pointers;
};

static void index_kernel_threads(struct target *target, struct kernel_threads *index)
{
    const target_thread_list *threads = target_threads(target);
    for (size_t i = 0; i < threads->count; i++) {
        const struct target_thread *thread = &threads->items[i];
        if (thread->thread_pointer)
            vector_push(&index->thread_pointers,
                        (struct place){thread->thread_pointer, (int32_t)i});
        else
            vector_push(&index->stack_pointers, (struct place){thread->registers.sp, (int32_t)i});
    }
    vector_sort(&index->thread_pointers, compare_leading_address);
    vector_sort(&index->stack_pointers, compare_leading_address);
}

static const struct place *last_up_to(const place_vector *places, address_t address)
{
    size_t count = vector_count_starting_by(places, address);
    return count ? &places->items[count - 1] : NULL;
}

static int32_t find_kernel_thread(const struct arch *arch, const struct kernel_threads *index,
                                  const struct mono_thread *thread)
{
    const struct place *place =
        last_up_to(&index->thread_pointers, thread->pthread + arch->max_pthread_distance);
    if (place && place->address >= thread->pthread)
        return place->index;
    place = last_up_to(&index->stack_pointers, thread->stack.end);
    return place && range_contains(thread->stack, place->address) ? place->index : NO_THREAD;
}

static struct mono_thread read_thread(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t end = mono->collector->stack_end ? mono->collector->stack_end(mono, info) : 0;
    return (struct mono_thread){
        .info = info,
        .pthread = peek(mono, info, layout->key),
        .stack = {peek(mono, info, layout->stack_limit),
                  end ? end : peek(mono, info, layout->stack_end)},
    };
}

bool mono_list_threads(struct mono *mono, mono_thread_list *threads)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_list infos = {0};
    bool is_whole =
        mono_read_chain(mono, peek(mono, layout->list.address, layout->head), layout->next, &infos);
    struct kernel_threads index = {0};
    index_kernel_threads(mono->base.target, &index);
    struct map claimed = {0};
    for (size_t i = 0; i < infos.count && i < MAX_THREADS; i++) {
        struct mono_thread thread = read_thread(mono, infos.items[i]);
        thread.index = find_kernel_thread(mono->base.arch, &index, &thread);
        if (thread.index != NO_THREAD && !map_add(&claimed, thread.index))
            thread.index = NO_THREAD;
        vector_push(threads, thread);
    }
    is_whole &= infos.count <= MAX_THREADS;
    map_free(&claimed);
    vector_free(&index.thread_pointers);
    vector_free(&index.stack_pointers);
    vector_free(&infos);
    return is_whole;
}

int64_t mono_thread_state(struct mono *mono, address_t info)
{
    return (int64_t)peek(mono, info, mono->layout.thread.state) & mono->layout.thread.state_mask;
}

// An idle finalizer or pool thread tells the collector to pass it over.
bool mono_thread_is_scanned(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    return mono_thread_state(mono, info) != layout->detached &&
           !(mono->collector->skips_thread && mono->collector->skips_thread(mono, info)) &&
           (mono->collector->scans_every_thread ||
            !(peek(mono, info, layout->flags) & layout->no_gc_flag));
}

bool mono_suspends_cooperatively(struct mono *mono)
{
    const struct thread_layout *layout = &mono->layout.thread;
    return !mono->collector->scans_every_thread &&
           (int64_t)peek_variable(mono, layout->suspend_policy) == layout->cooperative_policy;
}
