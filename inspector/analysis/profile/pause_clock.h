// Tells pauses apart by reading the collector's own clock again and again. That takes no
// breakpoint, but the clock holds only the latest pause, so it suits those that are sure to be
// long.
#ifndef INSPECTOR_ANALYSIS_PROFILE_PAUSE_CLOCK_H
#define INSPECTOR_ANALYSIS_PROFILE_PAUSE_CLOCK_H

#include "inspector/model/decoder.h"
#include "inspector/model/probes.h"

struct pause_clock {
    struct decoder *decoder;
    long interval_ns; // at which it must be read
    struct pause_times latest;
    // The last reading that held all of one pause and none of the next one's work, or the first.
    struct pause_times settled;
    bool began_in_pause; // and has not settled since
    // Collections whose pauses were not seen: between the last that was and `settled`, and at
    // least so many since.
    uint64_t missed, missed_lately;
    uint64_t mean_suspend_ns; // between the last two settled readings
    uint64_t begun_ns;        // of the pause that is under way, by our clock; or 0
};

// False unless the collector has such a clock, and very many threads to stop.
bool pause_clock_start(struct pause_clock *clock, struct decoder *decoder);
// True if a pause has ended and all of it was seen. Its `began_ns` is by CLOCK_MONOTONIC, and it
// has no `heap_bytes`.
bool pause_clock_read(struct pause_clock *clock, struct pause *pause);

// Whether the pause that is under way is known to wait for some thread still.
static inline bool pause_clock_is_suspending(const struct pause_clock *clock)
{
    return !clock->began_in_pause && clock->latest.suspended_ns == clock->settled.suspended_ns;
}

#endif
