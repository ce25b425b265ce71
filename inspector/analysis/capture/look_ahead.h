// All that is done before the pause, on the running target, so that the pause is shorter.
#ifndef INSPECTOR_ANALYSIS_CAPTURE_LOOK_AHEAD_H
#define INSPECTOR_ANALYSIS_CAPTURE_LOOK_AHEAD_H

#include "inspector/analysis/capture/inspection.h"

// Zero-initialise.
struct look_ahead {
    struct copy_buffer *copy; // if the plan needs one
    address_list pages;       // that the decoder is likely to read, if they are many
    foreseen_list large_objects;
    uint64_t type_era, large_object_era; // the decoder's, at the time
};

// `heap` is the new one that the pause will fill; it inherits the types that were learnt.
bool look_ahead(struct look_ahead *ahead, const struct plan *plan, struct heap *heap,
                struct error *error);
void look_ahead_free(struct look_ahead *ahead);

// In the pause, before any type is met: drops the types that may no longer hold.
void look_ahead_check_types(const struct look_ahead *ahead, struct heap *heap);
// The bytes of the paused heap, which take over the copy and what still holds of large objects.
struct heap_bytes *look_ahead_hand_over(struct look_ahead *ahead, struct heap *heap);

enum large_loading large_loading_for(enum extent extent);

#endif
