// The finding that much of the heap holds nothing new.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_WASTE_FINDING_H
#define INSPECTOR_ANALYSIS_FINDINGS_WASTE_FINDING_H

#include "inspector/analysis/findings/diagnosis.h"

// Copies of equal strings in one field, or mostly empty collections in one.
struct waste_culprit {
    uint64_t wasted, count;
    const char *holder;
    const char *collection;   // its class; NULL for strings
    uint64_t items, capacity; // of the collections together
};

examiner examine_waste;

#endif
