// Reading values at the least cost to a process. The reading is first done in the pause, only to
// load the bytes that it needs, and can then be repeated at leisure.
#ifndef INSPECTOR_ANALYSIS_CAPTURE_DRY_RUN_H
#define INSPECTOR_ANALYSIS_CAPTURE_DRY_RUN_H

#include "inspector/analysis/capture/capture.h"
#include "inspector/analysis/values/value.h"

struct dry_run {
    void (*read)(struct values *values, void *context);
    void *context;
    bool was_too_slow, has_missed_roots;
};

// As a plan's `prepare`, with the dry run as its context.
bool dry_run_prepare(struct heap_bytes *heap_bytes, void *context, struct error *error);
// Whether another pause is needed, and if so changes the plan for it: to read the roots, or to
// copy the heap if the dry run took about as long as that would.
bool dry_run_replan(const struct dry_run *run, struct plan *plan);

#endif
