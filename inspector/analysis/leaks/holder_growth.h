// What has grown in each holder, over two inspections or more.
#ifndef INSPECTOR_ANALYSIS_LEAKS_HOLDER_GROWTH_H
#define INSPECTOR_ANALYSIS_LEAKS_HOLDER_GROWTH_H

#include "inspector/analysis/leaks/growth.h"
#include "inspector/analysis/leaks/holder_table.h"

// Zero-initialise, add the earlier inspections, oldest first, and finish with the last.
struct holder_growth {
    struct holder_names names;
    VECTOR(struct holder_table) tables;
    struct holder_paths paths; // of the last inspection

    // From the first inspection to the last, without what did not change; the most growth first.
    growth_list holders;
    growth_list
        roots; // a holder that went to another root counts under that one in both inspections

    // The same by assembly; empty if there is only one, or if a baseline does not list them.
    growth_list assemblies;
    bool lacks_earlier_assemblies;

    struct tally *assembly_series;
    struct tally *series;       // of all holders, by name and inspection
    uint32_t *holder_by_branch; // of the last inspection
    VECTOR(struct class_growth) classes;
    struct map class_numbers; // by holder and class
    // One field of several objects is one holder, and these tell which of them grew.
    growth_list routes;
    struct map route_numbers; // by route and class
};

// Drops the inspection's graph afterwards, so that no two are in memory together.
bool holder_growth_add(struct holder_growth *growth, struct inspection *inspection,
                       struct error *error);
// Drops its ownership, so nothing may point into that yet.
bool holder_growth_finish(struct holder_growth *growth, struct inspection *inspection,
                          struct error *error);
void holder_growth_free(struct holder_growth *growth);

// The holder that a live object of the last inspection is charged to; NULL if it did not change.
const struct growth *holder_growth_of(const struct holder_growth *growth, node_t node);
// Of such an object: how many more of its class lie behind the same fields.
int64_t holder_growth_around(const struct holder_growth *growth, node_t node);

#endif
