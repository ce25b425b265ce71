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

uint64_t graph_group_of_types(const struct graph *graph, const bool *is_wanted, size_t first)
{
    const struct packed_group group = graph->types.groups[first / PACKED_GROUP];
    size_t count = min_u64(graph->digraph.node_count - first, PACKED_GROUP);
    uint64_t bits = 0;
    if (!group.width)
        return is_wanted[group.base] ? UINT64_MAX >> (PACKED_GROUP - count) : 0;
    if (group.width == 1 && count == PACKED_GROUP) // nearly always, and several times as quick
#pragma GCC unroll 16
        for (size_t place = PACKED_GROUP; place-- > 0;)
            bits = 2 * bits + is_wanted[group.base + group.differences[place]];
    else
        for (size_t place = count; place-- > 0;)
            bits = 2 * bits + is_wanted[packed_in_group(group, place)];
    return bits;
}

node_t graph_next_of_types(const struct graph *graph, const bool *is_wanted, node_t node)
{
    node_t count = graph->digraph.node_count;
    const struct packed_group begun = graph->types.groups[node / PACKED_GROUP];
    for (; node < count && node % PACKED_GROUP; node++)
        if (is_wanted[packed_in_group(begun, node % PACKED_GROUP)])
            return node;
    for (uint64_t bits; node < count; node += PACKED_GROUP)
        if ((bits = graph_group_of_types(graph, is_wanted, node)))
            return node + __builtin_ctzll(bits);
    return count;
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
    for (size_t first = nodes.start; first < nodes.end; first += PACKED_GROUP)
        picking->bits[first / PACKED_GROUP] =
            graph_group_of_types(picking->graph, picking->is_wanted, first);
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

void graph_tally_types(const struct graph *graph, const uint64_t *nodes, struct tally *by_type)
{
    for (size_t word = 0; word * PACKED_GROUP < graph->digraph.node_count; word++) {
        uint64_t bits = nodes[word];
        if (!bits)
            continue;
        const struct packed_group types = graph->types.groups[word],
                                  sizes = graph->sizes.groups[word];
        if (!types.width && !sizes.width) {
            uint64_t count = count_bits(bits);
            tally_add(&by_type[types.base],
                      (struct tally){count, count * sizes.base * OBJECT_ALIGNMENT});
            continue;
        }
        for (; bits; bits &= bits - 1) {
            size_t place = __builtin_ctzll(bits);
            tally_add(&by_type[packed_in_group(types, place)],
                      (struct tally){1, packed_in_group(sizes, place) * OBJECT_ALIGNMENT});
        }
    }
}
