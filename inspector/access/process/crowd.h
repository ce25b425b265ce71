// When to turn off the breakpoints of a process's idle threads.
//
// A collector that stops threads by signal wakes each of them twice in every pause, and a thread
// with breakpoints is several times dearer to wake. So those that never hit are turned off once no
// new thread has hit for some rounds, and the wait grows each time that this proves wrong.
#ifndef INSPECTOR_ACCESS_PROCESS_CROWD_H
#define INSPECTOR_ACCESS_PROCESS_CROWD_H

#include <stdbool.h>
#include <stddef.h>

enum {
    SMALLEST_CROWD = 64,
    CROWD_PATIENCE_GROWTH = 4,
};

// Zero-initialise, but for `patience`.
struct crowd {
    double patience; // how many whole rounds must pass without a surprise
    double quiet_rounds;
    bool is_off;
};

// A thread that had never hit has done so, or would have.
static inline void crowd_surprise(struct crowd *crowd)
{
    if (crowd->is_off)
        crowd->patience *= CROWD_PATIENCE_GROWTH;
    crowd->quiet_rounds = -1;
    crowd->is_off = false;
}

// `is_woken` says that waking the idle threads took a notable share of the round.
static inline void crowd_end_round(struct crowd *crowd, size_t idle_threads, bool is_woken)
{
    crowd->is_off =
        ++crowd->quiet_rounds >= crowd->patience && idle_threads >= SMALLEST_CROWD && is_woken;
}

#endif
