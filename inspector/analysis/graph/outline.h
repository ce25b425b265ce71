// The top of the dominator tree, cut down to what a person can read.
#ifndef INSPECTOR_ANALYSIS_GRAPH_OUTLINE_H
#define INSPECTOR_ANALYSIS_GRAPH_OUTLINE_H

#include "inspector/analysis/graph/retention.h"

// One object, or all the children of the row above that have no row of their own.
struct outline_row {
    preorder_t position; // 0 for the rest of the children
    uint32_t depth;
    uint64_t retained, count; // the count is of the objects retained; for a rest, of the children
    const char *class_name;   // for a rest, the class that retains the most
    bool is_of_one_class;
};

typedef VECTOR(struct outline_row) outline;

struct outline_limits {
    uint64_t depth, tops, children;
    uint64_t least_opened; // a branch that retains fewer bytes is not opened
};

// Starts from `tops`, which retain the most first, or from the roots if that is NULL.
outline outline_make(const struct retention *retention, const preorder_list *tops,
                     struct outline_limits limits);

#endif
