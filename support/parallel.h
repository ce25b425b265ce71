// Running one job on every core, with progress and cancellation for the user.
#ifndef SUPPORT_PARALLEL_H
#define SUPPORT_PARALLEL_H

#include "support/error.h"

#include <stddef.h>

enum {
    MAX_WORKERS = 64
};

// The number of workers: the cores that we may use, unless a positive limit was set.
unsigned parallel_workers(void);
void parallel_set_workers(unsigned workers);

// Calls `task` once for each index below `count`, handed out in order. `worker` is below
// parallel_workers() and is never in two calls at once. False if cancelled.
typedef void parallel_task(void *context, unsigned worker, size_t index);
bool parallel_for(size_t count, parallel_task *task, void *context, struct error *error);
// The same as one step of a stage, whose progress it leaves alone.
bool parallel_step(size_t count, parallel_task *task, void *context, struct error *error);
// A step for a caller that has no way to fail, so it is done even after a cancellation.
void parallel_finish(size_t count, parallel_task *task, void *context);

// Faults zeroed pages in on every core, which costs more than most passes over them do.
void parallel_touch(void *pages, size_t size);
// pages_new, for an array that one thread is about to fill.
void *pages_new_touched(size_t count, size_t size, struct error *error);

// Long work names its stage and reports how far it is. Another thread may read both.
void progress_begin(const char *stage, size_t total);
void progress_end(void);
// Names the time between the stages of a longer task, until it is called with NULL.
void progress_set_task(const char *task);
// False, with ERROR_CANCELLED, once the user has asked to stop.
bool progress_advance(size_t amount, struct error *error);
// The current stage and its percentage, or NULL.
const char *progress_read(unsigned *percent);

// Safe in a signal handler.
void progress_set_cancelled(bool cancelled);
bool progress_is_cancelled(void);

#endif
