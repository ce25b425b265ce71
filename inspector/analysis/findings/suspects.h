// Leak suspects: the few places where a large share of the live heap piles up.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_SUSPECTS_H
#define INSPECTOR_ANALYSIS_FINDINGS_SUSPECTS_H

#include "inspector/analysis/capture/inspection.h"

enum {
    PILED_CLASSES = 3
};

struct suspect {
    // One object, or a crowd of one class that only the roots dominate.
    uint64_t count, retained;
    node_t node; // where the memory piles up; of a crowd, its largest member
    // The classes with the most bytes under it; those after the last have no name.
    struct class_tally piled[PILED_CLASSES];
};

typedef VECTOR(struct suspect) suspect_list;

// Largest first. Works out the inspection's shortest paths too, which lead to them.
bool suspects_find(struct inspection *inspection, suspect_list *suspects, struct error *error);

#endif
