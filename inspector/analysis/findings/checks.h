// Holding a heap to budgets, and finding who is to blame for one that is not met.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_CHECKS_H
#define INSPECTOR_ANALYSIS_FINDINGS_CHECKS_H

#include "inspector/analysis/blame/path_groups.h"
#include "inspector/analysis/capture/capture.h"
#include "inspector/analysis/findings/budget.h"
#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/analysis/leaks/descriptors.h"
#include "inspector/analysis/leaks/native_causes.h"
#include "inspector/analysis/roots/pins.h"

// Zero-initialise, and fill in the first three members.
struct check {
    struct budget budget;
    struct class_pattern classes; // that the budget's pattern stands for
    bool has_matched;             // one of them is loaded

    int64_t value, before; // with a baseline, the value is the growth
    bool is_met;
    bool is_undecided; // findings that were not looked for could change the verdict
    bool mixes_files;  // `native` includes mapped files, since an old snapshot does

    // Of a budget that is not met, whichever fits its measure.
    struct path_groups holders; // by their owners' paths
    uint64_t stack_only;        // of `live`: the objects that nothing but stacks and registers hold
    struct pins pins;
    struct descriptor_survey descriptors;
    struct native_cause native;
    const struct heap_thread *commonest; // one of the most threads that have the same stack
    uint64_t alike;

    // Of `findings`. The first such check owns it, and the others share it.
    const struct diagnosis *diagnosis;
    struct diagnosis *own_diagnosis;
};

// Widens `plan` to what the budget needs. If `is_strict`, `has_matched` must be exact, at any cost.
void check_plan(const struct budget *budget, bool is_strict, struct plan *plan);
// `baseline` may be NULL.
bool checks_evaluate(struct check *checks, size_t count, struct inspection *inspection,
                     struct inspection *baseline, struct error *error);
void check_free(struct check *check);

static inline bool measure_has_holders(enum measure measure)
{
    return measure < MEASURE_PINNED;
}

#endif
