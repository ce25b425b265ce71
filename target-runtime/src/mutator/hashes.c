#include "target-runtime/src/mutator/hashes.h"

#include "target-runtime/src/address_map.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/spaces/major.h"

struct hashed {
    void *object;
    uint32_t hash;
    bool has_moved; /* in a pause only */
};

static struct hashes_state {
    TENURE_TABLE(struct hashed) objects;
    size_t old_count; /* the first so many are old, so minor collections skip them */
    struct address_map hashes;
    uint64_t issued;
} state;

void tenure_hashes_shutdown(void)
{
    tenure_addresses_free(&state.hashes);
    state = (struct hashes_state){0};
}

static uint32_t hash_of(uint64_t seed)
{
    uint32_t hash = scramble(seed);
    return hash ? hash : 1;
}

/* Such an object has had one address all its life, which can then be its hash. */
static bool never_moves(const void *object)
{
    return !in_heap(object) ||
           (!in_nursery(object) && (is_large(object) || block_of(object)->pinned));
}

static uint32_t issue_hash(const void *object)
{
    uint32_t hash = hash_of(++state.issued);
    if (!TABLE_HAS_ROOM(state.objects) || !tenure_addresses_add(&state.hashes, object, hash))
        return 0;
    TABLE_PUSH(state.objects, (struct hashed){.object = (void *)object, .hash = hash});
    return hash;
}

uint32_t tenure_hash(const void *object)
{
    if (never_moves(object))
        return hash_of((uintptr_t)object);
    tenure_lock();
    const struct address_entry *entry = tenure_addresses_find(&state.hashes, object, NULL);
    uint32_t hash = entry ? entry->number : issue_hash(object);
    tenure_unlock();
    return hash;
}

static void forget_old_addresses(root_updater *survivor, size_t first)
{
    for (size_t i = first; i < state.objects.count; i++) {
        struct hashed *entry = &state.objects.items[i];
        void *object = survivor(entry->object);
        entry->has_moved = object != entry->object;
        if (entry->has_moved)
            tenure_addresses_remove(&state.hashes,
                                    tenure_addresses_find(&state.hashes, entry->object, NULL));
        entry->object = object;
    }
}

void tenure_hashes_update(root_updater *survivor, bool young_only)
{
    size_t first = young_only ? state.old_count : 0;
    forget_old_addresses(survivor, first);
    struct hashed *entries = state.objects.items;
    size_t kept = first;
    state.old_count = first;
    for (size_t i = first; i < state.objects.count; i++) {
        struct hashed entry = entries[i];
        if (!entry.object)
            continue;
        if (entry.has_moved)
            tenure_addresses_add(&state.hashes, entry.object, entry.hash);
        if (in_nursery(entry.object)) {
            entries[kept++] = entry;
        } else {
            entries[kept++] = entries[state.old_count];
            entries[state.old_count++] = entry;
        }
    }
    state.objects.count = kept;
    if (!young_only)
        tenure_addresses_shrink(&state.hashes);
}
