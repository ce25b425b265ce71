#include "inspector/analysis/threads/backlog.h"

#include "inspector/analysis/graph/shortest_paths.h"

bool backlog_retained_bytes(const struct retention *retention, uint64_t *bytes, struct error *error)
{
    const struct graph *graph = retention->graph;
    // Roots are numbered through the placed ones and the handles before the finalizers.
    size_t first_finalizer = graph->root_table.placed.count + graph->heap->handles.count;
    struct digraph others = graph->digraph;
    memset(&others.roots, 0, sizeof others.roots);
    for (size_t i = 0; i < graph->digraph.roots.count; i++)
        if (graph->root_table.origins.items[i] < first_finalizer)
            vector_push(&others.roots, graph->digraph.roots.items[i]);
    others.named_roots = others.roots.count;
    struct shortest_paths *reached = shortest_paths_from_roots(&others, error);
    bool succeeded = reached;
    *bytes = 0;
    for (place_t place = 1; reached && place < retention->count; place = retention->ends[place])
        if (!shortest_paths_reach(reached, retention->nodes[place]))
            *bytes += retained_bytes(retention, place);
    shortest_paths_destroy(reached);
    vector_free(&others.roots);
    return succeeded;
}
