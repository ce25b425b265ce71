// The finding that is about pins.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_MEMORY_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_MEMORY_FINDINGS_H

#include "inspector/analysis/dotnet/gc_handles.h"
#include "inspector/analysis/findings/diagnosis.h"

struct pin_pressure {
    struct fragmentation fragmentation;
    const struct pin_cause *cause; // that pins the most objects in the nursery
    struct handle_keeper keeper;   // if that is GC handles
    struct blame blame;            // of the keeper's example
};

examiner examine_pins;

#endif
