// Leak suspects: the few places where a large share of the live heap piles up.
#ifndef INSPECTOR_ANALYSIS_SUSPECTS_H
#define INSPECTOR_ANALYSIS_SUSPECTS_H

#include "inspector/analysis/inspection.h"

struct suspect {
    // One object, or a crowd of one class that only the roots dominate.
    uint64_t count, retained;
    node_t node;              // where the memory piles up; of a crowd, its largest member
    struct class_tally piled; // the commonest class under it: objects and their own bytes
};

typedef VECTOR(struct suspect) suspect_list;

// Largest first. Works out the inspection's forest too, for the paths to them.
bool suspects_find(struct inspection *inspection, suspect_list *suspects, struct error *error);

#endif
