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

struct activity_watch {
    struct activity *activity;
    watched_thread_list threads; // the caller frees them
    uint64_t start_ns;           // 0 unless a look is due
};

// These two fill in `activity`. Other work may come between them, and counts towards the 20 ms
// that an idle process takes. One that is stopped is not watched.
struct activity_watch activity_begin(struct decoder *decoder, struct activity *activity);
void activity_finish(struct decoder *decoder, struct activity_watch *watch);
// After the stop: gives each of the heap's threads its processor time, and what the watch saw.
void activity_apply(struct heap *heap, const watched_thread_list *watched);

#endif
