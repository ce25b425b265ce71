#include "target-runtime/src/mutator/tables.h"

#include "target-runtime/src/mutator/side_table.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/spaces/major.h"

static struct side_table hashes;
static uint64_t issued;

void tenure_hashes_shutdown(void)
{
    tenure_side_free(&hashes);
    issued = 0;
}

static uint32_t hash_of(uint64_t seed)
{
    uint32_t hash = hash_word(seed);
    return hash ? hash : 1;
}

/* Such an object has had one address all its life, which can then be its hash. */
static bool never_moves(const void *object)
{
    tenure_space space = tenure_space_of(object);
    return space == TENURE_SPACE_MAJOR ? block_of(object)->pinned : space != TENURE_SPACE_NURSERY;
}

static uint32_t issue_hash(const void *object)
{
    uint32_t hash = hash_of(++issued);
    return tenure_side_add(&hashes, object, hash) ? hash : 0;
}

uint32_t tenure_hash(const void *object)
{
    if (never_moves(object))
        return hash_of((uintptr_t)object);
    tenure_lock();
    const size_t *known = tenure_side_find(&hashes, object);
    uint32_t hash = known ? *known : issue_hash(object);
    tenure_unlock();
    return hash;
}

void tenure_hashes_update(root_updater *survivor, bool young_only)
{
    tenure_side_update(&hashes, survivor, young_only);
}
