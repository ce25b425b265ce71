// Tells pauses apart by reading the collector's own clock again and again. That takes no
// breakpoint, but the clock holds only the latest pause, so it suits those that are sure to be
// long.
#ifndef INSPECTOR_ANALYSIS_PROFILE_PAUSE_CLOCK_H
#define INSPECTOR_ANALYSIS_PROFILE_PAUSE_CLOCK_H

#include "inspector/model/probes.h"

struct pause_clock {
    struct pause_times latest;
    // The last reading that held all of one pause and none of the next one's work, or the first.
    struct pause_times settled;
    bool began_in_pause; // and has not settled since
    // Collections whose pauses were not seen: between the last that was and `settled`, and at
    // least so many since.
    uint64_t missed, missed_lately;
    uint64_t mean_suspend_ns; // between the last two settled readings
};

struct pause_clock pause_clock_start(struct pause_times now);
// Takes the next reading. True if it shows the whole of a pause that has ended; all but `began_ns`
// and `heap_bytes` are then filled.
bool pause_clock_advance(struct pause_clock *clock, struct pause_times now, struct pause *pause);

#endif
