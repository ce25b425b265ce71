// The findings that are about running out of something.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_LIMIT_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_LIMIT_FINDINGS_H

#include "inspector/analysis/dotnet/exceptions/shortages.h"
#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/analysis/leaks/descriptors.h"
#include "inspector/analysis/stacks/wait.h"

enum memory_limit {
    LIMIT_HEAP,
    LIMIT_GROUP,
    LIMIT_ADDRESS_SPACE,
    LIMIT_DATA,
    LIMIT_MAPPINGS,
    MEMORY_LIMIT_COUNT,
};

struct memory_shortage {
    enum shortage_kind kind;
    struct shortage failure;                 // its count is 0 if nothing has failed yet
    struct quota quotas[MEMORY_LIMIT_COUNT]; // the heap's use is of live objects and the nursery
    enum memory_limit fullest;
    bool is_near;                  // that one is nearly used up
    const struct suspect *largest; // if it has most of a heap that matters; otherwise NULL
};

struct descriptor_shortage {
    struct quota quota; // its limit is 0 in a core
    bool is_near, is_of_inotify;
    struct shortage failure;
    struct descriptor_group group, next; // a count is 0 if there is none worth naming
    int64_t growth;                      // of the group's kind and state, since an earlier look
};

// Threads in one method of the program.
struct thread_group {
    uint64_t count;
    const struct heap_thread *example;
    const struct frame *place; // NULL if they have no managed code
    enum wait_kind wait;
    bool is_pool;
    int64_t growth;
    struct quota quota; // the fuller of the two limits on threads
    bool is_near, is_groups_quota;
    struct shortage failure;
};

struct assembly_group {
    uint64_t count;
    const struct assembly *example;
    const struct app_domain *domain;
    bool is_generated; // each has a name of its own
    int64_t growth;
};

// Four fifths of it are used.
static inline bool quota_is_near(struct quota quota)
{
    return quota.limit && quota.used >= quota.limit - quota.limit / 5;
}

static inline bool quota_is_fuller(struct quota a, struct quota b)
{
    return a.limit &&
           (!b.limit || (double)a.used / (double)a.limit > (double)b.used / (double)b.limit);
}

examiner examine_memory_limits, examine_descriptors, examine_thread_groups, examine_assemblies;

#endif
