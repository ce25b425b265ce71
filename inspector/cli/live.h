// What the commands that follow a running process over time have in common.
#ifndef INSPECTOR_CLI_LIVE_H
#define INSPECTOR_CLI_LIVE_H

#include "inspector/cli/call.h"

#include <signal.h>

enum {
    MAX_SECONDS = 10000000,
    DEFAULT_SAMPLING_SECONDS = 10,
    NANOSECONDS_PER_SECOND = 1000000000,
};

// An interrupt is how such a command ordinarily ends, and its answer is still owed then. Between
// these two, SIGINT and SIGTERM only cancel.
struct interrupt_handlers {
    struct sigaction before[2];
};

struct interrupt_handlers live_catch_interrupts(void);
void live_release_interrupts(const struct interrupt_handlers *handlers);

// Starts one event's line, if the answer is JSON.
void live_begin_event(struct call *call);
// Sends the event on its way, and cancels if nobody reads it.
void live_end_event(struct call *call);

// Both take nanoseconds since 1970.
struct label label_timestamp(uint64_t nanoseconds);   // "2026-01-31T14:03:09.250Z"
struct label label_time_of_day(uint64_t nanoseconds); // "15:03:09.250", in the local zone

#endif
