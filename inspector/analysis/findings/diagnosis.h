// What is wrong with a process. A wrong accusation costs the reader more than a missed one, so each
// examiner speaks only when the evidence is strong.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_DIAGNOSIS_H
#define INSPECTOR_ANALYSIS_FINDINGS_DIAGNOSIS_H

#include "inspector/analysis/capture/capture.h"
#include "inspector/analysis/leaks/suspects.h"
#include "inspector/analysis/roots/pins.h"

// Worst first. Each says which struct its subject is.
enum finding_kind {
    FINDING_CRASH,             // crash
    FINDING_EXCEPTION,         // unhandled_exception
    FINDING_DEADLOCK,          // deadlocked_threads
    FINDING_BLOCKED_CONTEXT,   // deadlocked_threads
    FINDING_POSSIBLE_DEADLOCK, // deadlocked_threads
    FINDING_STUCK_COLLECTION,  // stuck_collection
    FINDING_STARVED_POOL,      // starved_pool
    FINDING_BLOCKED_FINALIZER, // blocked_finalizer
    FINDING_LEAK,              // suspect
    FINDING_DOMAINS,           // domain_pile
    FINDING_NATIVE,            // native_excess
    FINDING_PINS,              // pin_pressure
    FINDING_WASTE,             // waste_culprit
    FINDING_KIND_COUNT,
};

struct finding {
    enum finding_kind kind;
    const void *subject;
    size_t number; // in the order of finding
};

struct diagnosis {
    struct inspection *inspection;
    VECTOR(struct finding) findings; // by kind
    struct arena arena;              // for the subjects

    // Worked out before any examiner runs, as are the inspection's graph and retention.
    suspect_list suspects;
    struct pins pins;
};

extern const struct plan DIAGNOSIS_PLAN;

// The caller frees it even if this fails.
bool diagnosis_make(struct inspection *inspection, struct diagnosis *diagnosis,
                    struct error *error);
void diagnosis_free(struct diagnosis *diagnosis);

// An examiner adds what it finds, worst first. They run in the order of the kinds.
typedef bool examiner(struct diagnosis *diagnosis, struct error *error);
// Copies `size` bytes of the subject.
void diagnosis_add(struct diagnosis *diagnosis, enum finding_kind kind, const void *subject,
                   size_t size);

#endif
