// The findings that are about a process's death.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_CRASH_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_CRASH_FINDINGS_H

#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/analysis/stacks/stacks.h"

struct crash {
    const struct heap_thread *thread;
    struct frame_run recursion; // the longest on its stack
    bool is_fail_fast;          // the program ended itself with Environment.FailFast
};

enum {
    CAUSES_TOLD = 4
};

struct unhandled_exception {
    const struct heap_thread *thread;
    // The exception and its inner ones. Of a longer chain, the last is the innermost.
    size_t count;
    struct exception_summary {
        const char *class_name;
        const char *message;        // fit for a terminal; may be NULL
        const char *method;         // the program's own that is nearest to the throw; may be NULL
        struct source_place source; // in that method
    } chain[CAUSES_TOLD];
};

// Adds the findings of both kinds.
examiner examine_crashes;

#endif
