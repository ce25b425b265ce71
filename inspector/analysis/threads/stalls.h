// Each queue of waiters, followed to whoever is at the end of it.
#ifndef INSPECTOR_ANALYSIS_THREADS_STALLS_H
#define INSPECTOR_ANALYSIS_THREADS_STALLS_H

#include "inspector/analysis/threads/wait_analysis.h"

// What the last one does, from the most hopeful to the least.
enum stall_end {
    END_AT_WORK, // it runs, or will within moments
    END_PENDING, // an async method awaits I/O or a TaskCompletionSource
    END_LONG_WAIT,
    END_INPUT,
    END_OUTPUT,  // nobody takes what it writes
    END_FOREVER, // it sleeps, or awaits a signal, with no timeout
    END_NOBODY,  // the holder has exited, or nobody is in a method that would end the wait
    END_CYCLE,
};

struct stall {
    // As in wait_analysis.needs: one of the waiters, whom it needs, and so on. In a cycle the last
    // needs one of those before it.
    waiter_list steps;
    enum stall_end end;
    const struct synchronizer *synchronizer; // that they wait at; NULL for a lock
    waiter_list waiters;
    thread_list threads; // among those
    size_t behind;       // others that wait for one of them, directly or not
};

struct stalls {
    VECTOR(struct stall) items;                  // longest queue first
    const struct synchronizer **synchronizer_of; // by waiter, if somebody owes it something there
};

// Leaves out the deadlocks that wait_analysis has, and whoever is behind them.
struct stalls stalls_find(const struct wait_analysis *wait_analysis, const struct graph *graph,
                          struct values *values);
void stalls_free(struct stalls *stalls);

#endif
