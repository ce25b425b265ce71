// Writes down a region's objects and references, once all have been counted.
#include "inspector/analysis/graph/builder.h"
#include "inspector/analysis/graph/regular_rows.h"

enum {
    BLOCKS_AHEAD = 16,
    LEAST_ROWS = 64, // that are worth trying as regular ones
};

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
    __builtin_prefetch(bytes + base + READ_AHEAD_BYTES);
    for (size_t i = 0; i < fields.count; i++) {
        uint32_t offset = base + fields.items[i];
        address_t address = reading->batch->addresses[reading->edges] = load_u64(bytes + offset);
        reading->batch->slots[reading->edges] = offset / SLOT_UNIT;
        reading->edges += address != 0;
    }
}

// Blocks without references lie between the others, so the next in memory need not be read next.
static ptrdiff_t distance_ahead(const struct builder *builder, const struct walk *walk)
{
    const uint64_t *first_edges = builder->first_edges + heap_region_of(walk->heap, SPACE_MAJOR, 0);
    const uint8_t *const *blocks = walk->heap_bytes->blocks;
    size_t end = min_u64(walk->index + BLOCKS_AHEAD, walk->heap->blocks.count);
    for (size_t next = walk->index + 1; walk->space == SPACE_MAJOR && next < end; next++)
        if (first_edges[next] < first_edges[next + 1] && blocks[next])
            return (intptr_t)blocks[next] - (intptr_t)walk->block.bytes;
    return READ_AHEAD_BYTES;
}

// Stores the edges of the rows as far as they are regular, and returns how far that is. The batch
// must have no edges. The first row is at `base` in its object, and each next one `step` further.
static size_t store_regular(struct reading reading, struct rows rows, uint32_t base, uint32_t step)
{
    const struct graph *graph = reading.builder->graph;
    struct batch *batch = reading.batch;
    size_t first = batch->first_edge;
    for (size_t i = 0; i < rows.fields.count; i++)
        if (load_u64(rows.bytes + rows.fields.items[i]))
            batch->slots[rows.width++] = (base + rows.fields.items[i]) / SLOT_UNIT;
    if (rows.width)
        rows.count = min_u64(rows.count, (batch->edges_end - first) / rows.width);
    rows.ahead = distance_ahead(reading.builder, reading.walk);
    size_t done = rows_number_regular(&graph->numbering, rows, graph->digraph.targets + first);
    batch->first_edge += rows.width * done;
    packer_repeat(&reading.builder->slots[reading.walk->worker],
                  (struct range){first, batch->first_edge}, batch->slots, rows.width,
                  step / SLOT_UNIT);
    return done;
}

static ALWAYS_INLINE void read_elements(struct reading *reading, const struct object *object)
{
    const struct type_layout *layout = &object->type->layout;
    const struct offset_list fields = layout->element_references;
    uint32_t stride = layout->element_size, at = layout->elements_offset;
    for (uint32_t left = object_length(object); left;) {
        if (left >= LEAST_ROWS && stride % SLOT_UNIT == 0) {
            store_edges(*reading);
            reading->edges = 0;
            size_t done = store_regular(
                *reading, (struct rows){object->bytes + at, left, stride, .fields = fields}, at,
                stride);
            left -= done;
            at += done * stride;
        }
        for (uint32_t until = excess(left, BATCH_SIZE); left > until; left--, at += stride)
            read_fields(reading, object->bytes, at, fields);
    }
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

// store_regular for objects, which become nodes. The batch must be empty. `type` is NULL if the
// types and sizes are stored later.
static size_t store_regular_objects(struct reading reading, struct rows rows,
                                    const struct heap_type *type, uint64_t size)
{
    struct builder *builder = reading.builder;
    struct batch *batch = reading.batch;
    unsigned worker = reading.walk->worker;
    uint32_t first_edge = batch->first_edge;
    size_t done = store_regular(reading, rows, 0, 0);
    struct range nodes = {batch->first_node, batch->first_node + done};
    packer_repeat(&builder->first_edge[worker], nodes, &first_edge, 1,
                  done ? (batch->first_edge - first_edge) / done : 0);
    if (type) {
        packer_fill(&builder->types[worker], nodes, type->index);
        packer_fill(&builder->sizes[worker], nodes, size / OBJECT_ALIGNMENT);
    }
    batch->first_node = nodes.end;
    return done;
}

// The `count` objects that follow `object` and are just like it.
static ALWAYS_INLINE void read_alike(struct reading *reading, struct object object, size_t count,
                                     bool has_types)
{
    const struct offset_list fields = object.type->layout.references;
    uint32_t stride = reading->walk->block.header.slot_size;
    if (count >= LEAST_ROWS) {
        store_batch(*reading, has_types);
        reading->nodes = reading->edges = 0;
        size_t done = store_regular_objects(
            *reading, (struct rows){object.bytes + stride, count, stride, .fields = fields},
            has_types ? object.type : NULL, object.size);
        object.bytes += done * stride;
        count -= done;
    }
    for (; count; count--) {
        object.bytes += stride;
        read_node(reading, &object, has_types);
        read_fields(reading, object.bytes, 0, fields);
    }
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
        read_fields(&reading, object.bytes, 0, object.type->layout.references);
        if (object.type->layout.has_more_slots) {
            read_elements(&reading, &object);
            continue;
        }
        node_t more = min_u64(cursor_skip_alike(&cursor, &object), left);
        read_alike(&reading, object, more, has_types);
        left -= more;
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

void builder_write_region(void *context, struct walk *walk)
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
