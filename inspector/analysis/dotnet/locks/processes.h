// The program's side of the processes that it has started.
#ifndef INSPECTOR_ANALYSIS_DOTNET_LOCKS_PROCESSES_H
#define INSPECTOR_ANALYSIS_DOTNET_LOCKS_PROCESSES_H

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/stacks/wait.h"

struct child_use {
    const struct child_process *child; // NULL if the target does not show it
    const struct heap_thread *waiter;  // for its exit, or at one of its pipes; may be NULL
    // The property of Process whose pipe the child is blocked on. Without `child`, one that is
    // redirected and has never been read. Otherwise NULL.
    const char *stream;
    bool has_been_read; // that stream, ever
    bool has_reader;    // an event handler reads it, or a thread other than `waiter` may
};

typedef VECTOR(struct child_use) child_use_list;

// Those that are blocked or waited for.
child_use_list children_in_use(const struct graph *graph, struct values *values,
                               const wait_list *waits);

#endif
