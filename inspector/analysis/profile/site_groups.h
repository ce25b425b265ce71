// A profile's sites, merged by class, method and line, since a real program reaches one method by
// thousands of call stacks.
#ifndef INSPECTOR_ANALYSIS_PROFILE_SITE_GROUPS_H
#define INSPECTOR_ANALYSIS_PROFILE_SITE_GROUPS_H

#include "inspector/analysis/profile/allocation_profile.h"

enum {
    CHAIN_LENGTH = 3
};

// The nearest callers of a group's method, leaving out the runtime's glue.
struct caller_chain {
    const char *callers[CHAIN_LENGTH];
    size_t count;
    uint64_t bytes;
};

struct site_group {
    const char *class_name, *method;
    struct source_place source;
    bool while_compiling;
    uint64_t objects, bytes;
    VECTOR(struct caller_chain) chains; // most bytes first
};

typedef VECTOR(struct site_group) site_group_list;

// Most bytes first.
site_group_list site_groups_of(const struct allocation_profile *profile);
void site_groups_free(site_group_list *groups);

#endif
