// How much of a processor each thread uses, and how many exceptions the program throws. A stop
// shows neither, so a process is watched for a moment before it. That costs the process nothing.
#ifndef INSPECTOR_ANALYSIS_CAPTURE_ACTIVITY_H
#define INSPECTOR_ANALYSIS_CAPTURE_ACTIVITY_H

#include "inspector/model/decoder.h"

struct watched_thread {
    int32_t tid;
    bool is_followed; // it was active at the start, so each look asks about it
    uint64_t first_ns;
    struct processor_use use;
};

typedef VECTOR(struct watched_thread) watched_thread_list;

// Fills in `activity`, and returns the threads for activity_apply. An idle process takes 20 ms,
// and one that is stopped is not watched.
watched_thread_list activity_watch(struct decoder *decoder, struct activity *activity);
// After the stop: gives each of the heap's threads its processor time, and what the watch saw.
void activity_apply(struct heap *heap, const watched_thread_list *watched);

#endif
