/* Strong, weak and pinned handles. */
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/object.h"

static void note_handle(struct tenure_handles *table, size_t index)
{
    if (index < table->old_count && in_nursery((void *)table->slots.items[index]))
        table->old_count = index;
}

void tenure_update_handles(tenure_handle_kind kind, root_updater *update, bool young_only)
{
    struct tenure_handles *table = &tenure_heap.handles[kind];
    size_t first = young_only ? table->old_count : 0;
    table->old_count = table->slots.count;
    for (size_t i = first; i < table->slots.count; i++) {
        if (!handle_is_free(table->slots.items[i])) {
            update_word(&table->slots.items[i], update);
            note_handle(table, i);
        }
    }
}

/* Returns the slot's index + 1, or 0. */
static size_t fill_handle_slot(struct tenure_handles *table, void *object)
{
    size_t position = table->first_free;
    if (position) {
        table->first_free = table->slots.items[position - 1] >> 1;
        table->slots.items[position - 1] = (uintptr_t)object;
        note_handle(table, position - 1);
        return position;
    }
    /* tenure_handle_get() may be reading the old slots. */
    if (table->slots.count == table->slots.capacity &&
        !tenure_table_grow(&table->slots.items, &table->slots.capacity, sizeof(uintptr_t), 1, true))
        return 0;
    TABLE_PUSH(table->slots, (uintptr_t)object);
    return table->slots.count;
}

tenure_handle tenure_handle_new(void *object, tenure_handle_kind kind)
{
    if (!tenure_check_initialized())
        return 0;
    if ((unsigned)kind >= TENURE_HANDLE_KINDS)
        return tenure_fail("%d is not a kind of handle", kind);
    tenure_lock();
    size_t position = fill_handle_slot(&tenure_heap.handles[kind], object);
    tenure_unlock();
    return position ? (position - 1) << 2 | (kind + 1) : 0;
}

static struct tenure_handles *table_of(tenure_handle handle)
{
    return &tenure_heap.handles[(handle & 3) - 1];
}

static uintptr_t *handle_slot(tenure_handle handle)
{
    if (handle & 3) {
        struct tenure_handles *table = table_of(handle);
        if (handle >> 2 < __atomic_load_n(&table->slots.count, __ATOMIC_ACQUIRE)) {
            uintptr_t *slot =
                __atomic_load_n(&table->slots.items, __ATOMIC_ACQUIRE) + (handle >> 2);
            if (!handle_is_free(*slot))
                return slot;
        }
    }
    tenure_fatal("%#lx is not a handle, or has been freed", handle);
}

void *tenure_handle_get(tenure_handle handle)
{
    return (void *)*handle_slot(handle);
}

void tenure_handle_set(tenure_handle handle, void *object)
{
    tenure_lock();
    *handle_slot(handle) = (uintptr_t)object;
    note_handle(table_of(handle), handle >> 2);
    tenure_unlock();
}

void tenure_handle_free(tenure_handle handle)
{
    if (!handle)
        return;
    tenure_lock();
    uintptr_t *slot = handle_slot(handle);
    struct tenure_handles *table = table_of(handle);
    *slot = table->first_free << 1 | 1;
    table->first_free = (handle >> 2) + 1;
    tenure_unlock();
}
