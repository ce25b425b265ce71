// Threads that wait for each other.
#ifndef INSPECTOR_ANALYSIS_THREADS_DEADLOCKS_H
#define INSPECTOR_ANALYSIS_THREADS_DEADLOCKS_H

#include "inspector/analysis/dotnet/tasks/awaits.h"

struct wait_analysis;

struct deadlock {
    // Each waits for another of them without a timeout, and in a simple cycle for the next. One
    // that is alone waits for itself, or for a lock whose holder has exited.
    thread_list threads;
    thread_list behind; // the others that wait for one of those, directly or not
    // Otherwise a token may yet be cancelled, or a monitor's owner is in doubt.
    bool is_certain;
    bool is_abandoned;
};

typedef VECTOR(struct deadlock) deadlock_list;

// Makes the `holder` of each deadlocked wait one that is in the deadlock, and drops the tokens that
// nothing can cancel.
deadlock_list deadlocks_find(struct wait_analysis *wait_analysis, const struct graph *graph);
void deadlocks_free(deadlock_list *deadlocks);

// By node: whether anything but those threads can reach it. The caller frees the array.
bool *reach_without_threads(const struct graph *graph, const bool *is_left_out);

#endif
