// Who can let the waiters of a synchronizer go on. No object records that, so it is inferred from
// the program's code: they are the threads and async methods that are in a method which would.
#ifndef INSPECTOR_ANALYSIS_DOTNET_LOCKS_RELEASERS_H
#define INSPECTOR_ANALYSIS_DOTNET_LOCKS_RELEASERS_H

#include "inspector/analysis/dotnet/locks/synchronizers.h"
#include "inspector/analysis/dotnet/tasks/awaits.h"

// Tells the semaphores that guard something from those that are signals, by how the program creates
// them. True if releasers_find will need every await.
bool synchronizers_classify(struct heap *heap, synchronizer_list *synchronizers);

// Also gives each await that waits at a synchronizer its `semaphore` and `field`.
void releasers_find(const struct graph *graph, struct values *values, const wait_list *waits,
                    struct awaits *awaits, const struct pool *pool,
                    synchronizer_list *synchronizers);

#endif
