// Two passes over the heap: one counts objects and references, one writes them down.
#include "inspector/analysis/errors.h"
#include "inspector/analysis/graph/ephemerons.h"
#include "inspector/analysis/graph/survivors.h"

struct builder {
    struct graph *graph;
    const struct census *census;
    struct block_cache *caches; // by worker
    uint64_t *first_edges;      // by region, and one more; a count until the first pass is over
    _Atomic bool has_dangling;
    struct {
        _Alignas(128) object_list tables;
    } shares[MAX_WORKERS];
};

static ALWAYS_INLINE bool references_at_hand(struct walk *walk, struct object *object)
{
    if (object->space != SPACE_LARGE || !layout_has_references(&object->type->layout))
        return true;
    struct object loaded = *object;
    bool is_loaded = heap_bytes_load(walk->heap_bytes, &loaded);
    object->bytes = loaded.bytes;
    return is_loaded;
}

static ALWAYS_INLINE void count_reference(void *context, uint64_t offset, address_t target)
{
    (void)offset, (void)target;
    ++*(uint64_t *)context;
}

// The census of the block that `walk` is in, if that says all there is to say of its objects.
static const struct block_census *known_leaves(const struct builder *builder,
                                               const struct walk *walk)
{
    if (!builder->census || walk->space != SPACE_MAJOR)
        return NULL;
    const struct block_census *block = &builder->census->blocks[walk->index];
    return block->leaf_type == NO_TYPE ? NULL : block;
}

static void count_region(void *context, struct walk *walk)
{
    struct builder *builder = context;
    const struct block_census *leaves = known_leaves(builder, walk);
    if (leaves) {
        numbering_add_region(&builder->graph->numbering, walk, leaves->used);
        return;
    }
    uint64_t objects = 0, references = 0;
    struct object object;
    for (struct cursor cursor = walk_cursor(walk); cursor_next(&cursor, &object); objects++) {
        if (!references_at_hand(walk, &object))
            continue;
        object_visit_references(walk->heap, &object, count_reference, &references);
        if (object.type->layout.has_ephemerons)
            vector_push(&builder->shares[walk->worker].tables, object);
    }
    builder->first_edges[heap_region_of(walk->heap, walk->space, walk->index)] = references;
    numbering_add_region(&builder->graph->numbering, walk, objects);
}

struct edge_writer {
    const struct numbering *numbering;
    struct block_cache *cache;
    struct walk *walk;
    node_t *targets;
    uint32_t *slots;
    node_t source;
    size_t edge, end;
    bool has_dangling;
};

static ALWAYS_INLINE void write_edge(void *context, uint64_t offset, address_t address)
{
    struct edge_writer *writer = context;
    if (writer->edge == writer->end)
        return;
    node_t target = numbering_node_cached(writer->numbering, writer->cache, address);
    uint32_t slot = min_u64(offset / SLOT_UNIT, SLOT_EPHEMERON - 1);
    if (__builtin_expect(target == NO_NODE, 0)) {
        if (writer->walk->heap->is_collecting)
            target =
                numbering_node(writer->numbering, walk_follow_forwarding(writer->walk, address));
        writer->has_dangling |= target == NO_NODE;
        slot = target == NO_NODE ? SLOT_DANGLING : slot;
        target = target == NO_NODE ? writer->source : target;
    }
    writer->targets[writer->edge] = target;
    writer->slots[writer->edge++] = slot;
}

static void write_region(void *context, struct walk *walk)
{
    struct builder *builder = context;
    struct graph *graph = builder->graph;
    size_t region = heap_region_of(walk->heap, walk->space, walk->index);
    struct edge_writer writer = {.numbering = &graph->numbering,
                                 .cache = &builder->caches[walk->worker],
                                 .walk = walk,
                                 .targets = graph->digraph.targets,
                                 .slots = graph->slots,
                                 .source = graph->numbering.regions[region].first,
                                 .edge = builder->first_edges[region],
                                 .end = builder->first_edges[region + 1]};
    uint32_t *types = graph->types;
    edge_t *first_edge = graph->digraph.first_edge;
    // The bounds matter only for a region that could not be read in the first pass.
    node_t end = graph->numbering.regions[region + 1].first;
    const struct block_census *leaves = known_leaves(builder, walk);
    for (uint32_t type = leaves ? leaves->leaf_type : 0; leaves && writer.source < end;
         writer.source++) {
        types[writer.source] = type;
        first_edge[writer.source] = writer.edge;
    }
    struct cursor cursor = walk_cursor(walk);
    for (struct object object; writer.source < end && cursor_next(&cursor, &object);
         writer.source++) {
        types[writer.source] = object.type->index;
        first_edge[writer.source] = writer.edge;
        if (references_at_hand(walk, &object))
            object_visit_references(walk->heap, &object, write_edge, &writer);
    }
    if (writer.has_dangling)
        builder->has_dangling = true;
}

// What a dead object refers to may have been freed, so only the live ones show damage.
static bool count_dangling(struct graph *graph, struct error *error)
{
    uint64_t *live = survivors_without_types(graph, NULL, error);
    if (!live)
        return false;
    const edge_t *first_edge = graph->digraph.first_edge;
    uint64_t count = 0;
    for (node_t node = 0; node < graph->digraph.node_count; node++)
        for (edge_t edge = first_edge[node]; edge < first_edge[node + 1]; edge++)
            count += graph->slots[edge] == SLOT_DANGLING && node_survives(live, node);
    graph->heap_bytes->dangling = count;
    free(live);
    return true;
}

static bool allocate_arrays(struct builder *builder, const object_list *tables, struct error *error)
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
    size_t nodes = graph->digraph.node_count = graph->numbering.count;
    // Touched first, or two cores that write side by side would each clear the same huge page.
    graph->types = pages_new_touched(nodes, sizeof *graph->types, error);
    graph->digraph.first_edge = pages_new_touched(nodes + 1, sizeof(edge_t), error);
    graph->digraph.targets = pages_new_touched(graph->edge_capacity, sizeof(node_t), error);
    graph->slots = pages_new_touched(graph->edge_capacity, sizeof *graph->slots, error);
    if (!graph->types || !graph->digraph.first_edge || !graph->digraph.targets || !graph->slots)
        return false;
    graph->digraph.first_edge[nodes] = edges;
    return true;
}

static bool build(struct builder *builder, object_list *tables, struct error *error)
{
    struct graph *graph = builder->graph;
    progress_begin("counting references", 0);
    bool is_counted = walk_heap(graph->heap_bytes, count_region, builder, error);
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++) {
        VECTOR_EACH(table, &builder->shares[worker].tables)
            vector_push(tables, *table);
        vector_free(&builder->shares[worker].tables);
    }
    if (!is_counted || !numbering_finish(&graph->numbering, error) ||
        !allocate_arrays(builder, tables, error))
        return false;
    progress_begin("building the object graph", 0);
    if (!walk_heap(graph->heap_bytes, write_region, builder, error))
        return false;
    graph_roots_attach(graph);
    return ephemerons_link(graph, tables, error) &&
           (!builder->has_dangling || count_dangling(graph, error));
}

struct graph *graph_build(struct heap_bytes *heap_bytes, const struct census *census,
                          struct error *error)
{
    struct graph *graph = memory_new(1, sizeof *graph);
    graph->heap_bytes = heap_bytes;
    graph->heap = heap_bytes->heap;
    graph->walk = walk_create(heap_bytes);
    numbering_init(&graph->numbering, heap_bytes->heap);

    struct builder builder = {
        .graph = graph,
        .census = census,
        .caches = memory_new(parallel_workers(), sizeof *builder.caches),
        .first_edges =
            memory_new(heap_region_count(heap_bytes->heap) + 1, sizeof *builder.first_edges),
    };
    object_list tables = {0};
    bool is_built = build(&builder, &tables, error);
    progress_end();
    vector_free(&tables);
    free(builder.caches);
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
    pages_free(graph->types, graph->digraph.node_count, sizeof *graph->types);
    pages_free(graph->digraph.first_edge, (size_t)graph->digraph.node_count + 1, sizeof(edge_t));
    pages_free(graph->digraph.targets, graph->edge_capacity, sizeof(node_t));
    pages_free(graph->slots, graph->edge_capacity, sizeof *graph->slots);
    vector_free(&graph->digraph.roots);
    vector_free(&graph->ephemerons);
    graph_roots_free(&graph->root_table);
    numbering_deinit(&graph->numbering);
    walk_destroy(graph->walk);
    free(graph);
}
