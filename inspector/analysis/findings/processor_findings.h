// What the processor is spent on: endless loops, storms of exceptions, and threads that are busy.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_PROCESSOR_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_PROCESSOR_FINDINGS_H

#include "inspector/analysis/dotnet/exceptions/throw_sites.h"
#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/analysis/stacks/stacks.h"

struct spin {
    thread_list threads;
    struct object collection;
    const char *field;       // that holds it; may be NULL
    const char *replacement; // may be NULL
};

enum {
    SITES_TOLD = 3
};

struct exception_storm {
    uint64_t per_second; // 0 if the target was not watched
    uint64_t met;        // in the heap, from all sites
    size_t site_count;
    struct throw_site sites[SITES_TOLD];
    const char *message; // of the first, fit for a terminal; may be NULL
    thread_list threads; // that are at the first
};

// In one method.
struct busy_threads {
    thread_list threads;
    const struct frame *place; // of the first; NULL if it has no frames
};

// In this order, since a thread that one has explained is left out by the next.
examiner examine_spins, examine_exception_storm, examine_busy_threads;

#endif
