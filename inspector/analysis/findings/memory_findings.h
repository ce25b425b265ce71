// The finding that is about pins.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_MEMORY_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_MEMORY_FINDINGS_H

#include "inspector/analysis/findings/diagnosis.h"

struct pin_pressure {
    struct fragmentation fragmentation;
    const struct pin_cause *cause; // that pins the most objects in the nursery
};

examiner examine_pins;

#endif
