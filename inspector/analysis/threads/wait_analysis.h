// All that is known of who waits for whom.
#ifndef INSPECTOR_ANALYSIS_THREADS_WAIT_ANALYSIS_H
#define INSPECTOR_ANALYSIS_THREADS_WAIT_ANALYSIS_H

#include "inspector/analysis/dotnet/locks/reader_writer_locks.h"
#include "inspector/analysis/dotnet/locks/synchronizers.h"
#include "inspector/analysis/dotnet/tasks/task_threads.h"
#include "inspector/analysis/dotnet/tasks/tokens.h"
#include "inspector/analysis/threads/deadlocks.h"
#include "inspector/analysis/threads/owners.h"
#include "inspector/analysis/threads/wait_graph.h"
#include "inspector/analysis/threads/waits.h"

struct wait_analysis {
    wait_list waits; // with the holders and the tokens that only objects show
    struct pool pool;
    struct awaits awaits;
    // A waiter for each of `waits`, and then one for each of `awaits`.
    wait_graph needs;
    struct token *tokens;     // by waiter
    struct posting *postings; // by await
    // By thread: if it is blocked on an async method that only its own SynchronizationContext can
    // resume, the class of that context.
    const char **contexts;
    struct thread_ids ids;
    reader_writer_list reader_writer_locks;
    synchronizer_list synchronizers;
    deadlock_list deadlocks;
};

// Reading every task is costly, so unless they are wanted `awaits` has only those that blocked
// threads depend on.
struct wait_analysis wait_analysis_find(const struct graph *graph, struct values *values,
                                        bool wants_awaits);
void wait_analysis_free(struct wait_analysis *wait_analysis);

#endif
