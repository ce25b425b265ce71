// Each stop of the world, as it happens. The target is never stopped by us.
#ifndef INSPECTOR_ANALYSIS_PROFILE_PAUSE_WATCH_H
#define INSPECTOR_ANALYSIS_PROFILE_PAUSE_WATCH_H

#include "inspector/analysis/profile/durations.h"
#include "inspector/model/decoder.h"
#include "inspector/model/probes.h"

struct pause_watch;

struct pause_summary {
    uint64_t watched_ns;
    struct duration_summary pauses;
    uint64_t major_pauses, suspend_ns;
    uint64_t missed; // collections whose pauses were not seen
    // Of a pause that had not ended when the watch did: for how long it had lasted, or 0.
    uint64_t unfinished_ns;
    bool is_still_suspending;
    struct error loss; // why the target can no longer be watched; its cause is empty if it can
};

// The watch ends after `most` pauses or `span_ns`, whichever comes first.
struct pause_watch *pause_watch_start(struct decoder *decoder, uint64_t most, uint64_t span_ns,
                                      struct error *error);
// Waits for the next pause. False once the watch has ended, the target is gone or the user cancels.
bool pause_watch_next(struct pause_watch *watch, struct pause *pause);
// Frees the watch. The caller frees `pauses.buckets`.
struct pause_summary pause_watch_stop(struct pause_watch *watch);

#endif
