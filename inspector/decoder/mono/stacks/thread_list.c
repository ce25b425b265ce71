#include "inspector/decoder/mono/stacks/thread_list.h"

#include "inspector/decoder/mono/containers.h"
#include "support/sort.h"

struct stack_pointer {
    address_t address;
    int32_t index;
};

// A thread is known by its pthread_t. One that was only glanced at shows just its stack pointer.
struct kernel_threads {
    struct map by_pthread;
    VECTOR(struct stack_pointer) others;
};

static void index_kernel_threads(struct target *target, struct kernel_threads *index)
{
    const target_thread_list *threads = target_threads(target);
    for (size_t i = 0; i < threads->count; i++) {
        const struct target_thread *thread = &threads->items[i];
        if (thread->fs_base)
            *map_at(&index->by_pthread, thread->fs_base) = i;
        else
            vector_push(&index->others,
                        (struct stack_pointer){thread->registers[REGISTER_RSP], (int32_t)i});
    }
    vector_sort(&index->others, compare_leading_address);
}

static int32_t find_kernel_thread(const struct kernel_threads *index,
                                  const struct mono_thread *thread)
{
    const uint64_t *found = map_find(&index->by_pthread, thread->pthread);
    if (found)
        return (int32_t)*found;
    if (!index->others.items)
        return NO_THREAD;
    size_t below = vector_count_starting_by(&index->others, thread->stack.end);
    if (below && range_contains(thread->stack, index->others.items[below - 1].address))
        return index->others.items[below - 1].index;
    return NO_THREAD;
}

static struct mono_thread read_thread(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    // 4.8 scans up to an end of the collector's own, which later releases leave null.
    address_t end = peek(mono, info, layout->old_stack_end);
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
        thread.index = find_kernel_thread(&index, &thread);
        if (thread.index != NO_THREAD && !map_add(&claimed, thread.index))
            thread.index = NO_THREAD;
        vector_push(threads, thread);
    }
    is_whole &= infos.count <= MAX_THREADS;
    map_free(&claimed);
    map_free(&index.by_pthread);
    vector_free(&index.others);
    vector_free(&infos);
    return is_whole;
}
