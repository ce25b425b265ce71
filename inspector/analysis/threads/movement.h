// One stop cannot tell a thread that is stuck from one that has only just begun to wait. A running
// process can be looked at again.
#ifndef INSPECTOR_ANALYSIS_THREADS_MOVEMENT_H
#define INSPECTOR_ANALYSIS_THREADS_MOVEMENT_H

#include "inspector/analysis/capture/capture.h"
#include "inspector/analysis/stacks/stacks.h"

enum thread_movement {
    MOVEMENT_UNKNOWN, // the target cannot run, or may not be stopped again
    MOVEMENT_SEEN,
    MOVEMENT_NONE,
};

// Stops the target a few times, briefly, until one of the threads has moved on or `milliseconds`
// have passed. The stops count towards the inspection's pause.
enum thread_movement threads_watch(struct inspection *inspection, const thread_list *threads,
                                   unsigned milliseconds);

// Of all kinds, since the program began.
uint64_t collection_count(const struct heap *heap);

#endif
