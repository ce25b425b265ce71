// WaitHandle.WaitAll and WaitAny sleep on a futex that all such waits share, so only the array in
// their frames shows what they wait for.
#ifndef INSPECTOR_ANALYSIS_DOTNET_LOCKS_WAIT_HANDLES_H
#define INSPECTOR_ANALYSIS_DOTNET_LOCKS_WAIT_HANDLES_H

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/stacks/wait.h"

// Gives those waits the owners of their mutexes as holders.
void wait_handles_find_holders(const struct graph *graph, struct values *values, wait_list *waits);

#endif
