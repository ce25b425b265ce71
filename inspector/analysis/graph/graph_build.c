// Two passes over the heap: one counts objects and references, one writes them down.
#include "inspector/analysis/errors.h"
#include "inspector/analysis/graph/ephemerons.h"
#include "inspector/analysis/graph/survivors.h"

struct builder {
    struct graph *graph;
    const struct census *census;
    struct block_cache *caches; // by worker
    uint64_t *first_edges;      // by region, and one more; a count until the first pass is over
    struct packer *types, *sizes, *first_edge, *slots;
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

static bool has_plain_references(const struct heap *heap)
{
    const struct object_format *format = &heap->objects;
    return format->reference_size == sizeof(address_t) && !format->reference_shift &&
           !format->reference_base;
}

// Nearly all objects have only fields that are plain addresses, and the compiler is told so.
static ALWAYS_INLINE void visit_references(const struct heap *heap, bool are_plain,
                                           const struct object *object, reference_visitor *visit,
                                           void *context)
{
    const struct type_layout *layout = &object->type->layout;
    if (are_plain && !layout->has_more_slots)
        visit_slots(&(struct object_format){.reference_size = sizeof(address_t)}, object->bytes, 0,
                    layout->references, (struct range){0, UINT64_MAX}, visit, context);
    else
        object_visit_references(heap, object, visit, context);
}

static ALWAYS_INLINE void count_reference(void *context, uint64_t offset, address_t target)
{
    (void)offset, (void)target;
    ++*(uint64_t *)context;
}

// The census of the block that `walk` is in, if all its objects are of one type.
static const struct block_census *alike_objects(const struct builder *builder,
                                                const struct walk *walk)
{
    if (!builder->census || walk->space != SPACE_MAJOR)
        return NULL;
    const struct block_census *block = &builder->census->blocks[walk->index];
    return block->sole_type == NO_TYPE ? NULL : block;
}

static bool are_leaves(const struct heap *heap, const struct block_census *alike)
{
    return alike && !layout_has_references(&heap->types.items[alike->sole_type]->layout);
}

static void count_region(void *context, struct walk *walk)
{
    struct builder *builder = context;
    const struct block_census *alike = alike_objects(builder, walk);
    if (are_leaves(walk->heap, alike)) {
        numbering_add_region(&builder->graph->numbering, walk, alike->used);
        return;
    }
    bool are_plain = has_plain_references(walk->heap);
    uint64_t objects = 0, references = 0;
    struct object object;
    for (struct cursor cursor = walk_cursor(walk); cursor_next(&cursor, &object); objects++) {
        if (!references_at_hand(walk, &object))
            continue;
        visit_references(walk->heap, are_plain, &object, count_reference, &references);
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
    struct packer *slots;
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
    packer_put(writer->slots, writer->edge++, slot);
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
                                 .slots = &builder->slots[walk->worker],
                                 .source = graph->numbering.regions[region].first,
                                 .edge = builder->first_edges[region],
                                 .end = builder->first_edges[region + 1]};
    struct packer *types = &builder->types[walk->worker], *sizes = &builder->sizes[walk->worker],
                  *first_edge = &builder->first_edge[walk->worker];
    struct range nodes = {writer.source, graph->numbering.regions[region + 1].first};
    const struct block_census *alike = alike_objects(builder, walk);
    bool is_known = alike && alike->sole_size;
    if (is_known) {
        packer_fill(types, nodes, alike->sole_type);
        packer_fill(sizes, nodes, alike->sole_size / OBJECT_ALIGNMENT);
    }
    bool are_plain = has_plain_references(walk->heap);
    struct cursor cursor = walk_cursor(walk);
    node_t end = is_known && are_leaves(graph->heap, alike) ? nodes.start : nodes.end;
    for (struct object object; writer.source < end && cursor_next(&cursor, &object);
         writer.source++) {
        if (!is_known) {
            packer_put(types, writer.source, object.type->index);
            packer_put(sizes, writer.source, object.size / OBJECT_ALIGNMENT);
        }
        packer_put(first_edge, writer.source, writer.edge);
        if (references_at_hand(walk, &object))
            visit_references(walk->heap, are_plain, &object, write_edge, &writer);
    }
    // The passes differ only if a region could be read in just one of them.
    nodes.start = writer.source;
    packer_fill(first_edge, nodes, writer.edge);
    packer_fill(writer.slots, (struct range){writer.edge, writer.end}, SLOT_DANGLING);
    if (!is_known) {
        packer_fill(types, nodes, 0);
        packer_fill(sizes, nodes, 0);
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
    uint64_t count = 0;
    for (node_t node = 0; node < graph->digraph.node_count; node++)
        EDGE_EACH(edge, &graph->digraph, node)
            count += graph_slot(graph, edge) == SLOT_DANGLING && node_survives(live, node);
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
    bool succeeded = walk_heap(graph->heap_bytes, write_region, builder, error);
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
        VECTOR_EACH(table, &builder->shares[worker].tables)
            vector_push(tables, *table);
        vector_free(&builder->shares[worker].tables);
    }
    if (!is_counted || !numbering_finish(&graph->numbering, error) ||
        !allocate_edges(builder, tables, error) || !write_regions(builder, error))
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
    graph->digraph.sources = memory_new(1, sizeof *graph->digraph.sources);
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
    walk_destroy(graph->walk);
    free(graph);
}
