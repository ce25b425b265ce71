// The findings that are about memory.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_MEMORY_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_MEMORY_FINDINGS_H

#include "inspector/analysis/findings/diagnosis.h"

// App domains that have all loaded the same assemblies.
struct domain_pile {
    uint64_t count;
    const struct app_domain *example;
};

struct native_excess {
    uint64_t native, resident;
    struct class_tally owners; // see native_owners.h
};

struct pin_pressure {
    struct fragmentation fragmentation;
    const struct pin_cause *cause; // that pins the most objects in the nursery
};

examiner examine_leaks, examine_domains, examine_native_memory, examine_pins;

#endif
