// Whether the queues of a running process move. Its stacks alone cannot tell, since a thread that
// has had its turn is soon back in the same place.
#ifndef INSPECTOR_ANALYSIS_THREADS_QUEUE_WATCH_H
#define INSPECTOR_ANALYSIS_THREADS_QUEUE_WATCH_H

#include "inspector/analysis/threads/movement.h"

struct watched_queue {
    thread_list threads;
    // An object, and the fields that lead from it to the first of a queue of tasks, or to
    // anything else that changes as the queue moves; or 0 and NULL.
    address_t object;
    const char *first_fields;
    int32_t child;       // a process that must stay blocked too, or 0
    bool counts_waiters; // even once it has moved

    enum thread_movement movement;
    unsigned looks;
    size_t fewest, most; // threads that waited there, in any one look
};

// Stops the target a few times, briefly, for up to `milliseconds`. The stops count towards the
// inspection's pause.
void queues_watch(struct inspection *inspection, struct watched_queue *queues, size_t count,
                  unsigned milliseconds);

#endif
