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

static bool cover_nursery(void)
{
    size_t most = young_index(tenure_inline_state.old_start);
    size_t wanted = young_index(tenure_heap.nursery.end);
    tenure_lock();
    if (!young.table && (young.table = tenure_map(most * sizeof *young.table, PROT_NONE)))
        madvise(young.table, most * sizeof *young.table, MADV_DONTDUMP);
    bool covered =
        young.table && !mprotect(young.table, wanted * sizeof *young.table, PROT_READ | PROT_WRITE);
    if (covered)
        PUBLISH(young.accessible, wanted);
    tenure_unlock();
    return covered || tenure_fail("no memory for the hashes of young objects");
}

/* Threads that race to be the first all write the same. */
static bool choose_young_hash(const void *object)
{
    size_t index = young_index((uintptr_t)object);
    if (index >= __atomic_load_n(&young.accessible, __ATOMIC_ACQUIRE) && !cover_nursery())
        return false;
    __atomic_store_n(&young.table[index], hash_of((tenure_heap.collection << 32) + index),
                     __ATOMIC_RELAXED);
    return true;
}

static uint32_t taken_hash(const char *object, uint64_t header)
{
    if (in_nursery(object))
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
    if (!(header & HASH_TAKEN)) {
        if (in_nursery(object) && !choose_young_hash(object))
            return 0;
        __atomic_fetch_or((tenure_word *)object, HASH_TAKEN, __ATOMIC_RELEASE);
    }
    return taken_hash(object, header);
}

uint64_t tenure_hash_move(const char *object, uint64_t header, char *copy)
{
    size_t size = size_with(object, header_address(header));
    *(uint32_t *)(copy + size) = taken_hash(object, header);
    return (header & TENURE_CLASS_MASK) | HASH_TAKEN | HASH_APPENDED;
}
