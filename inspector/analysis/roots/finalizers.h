// The objects that have finalizers, and the thread that runs them.
#ifndef INSPECTOR_ANALYSIS_ROOTS_FINALIZERS_H
#define INSPECTOR_ANALYSIS_ROOTS_FINALIZERS_H

#include "inspector/analysis/walk/walk.h"

// Largest first. Needs PART_FINALIZERS.
object_list finalizers_in_state(struct heap_bytes *heap_bytes, enum finalizer_state state);
// NULL if there is none. Needs PART_THREADS.
const struct heap_thread *finalizer_thread(const struct heap *heap);

#endif
