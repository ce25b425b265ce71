// Which thread a task needs: the one that runs it, or the one whose SynchronizationContext it has
// been posted to.
#ifndef INSPECTOR_ANALYSIS_DOTNET_TASKS_TASK_THREADS_H
#define INSPECTOR_ANALYSIS_DOTNET_TASKS_TASK_THREADS_H

#include "inspector/analysis/dotnet/tasks/awaits.h"

// Interpreted methods have no frames, so there only its event shows that a wait is for a task.
void tasks_recognise_waits(const struct graph *graph, struct values *values, wait_list *waits);
// The thread that is in a task and runs another inside it; NULL if there is none.
const struct heap_thread *task_outer_runner(const struct graph *graph, node_t task);
// The task that cannot end before this one has; not an object if there is none.
struct value task_attached_parent(struct values *values, struct value task);

struct posting {
    const struct heap_thread *thread; // NULL unless only this one can resume the method
    const char *context_class;
};

// By the index of an await. The caller frees the array.
struct posting *tasks_find_postings(const struct graph *graph, struct values *values,
                                    const struct awaits *awaits);

#endif
