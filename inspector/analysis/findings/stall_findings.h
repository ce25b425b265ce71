// The findings that are about waiters which make no progress, though they are in no deadlock.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_STALL_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_STALL_FINDINGS_H

#include "inspector/analysis/dotnet/locks/processes.h"
#include "inspector/analysis/dotnet/locks/service_points.h"
#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/analysis/threads/movement.h"
#include "inspector/analysis/threads/stalls.h"

// A thread, or else an async method.
struct stall_step {
    struct wait wait;
    struct await await; // of a thread that is blocked on a task, what that needs
    // Of the synchronizer that it waits at, if somebody owes it something there.
    bool is_owed;
    enum synchronizer_kind kind;
    int64_t count, capacity;
    size_t releasers;
};

// Of FINDING_STALL, FINDING_CONTENTION, FINDING_BLOCKED_CHILD and FINDING_ASYNC_DEADLOCK.
struct stalled_queue {
    const struct stall_step *steps; // as struct stall has them; none for a child that is on its own
    size_t step_count;
    enum stall_end end;
    bool needs_pool;        // the waiters are all of its workers, and their tasks need one
    bool has_timeout;       // at one of the steps
    struct child_use child; // that the last step waits for; zero if there is none
    thread_list threads;    // that wait at the first step
    size_t calls, behind;   // async methods that do, and whoever waits for any of these
    size_t elsewhere;       // of the waiters, those in another method than the first step
    enum thread_movement movement;
    bool rests_on_watch; // one look would not have shown it
    unsigned looks;
    size_t fewest, most; // waiters in one look
};

// FINDING_NO_CONNECTION has a struct request_queue.

enum {
    STALL_MILLISECONDS = 1000 // for which a running process is watched
};

// Part of examine_hangs, whose waits it shares.
void examine_stalls(struct diagnosis *diagnosis, const struct wait_analysis *wait_analysis,
                    struct values *values);

// A copy that lasts as long as the diagnosis, with its `field`.
struct wait wait_kept(struct diagnosis *diagnosis, const struct wait *wait);

#endif
