/* Strong, weak and pinned handles. */
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/object.h"

static void note_handle(struct tenure_handles *table, size_t index)
{
    if (index < table->old_count && in_nursery((void *)table->slots.items[index]))
        table->old_count = index;
}

static void update_handle(struct tenure_handles *table, size_t index, root_updater *update)
{
    update_word(&table->slots.items[index], update);
    note_handle(table, index);
}

/* Old and young handles mix at random, so the young are gathered without a branch, and fetched. */
static void update_young_handles(struct tenure_handles *table, size_t first, root_updater *update)
{
    enum {
        BATCH = 256
    };
    const uintptr_t *slots = table->slots.items;
    for (size_t index = first; index < table->slots.count;) {
        size_t young[BATCH];
        size_t count = 0;
        for (size_t end = min_size(index + BATCH, table->slots.count); index < end; index++) {
            young[count] = index;
            count += (size_t)in_nursery((void *)slots[index]) & !handle_is_free(slots[index]);
        }
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch((void *)slots[young[i]]);
        for (size_t i = 0; i < count; i++)
            update_handle(table, young[i], update);
    }
}

void tenure_update_handles(tenure_handle_kind kind, root_updater *update, bool young_only)
{
    struct tenure_handles *table = &tenure_heap.handles[kind];
    size_t first_young = table->old_count;
    table->old_count = table->slots.count;
    if (young_only) {
        update_young_handles(table, first_young, update);
        return;
    }
    for (size_t i = 0; i < table->slots.count; i++)
        if (!handle_is_free(table->slots.items[i]))
            update_handle(table, i, update);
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
