// Waits for a signal, which is how healthy threads idle. They are notes, unless the signal can be
// shown never to come.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_IDLE_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_IDLE_FINDINGS_H

#include "inspector/analysis/findings/stall_findings.h"

// Threads that wait in one method for one thing.
struct idle_group {
    struct wait wait;   // of the first
    struct await cause; // of a wait for a task, what that needs; zero otherwise
    size_t count;
};

// Of FINDING_MAIN_RETURNED, the foreground threads; of FINDING_AWAITED_SIGNALS, those that wait
// with no timeout.
struct idle_threads {
    const struct idle_group *groups;
    size_t count;
};

// Of FINDING_LOST_SIGNAL.
struct lost_signal {
    struct idle_group waiters;
    // In Monitor.Wait, the work that is ready for them. Otherwise 0: nothing else can reach what
    // they wait for.
    uint64_t queued;
    const char *queue_field; // may be NULL
};

// Part of examine_hangs, whose waits it shares.
void examine_idle_threads(struct diagnosis *diagnosis, const struct wait_analysis *wait_analysis,
                          struct values *values);

#endif
