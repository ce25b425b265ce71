// Roots of one kind, summed by name.
#ifndef INSPECTOR_ANALYSIS_ROOTS_ROOT_GROUPS_H
#define INSPECTOR_ANALYSIS_ROOTS_ROOT_GROUPS_H

#include "inspector/analysis/roots/resolved_roots.h"

struct root_group {
    const struct resolved_root *largest; // the one whose object is largest
    struct tally tally;                  // of the slots, and of the objects in them
};

typedef VECTOR(struct root_group) root_group_list;

// Most bytes first.
root_group_list root_groups_of_kind(const resolved_root_list *roots, enum root_kind kind);

#endif
