// Where a program keeps its GCHandles. The runtime knows only the objects that they lead to.
#ifndef INSPECTOR_ANALYSIS_DOTNET_GC_HANDLES_H
#define INSPECTOR_ANALYSIS_DOTNET_GC_HANDLES_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/graph/shortest_paths.h"

struct handle_keeper {
    uint64_t count;            // of the handles in this field; 0 if no live object has any
    node_t example;            // an object that has one
    const struct field *field; // of its class; NULL for the elements of an array
};

// For a plan. If much is pinned, copies the large arrays of handles, which a graph does without.
bool gc_handles_prepare(struct heap_bytes *heap_bytes, void *context, struct error *error);

// The field of live objects that has the most of the handles whose ids are the keys of `ids`.
struct handle_keeper gc_handles_find_keeper(const struct graph *graph,
                                            const struct shortest_paths *paths,
                                            const struct map *ids);

#endif
