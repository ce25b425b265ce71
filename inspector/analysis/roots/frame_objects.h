// The objects that each frame's slots and registers point to. Needs PART_PINNING_ROOTS.
#ifndef INSPECTOR_ANALYSIS_ROOTS_FRAME_OBJECTS_H
#define INSPECTOR_ANALYSIS_ROOTS_FRAME_OBJECTS_H

#include "inspector/analysis/walk/walk.h"

typedef VECTOR(struct object) held_object_list;

struct frame_objects {
    VECTOR(held_object_list) lists;
    struct map numbers; // by frame, from 1
};

// What native code holds counts for the managed frame that called it, if there is one.
struct frame_objects frame_objects_find(struct heap_bytes *heap_bytes);
// Each object once, in the order of the slots.
held_object_list frame_objects_of(const struct frame_objects *objects, const struct frame *frame);
void frame_objects_free(struct frame_objects *objects);

#endif
