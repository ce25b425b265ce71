// Whether the thread that a monitor names has entered it, or may only have been given the lock_id
// of one that exited without leaving it.
#ifndef INSPECTOR_ANALYSIS_THREADS_OWNERS_H
#define INSPECTOR_ANALYSIS_THREADS_OWNERS_H

#include "inspector/analysis/dotnet/locks/thread_ids.h"

struct owners {
    const struct heap *heap;
    const struct thread_ids *ids;
    struct map references; // pairs of a thread and an object that one of its methods has
};

// PART_WAITS is enough for awaited monitors, and the rest need PART_PINNING_ROOTS. `graph` and
// `ids` add evidence, and may be NULL.
struct owners owners_gather(const struct heap *heap, const struct graph *graph,
                            const struct thread_ids *ids);
bool owner_is_certain(const struct owners *owners, const struct heap_thread *thread,
                      address_t object);

static inline void owners_free(struct owners *owners)
{
    map_free(&owners->references);
}

#endif
