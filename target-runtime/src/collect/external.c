#include "target-runtime/src/collect/steps.h"

#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/mutator/side_table.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/object.h"

#define MIN_STEP (4 * MIB)
/* Between major collections, survivors may add this share of all that was live, in or out. */
#define GROWTH_PERCENT 50
/* At this multiple of that growth, waiting for the marker costs more than a longer pause. */
#define OVERSHOOT 2
/* No process can have more, and no sum of such sizes can overflow in practice. */
#define MAX_SIZE ((size_t)1 << 48)

static struct external_state {
    struct side_table sizes;
    size_t after_collection; /* the total that the last collection of any kind left */
    size_t after_major;
} state;

void tenure_external_shutdown(void)
{
    tenure_side_free(&state.sizes);
    state = (struct external_state){0};
}

void tenure_external_update(root_updater *survivor, bool young_only)
{
    tenure_heap.stats.external_bytes -= tenure_side_update(&state.sizes, survivor, young_only);
    state.after_collection = tenure_heap.stats.external_bytes;
    if (!young_only)
        state.after_major = state.after_collection;
}

/* External memory gets a nursery's worth between collections, like the objects themselves. */
static size_t step(void)
{
    return max_size(nursery_size(), MIN_STEP);
}

static tenure_collection choose_collection(void)
{
    size_t live = state.after_major + tenure_heap.major.extent.used_bytes +
                  tenure_heap.large.extent.used_bytes;
    size_t allowance = max_size(live / 100 * GROWTH_PERCENT, step());
    size_t growth = state.after_collection - min_size(state.after_collection, state.after_major);
    if (tenure_heap.phase != TENURE_PHASE_MARKING)
        return growth > allowance ? TENURE_START_MARKING : TENURE_MINOR;
    return tenure_marker_is_idle() || growth / OVERSHOOT > allowance ? TENURE_FINISH_MARKING
                                                                     : TENURE_MINOR;
}

static bool record_size(const void *object, size_t size)
{
    size_t *known = tenure_side_find(&state.sizes, object);
    if (!known && !tenure_side_add(&state.sizes, object, size))
        return false;
    tenure_heap.stats.external_bytes += size - (known ? *known : 0);
    if (known)
        *known = size;
    state.after_collection = min_size(state.after_collection, tenure_heap.stats.external_bytes);
    return true;
}

bool tenure_set_external_size(tenure_thread *thread, const void *object, size_t size)
{
    if (!in_heap(object) || size > MAX_SIZE)
        return tenure_fail("an external size needs an object in the heap, and at most 256 TiB");
    tenure_lock();
    bool recorded = record_size(object, size);
    bool is_due = tenure_heap.stats.external_bytes - state.after_collection > step();
    tenure_collection kind = choose_collection();
    /* So that other threads do not ask for the same collection. */
    if (is_due)
        state.after_collection = tenure_heap.stats.external_bytes;
    tenure_unlock();
    if (is_due)
        tenure_collect(thread, kind);
    return recorded;
}
