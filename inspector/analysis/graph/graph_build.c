// Two passes over the heap: one counts objects and references, one writes them down.
#include "inspector/analysis/errors.h"
#include "inspector/analysis/graph/builder.h"
#include "inspector/analysis/graph/ephemerons.h"
#include "inspector/analysis/graph/survivors.h"

static ALWAYS_INLINE void count_reference(void *context, uint64_t offset, address_t target)
{
    (void)offset, (void)target;
    ++*(uint64_t *)context;
}

static void count_region(void *context, struct walk *walk)
{
    struct builder *builder = context;
    const struct block_census *alike = alike_objects(builder, walk);
    uint64_t *count = &builder->first_edges[heap_region_of(walk->heap, walk->space, walk->index)];
    if (alike && alike->references != UNCOUNTED) {
        *count = alike->references;
        numbering_add_region(&builder->graph->numbering, walk, alike->used);
        return;
    }
    bool are_plain = has_plain_references(walk->heap);
    uint64_t objects = 0, references = 0;
    struct object object;
    for (struct cursor cursor = walk_cursor(walk); cursor_next(&cursor, &object); objects++) {
        const struct type_layout *layout = &object.type->layout;
        if (!references_at_hand(walk, &object))
            continue;
        if (layout->has_ephemerons)
            vector_push(&builder->shares[walk->worker].tables, object);
        if (!is_simple(are_plain, &object)) {
            object_visit_references(walk->heap, &object, count_reference, &references);
        } else if (!layout->has_more_slots) {
            size_t more = layout->has_ephemerons ? 0 : cursor_skip_alike(&cursor, &object);
            references += count_fields(object.bytes, 1 + more, cursor.block.header.slot_size,
                                       layout->references);
            objects += more;
        } else {
            references +=
                count_fields(object.bytes, 1, 0, layout->references) +
                count_fields(object.bytes + layout->elements_offset, object_length(&object),
                             layout->element_size, layout->element_references);
        }
    }
    *count = references;
    numbering_add_region(&builder->graph->numbering, walk, objects);
}

// What a dead object refers to may have been freed, so only the live ones show damage.
static bool count_dangling(struct graph *graph, struct error *error)
{
    uint64_t *live = survivors_without_types(graph, NULL, error);
    if (!live)
        return false;
    uint64_t count = 0;
    for (node_t node = 0; node < graph->digraph.node_count; node++)
        EDGE_EACH(edge, &graph->digraph, node)
            count += graph_slot(graph, edge) == SLOT_DANGLING && node_is_among(live, node);
    graph->heap_bytes->dangling = count;
    free(live);
    return true;
}

static bool allocate_edges(struct builder *builder, const object_list *tables, struct error *error)
{
    struct graph *graph = builder->graph;
    uint64_t edges = 0;
    for (size_t region = 0; region <= heap_region_count(graph->heap); region++) {
        uint64_t count = builder->first_edges[region];
        builder->first_edges[region] = edges;
        edges += count;
    }
    graph->edge_capacity = edges;
    VECTOR_EACH(table, tables)
        graph->edge_capacity += ephemerons_count(table);
    if (graph->edge_capacity > MAX_REFERENCES) {
        return error_raise(error, ERROR_GRAPH_TOO_BIG,
                           "the heap has %" PRIu64
                           " references, and the object graph holds %" PRIu32,
                           graph->edge_capacity, MAX_REFERENCES);
    }
    // Touched first, or two cores that write side by side would each clear the same huge page.
    graph->digraph.targets = pages_new_touched(graph->edge_capacity, sizeof(node_t), error);
    return graph->digraph.targets;
}

static bool write_regions(struct builder *builder, struct error *error)
{
    struct graph *graph = builder->graph;
    size_t nodes = graph->digraph.node_count = graph->numbering.count;
    size_t edges = builder->first_edges[heap_region_count(graph->heap)];
    builder->types = packers_create(&graph->types, nodes);
    builder->sizes = packers_create(&graph->sizes, nodes);
    builder->first_edge = packers_create(&graph->digraph.first_edge, nodes + 1);
    builder->slots = packers_create(&graph->slots, edges);
    progress_begin("building the object graph", 0);
    bool succeeded = walk_heap(graph->heap_bytes, builder_write_region, builder, error);
    packer_put(builder->first_edge, nodes, edges);
    succeeded &= packers_finish(builder->types, error);
    succeeded &= packers_finish(builder->sizes, error);
    succeeded &= packers_finish(builder->first_edge, error);
    return packers_finish(builder->slots, error) && succeeded;
}

static bool build(struct builder *builder, object_list *tables, struct error *error)
{
    struct graph *graph = builder->graph;
    progress_begin("counting references", 0);
    bool is_counted = walk_heap(graph->heap_bytes, count_region, builder, error);
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++) {
        vector_append(tables, &builder->shares[worker].tables);
        vector_free(&builder->shares[worker].tables);
    }
    if (!is_counted || !numbering_finish(&graph->numbering, error) ||
        !allocate_edges(builder, tables, error) || !write_regions(builder, error))
        return false;
    graph_roots_attach(graph);
    // Before the ephemerons' edges are added, since finding their tables is a search too.
    digraph_judge_scatter(&graph->digraph);
    return ephemerons_link(graph, tables, error) &&
           (!builder->has_dangling || count_dangling(graph, error));
}

struct graph *graph_build(struct heap_bytes *heap_bytes, const struct census *census,
                          struct error *error)
{
    struct graph *graph = memory_new(1, sizeof *graph);
    graph->heap_bytes = heap_bytes;
    graph->heap = heap_bytes->heap;
    graph->digraph.sources = memory_new(1, sizeof *graph->digraph.sources);
    numbering_init(&graph->numbering, heap_bytes->heap);

    struct builder builder = {
        .graph = graph,
        .census = census,
        .batches = memory_new(parallel_workers(), sizeof *builder.batches),
        .first_edges =
            memory_new(heap_region_count(heap_bytes->heap) + 1, sizeof *builder.first_edges),
    };
    object_list tables = {0};
    bool is_built = build(&builder, &tables, error);
    progress_end();
    vector_free(&tables);
    free(builder.batches);
    free(builder.first_edges);
    if (is_built)
        return graph;
    graph_destroy(graph);
    return NULL;
}

void graph_destroy(struct graph *graph)
{
    if (!graph)
        return;
    packed_free(&graph->types);
    packed_free(&graph->sizes);
    packed_free(&graph->slots);
    packed_free(&graph->digraph.first_edge);
    packed_free(graph->digraph.sources);
    free(graph->digraph.sources);
    free(graph->digraph.targets);
    vector_free(&graph->digraph.roots);
    vector_free(&graph->ephemerons);
    graph_roots_free(&graph->root_table);
    numbering_deinit(&graph->numbering);
    free(graph);
}
