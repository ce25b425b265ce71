// What each thread waits for. Needs PART_THREADS and PART_WAITS.
#ifndef INSPECTOR_ANALYSIS_THREADS_WAITS_H
#define INSPECTOR_ANALYSIS_THREADS_WAITS_H

#include "inspector/analysis/stacks/wait.h"
#include "inspector/analysis/threads/owners.h"

enum {
    LONG_WAIT_MILLISECONDS = 5000
};

// How unlikely a wait is to end soon, in ascending order.
enum wait_duration {
    DURATION_SHORT,
    DURATION_UNTIL_INPUT, // it ends when something arrives from outside the process
    DURATION_LONG,        // it has no timeout, or a distant one
};

// As a plan's `prepare`: loads the objects that threads wait for.
bool waits_prepare(struct heap_bytes *heap_bytes, void *context, struct error *error);
// One for each of heap.threads. Holders are those that the runtime's own structures show;
// wait_analysis_find adds more.
wait_list waits_list(struct heap_bytes *heap_bytes);
// Sets `may_be_abandoned`. The last two are as for owners_gather.
void waits_check_owners(wait_list *waits, const struct heap *heap, const struct graph *graph,
                        const struct thread_ids *ids);
void waits_free(wait_list *waits);

enum wait_duration wait_own_duration(const struct heap *heap, const struct wait *wait);
// A wait for a holder is as brief as the holder's own. The caller frees the array, which is in the
// order of the waits.
enum wait_duration *waits_duration(const struct heap *heap, const wait_list *waits);

const char *wait_kind_name(unsigned kind);

#endif
