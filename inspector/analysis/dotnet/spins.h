// Threads that are inside a collection whose links form a cycle, and so will never come out.
#ifndef INSPECTOR_ANALYSIS_DOTNET_SPINS_H
#define INSPECTOR_ANALYSIS_DOTNET_SPINS_H

#include "inspector/analysis/dotnet/values/cycles.h"
#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/graph/shortest_paths.h"
#include "inspector/analysis/stacks/stacks.h"

struct cyclic_collection {
    struct object object;
    const char *replacement; // a class that threads may share; NULL if the library has none
    bool is_suspicion;       // see collection_load_late
    thread_list threads;
};

typedef VECTOR(struct cyclic_collection) cyclic_collection_list;

// Few busy threads are inside a collection, so the search from the roots waits until one is.
struct lazy_paths {
    const struct shortest_paths *(*find)(void *context); // NULL if it is cancelled
    void *context;
};

// Whether it runs managed code, or would but for a signal or a collection.
bool thread_is_computing(const struct heap_thread *thread);
// Of the threads given. The caller frees the list, and the threads of each.
cyclic_collection_list cyclic_collections_find(const struct graph *graph, struct lazy_paths owners,
                                               struct values *values, const thread_list *threads);
bool address_has_cycle(struct values *values, address_t collection);

#endif
