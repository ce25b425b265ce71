// What has grown between two inspections.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_GROWTH_H
#define INSPECTOR_ANALYSIS_FINDINGS_GROWTH_H

#include "inspector/analysis/capture/inspection.h"

struct growth {
    const char *name; // belongs to one of the inspections
    struct tally before, after;
};

typedef VECTOR(struct growth) growth_list;

static inline int64_t growth_in_count(const struct growth *growth)
{
    return (int64_t)(growth->after.count - growth->before.count);
}

static inline int64_t growth_in_bytes(const struct growth *growth)
{
    return (int64_t)(growth->after.bytes - growth->before.bytes);
}

// Both leave out what did not change, and put the most growth in bytes first. The caller frees
// the list even if they fail.
bool growth_by_class(struct inspection *before, struct inspection *after, bool only_live,
                     growth_list *growth, struct error *error);
// Each live object is charged to the first root that reaches it, by kind and then by name. The
// nearest root would not do: it changes as a list grows, and a root that leaks would seem to
// shrink.
bool growth_by_root(struct inspection *before, struct inspection *after, growth_list *growth,
                    struct error *error);

#endif
