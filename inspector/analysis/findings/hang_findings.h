// The findings that are about threads which cannot go on.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_HANG_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_HANG_FINDINGS_H

#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/analysis/threads/waits.h"

// As struct deadlock has them.
struct deadlocked_threads {
    const struct wait *waits;
    size_t count, behind;
    bool is_certain, is_abandoned;
};

struct stuck_collection {
    const struct heap_thread *first; // of the late threads
    bool is_proven;                  // by time; otherwise only by what the threads are doing
};

struct starved_pool {
    struct pool_state state;
    uint64_t queued;
    struct wait commonest; // among the workers
    uint64_t alike;        // how many workers wait in that way and in that method
};

struct blocked_finalizer {
    struct wait wait;
    const struct frame *method; // the finalizer; NULL if it has no managed frame
    bool is_proven;             // otherwise the finalizer may be only slow
    struct tally backlog;
    const char *commonest_class;
    uint64_t retained; // by nothing but the backlog
};

// Adds the findings of all these kinds.
examiner examine_hangs;

#endif
