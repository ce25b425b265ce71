// All that `monitor` does that pauses the target: the baseline, triggers, and saving a crash.
#ifndef INSPECTOR_CLI_MONITOR_LOOKS_H
#define INSPECTOR_CLI_MONITOR_LOOKS_H

#include "inspector/access/process/crash_trap.h"
#include "inspector/analysis/monitor/triggers.h"
#include "inspector/cli/monitor/evidence.h"
#include "inspector/cli/monitor/journal.h"

struct monitor_looks {
    struct call *call;
    trigger_list triggers;
    struct evidence evidence;
    struct pause_ration ration;
    double retry_at_ms;    // after a failure
    double evaluate_at_ms; // so that our own work on the heap is rationed too
};

// Each of these tells `entry` what it did. What fails is reported, and monitoring goes on.

// False only if a trigger is wrong, as when it names no known class.
bool monitor_save_baseline(struct monitor_looks *looks, struct entry *entry);
// Evaluates the triggers that need a pause, if one is due, and saves if any has become true.
void monitor_follow_triggers(struct monitor_looks *looks, struct entry *entry);
bool monitor_has_save_due(const struct monitor_looks *looks);
void monitor_save_on_request(struct monitor_looks *looks, struct entry *entry);
// Releases the crash as soon as it is saved.
void monitor_save_crash(struct monitor_looks *looks, struct crash_trap *trap,
                        const struct held_crash *crash, struct entry *entry);

#endif
