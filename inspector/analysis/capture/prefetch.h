// All that is done before the pause, on the running target, so that the pause is shorter.
#ifndef INSPECTOR_ANALYSIS_CAPTURE_PREFETCH_H
#define INSPECTOR_ANALYSIS_CAPTURE_PREFETCH_H

#include "inspector/analysis/capture/capture.h"

// Zero-initialise.
struct prefetch {
    struct copy_buffer *copy; // if the plan needs one
    address_list pages;       // that the decoder is likely to read, if they are many
    prefetched_list large_objects;
    uint64_t type_version, large_object_version; // the decoder's, at the time
};

// `heap` is the new one that the pause will fill; it inherits the types that were learnt.
bool prefetch_read(struct prefetch *prefetch, const struct plan *plan, struct heap *heap,
                   struct error *error);
void prefetch_free(struct prefetch *prefetch);

// In the pause, before any type is met: drops the types that may no longer hold.
void prefetch_check_types(const struct prefetch *prefetch, struct heap *heap);
// The bytes of the paused heap, which take over the copy and what still holds of large objects.
struct heap_bytes *prefetch_create_heap_bytes(struct prefetch *prefetch, struct heap *heap);

enum large_loading large_loading_for(enum extent extent);

#endif
