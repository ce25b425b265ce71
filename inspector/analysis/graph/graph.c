#include "inspector/analysis/graph/graph.h"

node_t graph_node(const struct graph *graph, address_t address)
{
    return numbering_node(&graph->numbering, address);
}

// The graph knows the type and size, which spares the cache miss of a block's header.
struct object graph_object(const struct graph *graph, node_t node)
{
    const struct heap *heap = graph->heap;
    const struct heap_bytes *heap_bytes = graph->heap_bytes;
    size_t region = numbering_region(&graph->numbering, node), blocks = heap->blocks.count;
    struct object object = {
        .address = numbering_address_in(&graph->numbering, region, node),
        .size = graph_size(graph, node),
        .type = graph_type(graph, node),
        .space = region > blocks ? SPACE_LARGE
                 : region        ? SPACE_MAJOR
                                 : SPACE_NURSERY,
    };
    if (!object.size)
        return object;
    if (object.space == SPACE_LARGE)
        object.bytes = heap_bytes->large[region - 1 - blocks].bytes;
    else if (object.space == SPACE_MAJOR)
        object.bytes =
            heap_bytes->blocks[region - 1] + (object.address - heap->blocks.items[region - 1]);
    else
        object.bytes = heap_bytes->nursery + (object.address - heap->nursery.range.start);
    return object;
}

node_t graph_next_of_types(const struct graph *graph, const bool *is_wanted, node_t node)
{
    for (node_t count = graph->digraph.node_count; node < count;) {
        const struct packed_group group = graph->types.groups[node / PACKED_GROUP];
        node_t end = min_u64(align_up(node + 1, PACKED_GROUP), count);
        if (group.width == 1) { // nearly always, and several times as quick
            const bool *is_wanted_here = is_wanted + group.base;
            for (; node < end; node++)
                if (is_wanted_here[group.differences[node % PACKED_GROUP]])
                    return node;
        } else if (group.width || is_wanted[group.base]) {
            for (; node < end; node++)
                if (is_wanted[packed_in_group(group, node % PACKED_GROUP)])
                    return node;
        }
        node = end;
    }
    return node;
}

struct picking {
    const struct graph *graph;
    const bool *is_wanted;
    uint64_t *bits;
};

static void pick_in_piece(void *context, unsigned worker, size_t piece)
{
    (void)worker;
    const struct picking *picking = context;
    struct range nodes = piece_range(piece, picking->graph->digraph.node_count);
    for (size_t first = nodes.start; first < nodes.end; first += PACKED_GROUP) {
        const struct packed_group group = picking->graph->types.groups[first / PACKED_GROUP];
        size_t count = min_u64(nodes.end - first, PACKED_GROUP);
        uint64_t bits = 0;
        if (!group.width)
            bits = picking->is_wanted[group.base] ? UINT64_MAX >> (PACKED_GROUP - count) : 0;
        else if (group.width == 1) // nearly always, and several times as quick
            for (size_t place = count; place-- > 0;)
                bits = 2 * bits + picking->is_wanted[group.base + group.differences[place]];
        else
            for (size_t place = count; place-- > 0;)
                bits = 2 * bits + picking->is_wanted[packed_in_group(group, place)];
        picking->bits[first / PACKED_GROUP] = bits;
    }
}

uint64_t *graph_nodes_of_types(const struct graph *graph, const bool *is_wanted)
{
    node_t count = graph->digraph.node_count;
    uint64_t *bits = memory_new(count / 64 + 1, sizeof *bits);
    parallel_finish(piece_count(count), pick_in_piece, &(struct picking){graph, is_wanted, bits});
    return bits;
}

struct visiting {
    const struct graph *graph;
    node_visitor *visit;
    void *context;
};

static void visit_region(void *context, struct walk *walk)
{
    const struct visiting *visiting = context;
    const struct region_nodes *region =
        &visiting->graph->numbering.regions[heap_region_of(walk->heap, walk->space, walk->index)];
    struct object object;
    struct cursor cursor = walk_cursor(walk);
    for (node_t node = region->first, end = region[1].first;
         node < end && cursor_next(&cursor, &object); node++)
        visiting->visit(visiting->context, walk->worker, node, &object);
}

bool graph_visit(const struct graph *graph, node_visitor *visit, void *context, struct error *error)
{
    return walk_heap(graph->heap_bytes, visit_region, &(struct visiting){graph, visit, context},
                     error);
}

struct tallying {
    const struct graph *graph;
    node_grouping *group_of;
    const void *context;
    struct tally *sums[MAX_WORKERS];
};

static void tally_piece(void *context, unsigned worker, size_t piece)
{
    const struct tallying *tallying = context;
    struct tally *sums = tallying->sums[worker];
    struct range nodes = piece_range(piece, tallying->graph->digraph.node_count);
    for (node_t node = nodes.start; node < nodes.end; node++) {
        uint32_t group = tallying->group_of(tallying->context, node);
        if (group != NO_GROUP)
            tally_add(&sums[group], (struct tally){1, graph_size(tallying->graph, node)});
    }
}

bool graph_tally(const struct graph *graph, node_grouping *group_of, const void *context,
                 size_t count, tally_list *tallies, struct error *error)
{
    // The spare entries keep two workers' sums off one cache line.
    enum {
        SPARE = 16
    };
    struct tallying tallying = {graph, group_of, context, {0}};
    for (unsigned worker = 0; worker < parallel_workers(); worker++)
        tallying.sums[worker] = memory_new(count + SPARE, sizeof(struct tally));
    progress_begin("adding up", 0);
    bool succeeded =
        parallel_for(piece_count(graph->digraph.node_count), tally_piece, &tallying, error);
    progress_end();
    for (unsigned worker = 1; worker < parallel_workers(); worker++) {
        for (size_t group = 0; group < count; group++)
            if (tallying.sums[worker][group].count)
                tally_add(&tallying.sums[0][group], tallying.sums[worker][group]);
        free(tallying.sums[worker]);
    }
    *tallies = (tally_list){tallying.sums[0], count, count};
    if (!succeeded)
        vector_free(tallies);
    return succeeded;
}
