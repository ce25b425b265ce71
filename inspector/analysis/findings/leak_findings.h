// The findings that objects accumulate: by size after one look, and by growth after two.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_LEAK_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_LEAK_FINDINGS_H

#include "inspector/analysis/findings/diagnosis.h"

enum trend {
    TREND_UNKNOWN, // there was one look
    TREND_LEVEL,
    TREND_GROWING,
};

struct leak {
    // One of the diagnosis's, or else made from a holder that is small and grows.
    struct suspect suspect;
    enum trend trend;
    struct interval interval;
    const struct growth *growth; // of its holder; NULL if that did not change
    uint64_t slots_filled;       // in a collection whose array has stayed the same
    uint64_t engine_growth;      // of Unity's native memory, if that dwarfs the leak's; otherwise 0
};

// App domains that have all loaded the same assemblies.
struct domain_share {
    uint64_t count;
    const struct app_domain *example;
    enum trend trend;
    uint64_t before;
};

examiner examine_leaks, remember_leaks, examine_domains;

#endif
