#include "target-runtime/src/mutator/tables.h"

#include <sys/mman.h>

#include "target-runtime/src/mutator/threads.h"

/* A hash for each word of the nursery, which counts where an object has HASH_TAKEN. */
static struct young_hashes {
    uint32_t *table;
    size_t accessible; /* entries */
} young;

void tenure_hashes_shutdown(void)
{
    young = (struct young_hashes){0};
}

static uint32_t hash_of(uint64_t seed)
{
    uint32_t hash = hash_word(seed);
    return hash ? hash : 1;
}

static size_t young_index(uintptr_t address)
{
    return (address - tenure_heap.nursery.start) / sizeof(tenure_word);
}

/* Needs the lock. */
static bool cover_nursery(void)
{
    size_t most = young_index(tenure_inline_state.old_start);
    size_t wanted = young_index(tenure_heap.nursery.end);
    if (!young.table && (young.table = tenure_map(most * sizeof *young.table, PROT_NONE)))
        madvise(young.table, most * sizeof *young.table, MADV_DONTDUMP);
    if (!young.table || mprotect(young.table, wanted * sizeof *young.table, PROT_READ | PROT_WRITE))
        return tenure_fail("no memory for the hashes of young objects");
    PUBLISH(young.accessible, wanted);
    return true;
}

static bool is_young(const void *object)
{
    return (uintptr_t)object < tenure_inline_state.old_start;
}

static bool has_room_for_hash(const void *object)
{
    return !is_young(object) ||
           young_index((uintptr_t)object) < __atomic_load_n(&young.accessible, __ATOMIC_ACQUIRE);
}

/* Threads that race to be the first all write the same. */
static void take_hash(const void *object)
{
    size_t index = young_index((uintptr_t)object);
    if (!is_young(object)) {
        /* Outside a pause nothing else changes a header in a block, so no locked instruction. */
        set_header((void *)object, header_of(object) | HASH_TAKEN);
        return;
    }
    __atomic_store_n(&young.table[index], hash_of((tenure_heap.collection << 32) + index),
                     __ATOMIC_RELAXED);
    __atomic_fetch_or((tenure_word *)object, HASH_TAKEN, __ATOMIC_RELEASE);
}

/* Unless the thread is running, only the lock keeps a pause from writing the header too. */
static bool try_to_take_hash(const void *object)
{
    const struct tenure_mutator *mutator = tenure_current_mutator();
    if (mutator && mutator->state == TENURE_THREAD_RUNNING && has_room_for_hash(object)) {
        take_hash(object);
        return true;
    }
    tenure_lock();
    bool has_room = has_room_for_hash(object) || cover_nursery();
    if (has_room && !(__atomic_load_n((const tenure_word *)object, __ATOMIC_ACQUIRE) & HASH_TAKEN))
        take_hash(object);
    tenure_unlock();
    return has_room;
}

static uint32_t taken_hash(const char *object, uint64_t header)
{
    if (is_young(object))
        return __atomic_load_n(&young.table[young_index((uintptr_t)object)], __ATOMIC_RELAXED);
    if (header & HASH_APPENDED)
        return *(const uint32_t *)(object + size_with(object, header_address(header)));
    return hash_of((uintptr_t)object);
}

uint32_t tenure_hash(const void *object)
{
    /* Another thread may have just extended the large space for this object. */
    arch_order_loads();
    if (!in_heap(object) || is_large(object))
        return hash_of((uintptr_t)object);
    uint64_t header = __atomic_load_n((const tenure_word *)object, __ATOMIC_ACQUIRE);
    return header & HASH_TAKEN || try_to_take_hash(object) ? taken_hash(object, header) : 0;
}

uint64_t tenure_hash_move(const char *object, uint64_t header, char *copy)
{
    size_t size = size_with(object, header_address(header));
    *(uint32_t *)(copy + size) = taken_hash(object, header);
    return (header & TENURE_CLASS_MASK) | HASH_TAKEN | HASH_APPENDED;
}

void tenure_hashes_trim(void)
{
    size_t page_size = tenure_page_size();
    TABLE_EACH(gap, tenure_heap.nursery.fragments) {
        size_t start = round_up(young_index(gap->start) * sizeof *young.table, page_size);
        size_t end =
            min_size(young_index(gap->end), young.accessible) * sizeof *young.table & -page_size;
        if (start < end)
            madvise((char *)young.table + start, end - start, MADV_DONTNEED);
    }
}
