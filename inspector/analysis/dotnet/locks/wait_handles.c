#include "inspector/analysis/dotnet/locks/wait_handles.h"

struct candidate {
    const struct resolved_root *root;
    uint64_t count;
};

// The frame of WaitAll or WaitAny, if the thread is waiting there; otherwise NULL.
static const struct frame *multiple_wait(const struct wait *wait)
{
    VECTOR_EACH(frame, &wait->thread->frames)
        if (text_matches("System.Threading.WaitHandle.WaitA*", frame->name))
            return wait->kind == WAIT_HANDLE ? frame : NULL;
    return NULL;
}

static void add_owners(struct values *values, const struct map *owners, struct wait *wait,
                       struct value handles)
{
    wait->needs_any = text_matches("*.WaitAny", multiple_wait(wait)->name);
    thread_list found = {0};
    for (uint64_t i = 0; i < value_length(handles); i++) {
        struct value handle =
            value_field(values, value_element(values, handles, i), "safeWaitHandle.handle");
        const struct heap_thread *owner =
            map_get_pointer(owners, value_integer_or(values, handle, 0));
        if (owner && owner != wait->thread)
            vector_push(&found, owner);
    }
    // Anybody may set an event, so among the handles of WaitAny it is a way out.
    if (found.count && (!wait->needs_any || found.count == value_length(handles))) {
        wait->kind = WAIT_MUTEX;
        VECTOR_EACH(owner, &found)
            wait_add_holder(wait, (struct holder){*owner, LOCK_EXCLUSIVE});
    }
    vector_free(&found);
}

void wait_handles_find_holders(const struct graph *graph, struct values *values, wait_list *waits)
{
    struct map owners = {0}, counts = {0};
    VECTOR_EACH(thread, &graph->heap->threads)
        VECTOR_EACH(mutex, &thread->mutexes)
            map_put_pointer(&owners, *mutex, thread);
    // A stale slot may have the array of an earlier wait, but the present one is in several.
    struct candidate *arrays = memory_new(waits->count + 1, sizeof *arrays);
    VECTOR_EACH(root, &graph->root_table.placed) {
        if (!owners.count || !root->thread || !root->frame ||
            root->object.type->layout.shape != SHAPE_ARRAY ||
            !text_matches("*System.Threading.WaitHandle.Wait*", root->frame->name) ||
            !value_is_a(values, value_element(values, value_of_object(values, &root->object), 0),
                        "System.Threading.WaitHandle"))
            continue;
        size_t index = root->thread - graph->heap->threads.items;
        const uint64_t pair[] = {index, root->object.address};
        uint64_t count = ++*map_at(&counts, hash_bytes(pair, sizeof pair));
        if (count > arrays[index].count)
            arrays[index] = (struct candidate){root, count};
    }
    for (size_t i = 0; i < waits->count; i++)
        if (arrays[i].root && multiple_wait(&waits->items[i]))
            add_owners(values, &owners, &waits->items[i],
                       value_of_object(values, &arrays[i].root->object));
    free(arrays);
    map_free(&counts);
    map_free(&owners);
}
