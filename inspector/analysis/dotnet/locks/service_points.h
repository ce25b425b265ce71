// HTTP requests that wait for one of the few connections that a ServicePoint allows.
#ifndef INSPECTOR_ANALYSIS_DOTNET_LOCKS_SERVICE_POINTS_H
#define INSPECTOR_ANALYSIS_DOTNET_LOCKS_SERVICE_POINTS_H

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/stacks/wait.h"

struct request_queue {
    address_t group;            // of connections, which has the queue
    const char *first_fields;   // from there to what changes as the queue moves
    const char *host;           // in the heap's arena; the program's own text
    uint64_t queued, limit;     // 0 queued if there is no such queue
    uint64_t open_responses;    // that nobody has closed, from any host
    bool is_any_read;           // a thread is reading a response
    const struct frame *caller; // of a thread that waits for a response; may be NULL
};

// The longest.
struct request_queue request_queue_find(const struct graph *graph, struct values *values,
                                        const wait_list *waits);

#endif
