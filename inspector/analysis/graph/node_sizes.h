// The sizes of one region's nodes. Only an array or a string needs a look at the heap, so a pass
// over all the sizes leaves most of the heap's bytes alone.
#ifndef INSPECTOR_ANALYSIS_GRAPH_NODE_SIZES_H
#define INSPECTOR_ANALYSIS_GRAPH_NODE_SIZES_H

#include "inspector/analysis/graph/graph.h"

struct node_sizes {
    node_t first, end; // the region's nodes
    const uint32_t *types;
    struct heap_type *const *type_table;
    struct cursor cursor;
    node_t next; // the node that the cursor gives next
};

// For the region that `walk` has just entered.
static ALWAYS_INLINE struct node_sizes node_sizes_of(const struct graph *graph, struct walk *walk)
{
    const struct region_nodes *region =
        &graph->numbering.regions[heap_region_of(walk->heap, walk->space, walk->index)];
    return (struct node_sizes){.first = region->first,
                               .end = region[1].first,
                               .types = graph->types,
                               .type_table = graph->heap->types.items,
                               .cursor = walk_cursor(walk),
                               .next = region->first};
}

// Nodes must be asked for in ascending order, and once each at most.
static ALWAYS_INLINE uint64_t node_size(struct node_sizes *sizes, node_t node)
{
    const struct type_layout *layout = &sizes->type_table[sizes->types[node]]->layout;
    if (layout->shape == SHAPE_PLAIN)
        return align_up(layout->base_size, OBJECT_ALIGNMENT);
    struct object object = {0};
    for (; sizes->next <= node; sizes->next++)
        if (!cursor_next(&sizes->cursor, &object))
            return 0;
    return object.size;
}

#endif
