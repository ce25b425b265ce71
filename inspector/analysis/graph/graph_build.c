// Two passes over the heap: one counts objects and references, one writes them down.
#include "inspector/analysis/errors.h"
#include "inspector/analysis/graph/ephemerons.h"
#include "inspector/analysis/graph/survivors.h"

enum {
    BATCH_SIZE = 1024,
    READ_AHEAD = 16384, // bytes
};

// What a worker has read of a region and not yet stored. Short loops over these arrays are much
// quicker than one long one over the objects.
struct batch {
    node_t first_node;
    size_t first_edge, edges_end;
    uint32_t types[BATCH_SIZE], sizes[BATCH_SIZE], first_edges[BATCH_SIZE];
    address_t addresses[BATCH_SIZE];
    uint32_t slots[BATCH_SIZE];
};

struct builder {
    struct graph *graph;
    const struct census *census;
    struct batch *batches; // by worker
    uint64_t *first_edges; // by region, and one more; a count until the first pass is over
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

// Nearly all objects have only a few fields that are plain addresses, in themselves or in each
// element. These get loops in which null decides no branch, since it cannot be predicted.
static ALWAYS_INLINE bool is_simple(bool are_plain, const struct object *object)
{
    const struct type_layout *layout = &object->type->layout;
    return are_plain && layout->references.count <= BATCH_SIZE &&
           (!layout->has_more_slots ||
            (!layout->specials.count && !layout->element_specials.count &&
             layout->element_references.count <= BATCH_SIZE && object->size <= UINT32_MAX));
}

// Of `count` objects or elements that lie `stride` bytes apart.
static ALWAYS_INLINE uint64_t count_fields(const uint8_t *bytes, size_t count, size_t stride,
                                           struct offset_list fields)
{
    uint64_t references = 0;
    for (; fields.count && count; count--, bytes += stride) {
        __builtin_prefetch(bytes + READ_AHEAD);
        for (size_t i = 0; i < fields.count; i++)
            references += load_u64(bytes + fields.items[i]) != 0;
    }
    return references;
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
        const struct type_layout *layout = &object.type->layout;
        if (!references_at_hand(walk, &object))
            continue;
        if (layout->has_ephemerons)
            vector_push(&builder->shares[walk->worker].tables, object);
        if (!is_simple(are_plain, &object)) {
            object_visit_references(walk->heap, &object, count_reference, &references);
        } else if (!layout->has_more_slots) {
            size_t more = layout->has_ephemerons ? 0 : cursor_skip_alike(&cursor);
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
    builder->first_edges[heap_region_of(walk->heap, walk->space, walk->index)] = references;
    numbering_add_region(&builder->graph->numbering, walk, objects);
}

// What the loop over a region's objects keeps in registers.
struct reading {
    struct builder *builder;
    struct walk *walk;
    struct batch *batch;
    size_t nodes, edges; // how many the batch has
};

static void mend_dangling(const struct reading *reading)
{
    struct graph *graph = reading->builder->graph;
    struct batch *batch = reading->batch;
    node_t *targets = graph->digraph.targets + batch->first_edge;
    for (size_t i = 0, begun = 0; i < reading->edges; i++) {
        while (begun < reading->nodes && batch->first_edges[begun] <= batch->first_edge + i)
            begun++;
        if (targets[i] == NO_NODE && graph->heap->is_collecting)
            targets[i] =
                graph_node(graph, walk_follow_forwarding(reading->walk, batch->addresses[i]));
        if (targets[i] == NO_NODE) {
            targets[i] = batch->first_node + begun - 1;
            batch->slots[i] = SLOT_DANGLING;
            reading->builder->has_dangling = true;
        }
    }
}

static void store_edges(struct reading reading)
{
    struct graph *graph = reading.builder->graph;
    struct batch *batch = reading.batch;
    reading.edges = min_u64(reading.edges, batch->edges_end - batch->first_edge);
    if (!numbering_nodes(&graph->numbering, batch->addresses, reading.edges,
                         graph->digraph.targets + batch->first_edge))
        mend_dangling(&reading);
    packer_put_many(&reading.builder->slots[reading.walk->worker], batch->first_edge, batch->slots,
                    reading.edges);
    batch->first_edge += reading.edges;
}

static void store_batch(struct reading reading, bool has_types)
{
    struct builder *builder = reading.builder;
    struct batch *batch = reading.batch;
    unsigned worker = reading.walk->worker;
    size_t nodes = reading.nodes;
    store_edges(reading);
    for (size_t i = nodes; i-- && batch->first_edges[i] > batch->edges_end;)
        batch->first_edges[i] = batch->edges_end;
    packer_put_many(&builder->first_edge[worker], batch->first_node, batch->first_edges, nodes);
    if (has_types) {
        packer_put_many(&builder->types[worker], batch->first_node, batch->types, nodes);
        packer_put_many(&builder->sizes[worker], batch->first_node, batch->sizes, nodes);
    }
    batch->first_node += nodes;
}

static ALWAYS_INLINE void make_room(struct reading *reading, size_t edges)
{
    if (__builtin_expect(reading->edges + edges > BATCH_SIZE, 0)) {
        store_edges(*reading);
        reading->edges = 0;
    }
}

static ALWAYS_INLINE void read_edge(void *context, uint64_t offset, address_t address)
{
    struct reading *reading = context;
    make_room(reading, 1);
    reading->batch->addresses[reading->edges] = address;
    reading->batch->slots[reading->edges++] = min_u64(offset / SLOT_UNIT, SLOT_EPHEMERON - 1);
}

// Of a simple object, or of its element at `base`.
static ALWAYS_INLINE void read_fields(struct reading *reading, const uint8_t *bytes, uint32_t base,
                                      struct offset_list fields)
{
    make_room(reading, fields.count);
    __builtin_prefetch(bytes + base + READ_AHEAD);
    for (size_t i = 0; i < fields.count; i++) {
        uint32_t offset = base + fields.items[i];
        address_t address = reading->batch->addresses[reading->edges] = load_u64(bytes + offset);
        reading->batch->slots[reading->edges] = offset / SLOT_UNIT;
        reading->edges += address != 0;
    }
}

static ALWAYS_INLINE void read_elements(struct reading *reading, const struct object *object)
{
    const struct type_layout *layout = &object->type->layout;
    const struct offset_list fields = layout->element_references;
    uint32_t stride = layout->element_size, at = layout->elements_offset;
    for (uint32_t left = object_length(object); left; left--, at += stride)
        read_fields(reading, object->bytes, at, fields);
}

static ALWAYS_INLINE void read_node(struct reading *reading, const struct object *object,
                                    bool has_types)
{
    struct batch *batch = reading->batch;
    if (__builtin_expect(reading->nodes == BATCH_SIZE, 0)) {
        store_batch(*reading, has_types);
        reading->nodes = reading->edges = 0;
    }
    if (has_types) {
        batch->types[reading->nodes] = object->type->index;
        batch->sizes[reading->nodes] = object->size / OBJECT_ALIGNMENT;
    }
    batch->first_edges[reading->nodes++] = batch->first_edge + reading->edges;
}

// Up to the node `end`.
static ALWAYS_INLINE void read_objects(struct reading reading, node_t end, bool has_types)
{
    struct walk *walk = reading.walk;
    bool are_plain = has_plain_references(walk->heap);
    struct cursor cursor = walk_cursor(walk);
    struct object object;
    for (node_t left = end - reading.batch->first_node; left && cursor_next(&cursor, &object);) {
        left--;
        read_node(&reading, &object, has_types);
        if (!references_at_hand(walk, &object))
            continue;
        if (!is_simple(are_plain, &object)) {
            object_visit_references(walk->heap, &object, read_edge, &reading);
            continue;
        }
        const struct offset_list fields = object.type->layout.references;
        read_fields(&reading, object.bytes, 0, fields);
        if (object.type->layout.has_more_slots) {
            read_elements(&reading, &object);
            continue;
        }
        for (node_t more = min_u64(cursor_skip_alike(&cursor), left); more; more--, left--) {
            object.bytes += cursor.block.header.slot_size;
            read_node(&reading, &object, has_types);
            read_fields(&reading, object.bytes, 0, fields);
        }
    }
    store_batch(reading, has_types);
}

// The type and size of all the region's objects, if they are alike. A size may be too large for a
// batch only if there is just one.
static bool describe_all(const struct builder *builder, struct walk *walk, struct object *each)
{
    if (walk->space == SPACE_LARGE) {
        bool is_found = walk_next(walk, each);
        walk_enter(walk, SPACE_LARGE, walk->index);
        return is_found;
    }
    const struct block_census *alike = alike_objects(builder, walk);
    if (alike)
        *each = (struct object){.type = walk->heap->types.items[alike->sole_type],
                                .size = alike->sole_size};
    return alike && alike->sole_size;
}

static void write_region(void *context, struct walk *walk)
{
    struct builder *builder = context;
    size_t region = heap_region_of(walk->heap, walk->space, walk->index);
    const struct region_nodes *regions = builder->graph->numbering.regions;
    struct range nodes = {regions[region].first, regions[region + 1].first};
    struct batch *batch = &builder->batches[walk->worker];
    batch->first_node = nodes.start;
    batch->first_edge = builder->first_edges[region];
    batch->edges_end = builder->first_edges[region + 1];
    struct reading reading = {builder, walk, batch, 0, 0};
    struct object each;
    bool are_alike = describe_all(builder, walk, &each);
    if (!are_alike)
        read_objects(reading, nodes.end, true);
    else if (layout_has_references(&each.type->layout))
        read_objects(reading, nodes.end, false);
    // Otherwise some are left only if a region could be read in just one of the passes.
    struct range rest = {batch->first_node, nodes.end};
    packer_fill(&builder->first_edge[walk->worker], rest, batch->first_edge);
    packer_fill(&builder->slots[walk->worker], (struct range){batch->first_edge, batch->edges_end},
                SLOT_DANGLING);
    packer_fill(&builder->types[walk->worker], are_alike ? nodes : rest,
                are_alike ? each.type->index : 0);
    packer_fill(&builder->sizes[walk->worker], are_alike ? nodes : rest,
                are_alike ? each.size / OBJECT_ALIGNMENT : 0);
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
