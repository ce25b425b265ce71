// Threads that wait for each other.
#ifndef INSPECTOR_ANALYSIS_THREADS_DEADLOCKS_H
#define INSPECTOR_ANALYSIS_THREADS_DEADLOCKS_H

#include "inspector/analysis/threads/awaits.h"

struct deadlock {
    // Each waits for the next without a timeout. The last waits for the first, unless it is alone
    // and its lock's holder has exited.
    thread_list threads;
    thread_list behind; // the others that wait for one of those, directly or not
};

typedef VECTOR(struct deadlock) deadlock_list;

// All that is known of who waits for whom.
struct blockage {
    // With the holders that only objects show: the writer of a ReaderWriterLockSlim, and the thread
    // that runs an awaited task.
    wait_list waits;
    struct pool pool;
    struct awaits awaits;
    const char **contexts; // as awaits_blocked_contexts
    deadlock_list deadlocks;
};

// Reading every task is costly, so unless they are wanted `awaits` has only those that blocked
// threads depend on.
struct blockage blockage_find(const struct graph *graph, struct values *values, bool wants_awaits);
void blockage_free(struct blockage *blockage);

#endif
