// What would be freed with one object, or with all the objects of some classes.
#ifndef INSPECTOR_ANALYSIS_GRAPH_RETAINED_SET_H
#define INSPECTOR_ANALYSIS_GRAPH_RETAINED_SET_H

#include "inspector/analysis/graph/retention.h"

struct retained_set {
    preorder_list tops;       // the objects asked about that lie under no other of them, ascending
    preorder_list joint;      // the tops of what they keep alive only together, ascending
    uint64_t count;           // of the objects asked about that are alive
    struct tally freed;       // those, and all that only they keep alive
    class_tally_list classes; // of those freed: as retention_by_class has them
};

// Empty if the object is unreachable.
struct retained_set retained_set_of_node(const struct retention *retention, node_t node);
// `matches` is by type.
bool retained_set_of_types(const struct retention *retention, const bool *matches,
                           struct retained_set *set, struct error *error);
void retained_set_free(struct retained_set *set);

// The set's tops, or all that it would free; those that retain the most first.
preorder_list retained_set_ranking(const struct retention *retention,
                                   const struct retained_set *set, bool with_descendants);

#endif
