// Stopping a live target at a function, without writing to it.
#ifndef INSPECTOR_ACCESS_PROCESS_BREAKPOINT_H
#define INSPECTOR_ACCESS_PROCESS_BREAKPOINT_H

#include "inspector/access/target.h"

struct breakpoint;

// Runs on the tracing thread while the thread that hit the breakpoint is held, so it must not
// block. The other threads are not stopped.
typedef void breakpoint_hit(void *context);
// Runs on the tracing thread, once, if the target exits or execs.
typedef void breakpoint_gone(void *context);

// Returns once every thread, present or to come, is armed. The target must not be paused.
struct breakpoint *breakpoint_set(struct target *target, address_t function, breakpoint_hit *hit,
                                  breakpoint_gone *gone, void *context, struct error *error);
// Hits that came too late to report because the thread was blocking our signal, plus new threads
// that could not be armed.
uint64_t breakpoint_misses(const struct breakpoint *breakpoint);
// Detaches. No callback runs after this returns.
void breakpoint_remove(struct breakpoint *breakpoint);

#endif
