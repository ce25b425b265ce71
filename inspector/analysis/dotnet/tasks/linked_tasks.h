// A quick way to pass over the tasks that have nothing to do with a blocked thread. A server may
// have a million of them, and reading fields by name is slow.
#ifndef INSPECTOR_ANALYSIS_DOTNET_TASKS_LINKED_TASKS_H
#define INSPECTOR_ANALYSIS_DOTNET_TASKS_LINKED_TASKS_H

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/stacks/wait.h"

// Keeps, in both lists, the objects that a blocked thread's event is connected to, in either
// direction, through nothing but tasks, state machines and continuations.
void keep_tasks_linked_to_threads(const struct graph *graph, const wait_list *waits,
                                  instance_list *machines, instance_list *tasks);

#endif
