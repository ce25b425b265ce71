// The findings that are about a process's death.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_CRASH_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_CRASH_FINDINGS_H

#include "inspector/analysis/dotnet/exceptions/interop.h"
#include "inspector/analysis/dotnet/exceptions/traces.h"
#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/analysis/stacks/stacks.h"

struct exception_summary {
    const char *class_name;
    const char *message;        // fit for a terminal; may be NULL
    const char *method;         // the program's own that is nearest to the throw; may be NULL
    struct source_place source; // in that method
    const struct traced_frame *frames;
    size_t frame_count;
};

struct crash {
    const struct heap_thread *thread;
    struct frame_run recursion;         // the longest on its stack
    bool is_fail_fast;                  // the program ended itself with Environment.FailFast
    const char *message;                // that it gave, fit for a terminal; may be NULL
    struct exception_summary exception; // the same; it may have no class
    struct lost_callback callback;
    const struct frame *cleaned_call; // see call_being_cleaned_up
};

enum {
    CAUSES_TOLD = 4
};

struct unhandled_exception {
    const struct heap_thread *thread;
    // The exception and its inner ones. Of a longer chain, the last is the innermost.
    size_t count;
    struct exception_summary chain[CAUSES_TOLD];
    struct lost_callback callback;
    struct frame_run recursion;  // if the stack has overflowed, and is not yet unwound
    const struct suspect *hoard; // what holds the most, if memory has run out
};

// Adds the findings of both kinds.
examiner examine_crashes;

#endif
