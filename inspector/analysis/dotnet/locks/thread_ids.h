// Locks know their owner by a number. A managed id is never given out twice. But a monitor has the
// lock_id and a ReaderWriterLock the native id, which pass to a new thread after an exit.
#ifndef INSPECTOR_ANALYSIS_DOTNET_LOCKS_THREAD_IDS_H
#define INSPECTOR_ANALYSIS_DOTNET_LOCKS_THREAD_IDS_H

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/stacks/stacks.h"

struct thread_ids {
    struct map by_managed_id, by_native_id; // to a struct heap_thread
    // The tids of threads whose number no other can have had.
    struct map first_with_lock_id, first_with_native_id;
};

struct thread_ids thread_ids_read(const struct graph *graph, struct values *values);
void thread_ids_free(struct thread_ids *ids);

#endif
