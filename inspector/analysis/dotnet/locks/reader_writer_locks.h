// Who holds each ReaderWriterLockSlim and ReaderWriterLock, and who waits for whom there.
#ifndef INSPECTOR_ANALYSIS_DOTNET_LOCKS_READER_WRITER_LOCKS_H
#define INSPECTOR_ANALYSIS_DOTNET_LOCKS_READER_WRITER_LOCKS_H

#include "inspector/analysis/dotnet/locks/thread_ids.h"
#include "inspector/analysis/stacks/wait.h"

struct reader_writer_lock {
    struct object object;
    const struct heap_thread *writer, *upgrader; // may be NULL
    bool has_exited_writer, has_exited_upgrader;
    thread_list readers;
    uint64_t exited_readers;
    bool is_in_doubt; // a holder may only have inherited the id of one that has exited
};

typedef VECTOR(struct reader_writer_lock) reader_writer_list;

// Those that are held or awaited. Fills in the waits for them.
reader_writer_list reader_writer_locks_find(const struct graph *graph, struct values *values,
                                            const struct thread_ids *ids, wait_list *waits);
void reader_writer_locks_free(reader_writer_list *locks);

#endif
