// The findings that are about native memory and pins.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_MEMORY_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_MEMORY_FINDINGS_H

#include "inspector/analysis/findings/diagnosis.h"

struct native_excess {
    uint64_t native, resident;
    struct class_tally owners; // see native_owners.h
};

struct pin_pressure {
    struct fragmentation fragmentation;
    const struct pin_cause *cause; // that pins the most objects in the nursery
};

examiner examine_native_memory, examine_pins;

#endif
