// The thread pool: its workers, and the work that waits for one.
#ifndef INSPECTOR_ANALYSIS_DOTNET_TASKS_POOL_H
#define INSPECTOR_ANALYSIS_DOTNET_TASKS_POOL_H

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/stacks/stacks.h"

struct pool {
    struct pool_state state;
    thread_list workers; // those that are running a work item
    address_list queued; // the work items of all app domains
};

struct pool pool_read(const struct graph *graph, struct values *values);
void pool_free(struct pool *pool);

#endif
