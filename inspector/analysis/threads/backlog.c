#include "inspector/analysis/threads/backlog.h"

#include "inspector/analysis/graph/survivors.h"

bool backlog_retained_bytes(const struct retention *retention, uint64_t *bytes, struct error *error)
{
    const struct graph *graph = retention->graph;
    struct graph others = *graph;
    memset(&others.digraph.roots, 0, sizeof others.digraph.roots);
    for (size_t i = 0; i < graph->digraph.roots.count; i++)
        if (graph_root_kind(graph, i) != ROOT_FINALIZER)
            vector_push(&others.digraph.roots, graph->digraph.roots.items[i]);
    bool has_backlog = others.digraph.roots.count < graph->digraph.roots.count;
    uint64_t *survivors = has_backlog ? survivors_without_types(&others, NULL, error) : NULL;
    bool succeeded = survivors || !has_backlog;
    *bytes = 0;
    for (preorder_t place = 1; survivors && place < retention->count;
         place = retention_end(retention, place))
        if (!node_is_among(survivors, retention_node(retention, place)))
            *bytes += retained_bytes(retention, place);
    free(survivors);
    vector_free(&others.digraph.roots);
    return succeeded;
}
