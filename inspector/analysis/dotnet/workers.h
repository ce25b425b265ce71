// Telling a pool of idle workers from threads that were started and forgotten.
#ifndef INSPECTOR_ANALYSIS_DOTNET_WORKERS_H
#define INSPECTOR_ANALYSIS_DOTNET_WORKERS_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/stacks/wait.h"

// Whether these threads, whose waits are all of one kind, take their work from a few queues or
// semaphores between them.
bool threads_share_work(const struct graph *graph, const thread_list *threads, enum wait_kind kind);

#endif
