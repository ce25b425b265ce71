/* The counters that a host can read. */
#include <string.h>

#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/object.h"

void tenure_get_stats_sized(tenure_stats *stats, size_t size)
{
    tenure_lock();
    tenure_stats now = tenure_heap.stats;
    now.committed_bytes = committed_bytes();
    tenure_unlock();
    memset(stats, 0, size);
    memcpy(stats, &now, min_size(size, sizeof now));
}
