#include "inspector/analysis/graph/graph.h"

#include <malloc.h>

enum {
    BUCKET_NODES = 256
};

// Without its object, unless it is one of `placed`.
static struct resolved_root root_from(const struct graph *graph, uint32_t origin)
{
    const resolved_root_list *placed = &graph->root_table.placed;
    const struct heap *heap = graph->heap;
    if (origin < placed->count)
        return placed->items[origin];
    origin -= placed->count;
    return origin < heap->handles.count
               ? root_of_handle(&heap->handles.items[origin])
               : root_of_finalizer(&heap->finalizers.items[origin - heap->handles.count]);
}

static int compare_origins(const void *a, const void *b, void *context)
{
    const struct graph *graph = context;
    const struct heap *heap = graph->heap;
    size_t first = load_u32(a) - graph->root_table.placed.count;
    size_t second = load_u32(b) - graph->root_table.placed.count;
    // A short cut for nearly every pair of a long list.
    if (first < heap->handles.count && second < heap->handles.count) {
        const struct handle *left = &heap->handles.items[first];
        const struct handle *right = &heap->handles.items[second];
        if (left->kind == right->kind && left->id != right->id)
            return compare_u64(left->id, right->id);
    }
    struct resolved_root left = root_from(graph, load_u32(a));
    struct resolved_root right = root_from(graph, load_u32(b));
    return compare_resolved_roots(&left, &right);
}

static void add_origins(struct graph *graph)
{
    struct graph_roots *roots = &graph->root_table;
    const struct heap *heap = graph->heap;
    uint32_t origin = 0;
    for (; origin < roots->placed.count; origin++)
        vector_push(&roots->origins, origin);
    for (size_t i = 0; i < heap->handles.count; i++, origin++)
        if (handle_is_root(&heap->handles.items[i]))
            vector_push(&roots->origins, origin);
    for (size_t i = 0; i < heap->finalizers.count; i++, origin++)
        if (heap->finalizers.items[i].state == FINALIZER_READY)
            vector_push(&roots->origins, origin);
    if (roots->origins.count)
        qsort_r(roots->origins.items, roots->origins.count, sizeof origin, compare_origins, graph);
}

static node_t node_held(const struct graph *graph, struct walk *walk, struct resolved_root root)
{
    if (root.object.type)
        return graph_node(graph, root.object.address);
    // Nearly every handle names the start of an object, and that needs no look at the heap.
    node_t node = graph_node(graph, root.value);
    if (node != NO_NODE || !root_find_object(walk, &root))
        return node;
    return graph_node(graph, root.object.address);
}

// An exact root that points into the heap names an object, unless the heap is damaged.
static void note_lost_root(const struct graph *graph, address_t value)
{
    enum space space;
    size_t index;
    if (!graph->heap->gaps.count && !graph->heap->has_unloaded_objects &&
        !graph->heap_bytes->damage.count && heap_locate(graph->heap, value, &space, &index))
        heap_add_gap(graph->heap,
                     "the heap or its file is damaged: a root leads to " ADDRESS_FORMAT
                     ", where there is no object",
                     value);
}

static void check_exact_roots(const struct graph *graph, struct walk *walk)
{
    VECTOR_EACH(root, &graph->heap->roots) {
        struct object object;
        if (!root->is_conservative && graph_node(graph, root->value) == NO_NODE &&
            !walk_find(walk, root->value, &object))
            note_lost_root(graph, root->value);
    }
}

static size_t bucket_of(node_t node, bool is_low)
{
    return is_low ? node % BUCKET_NODES : node / BUCKET_NODES;
}

// A stable sort by counting, on the low or the high part of the nodes. `from` is all the numbers if
// it is NULL. Returns where each bucket starts.
static uint32_t *distribute(const struct digraph *digraph, const uint32_t *from, uint32_t *to,
                            bool is_low)
{
    size_t buckets = is_low ? BUCKET_NODES : digraph->node_count / BUCKET_NODES + 1;
    uint32_t *starts = memory_new(buckets + 1, sizeof *starts);
    VECTOR_EACH(node, &digraph->roots)
        starts[bucket_of(*node, is_low)]++;
    for (size_t bucket = 0; bucket < buckets; bucket++)
        starts[bucket + 1] += starts[bucket];
    for (size_t i = digraph->roots.count; i-- > 0;) {
        uint32_t number = from ? from[i] : i;
        to[--starts[bucket_of(digraph->roots.items[number], is_low)]] = number;
    }
    return starts;
}

static void index_by_node(struct graph_roots *roots, const struct digraph *digraph)
{
    uint32_t *by_low_part = memory_new(digraph->roots.count, sizeof *by_low_part);
    roots->by_node = memory_new(digraph->roots.count, sizeof *roots->by_node);
    free(distribute(digraph, NULL, by_low_part, true));
    roots->bucket_starts = distribute(digraph, by_low_part, roots->by_node, false);
    free(by_low_part);
}

void graph_roots_attach(struct graph *graph)
{
    struct graph_roots *roots = &graph->root_table;
    struct walk *walk = walk_create(graph->heap_bytes);
    roots->placed = roots_resolve_placed(walk);
    check_exact_roots(graph, walk);
    add_origins(graph);
    size_t number = 0;
    VECTOR_EACH(origin, &roots->origins) {
        struct resolved_root root = root_from(graph, *origin);
        node_t node = node_held(graph, walk, root);
        if (node == NO_NODE) {
            note_lost_root(graph, root.value);
            continue;
        }
        vector_push(&graph->digraph.roots, node);
        graph->digraph.named_roots += root.kind < ROOT_STACK;
        roots->origins.items[number++] = *origin;
    }
    walk_destroy(walk);
    roots->origins.count = number;
    index_by_node(roots, &graph->digraph);
    // Sorting millions of roots leaves holes in malloc's heap, which the graph's arrays cannot use.
    malloc_trim(0);
    roots->resolved = memory_new(number, sizeof *roots->resolved);
}

void graph_roots_free(struct graph_roots *roots)
{
    vector_free(&roots->placed);
    vector_free(&roots->origins);
    free(roots->by_node);
    free(roots->bucket_starts);
    free(roots->resolved);
}

static size_t first_number_from(const struct graph *graph, node_t node, size_t least)
{
    const uint32_t *numbers = graph->root_table.by_node;
    const node_t *nodes = graph->digraph.roots.items;
    const uint32_t *bucket = &graph->root_table.bucket_starts[node / BUCKET_NODES];
    size_t low = bucket[0], count = bucket[1];
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2, number = numbers[middle];
        if (nodes[number] < node || (nodes[number] == node && number < least))
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && nodes[numbers[low]] == node ? numbers[low] : NO_ROOT;
}

bool graph_root_is_undeclared(const struct graph *graph, size_t number)
{
    const resolved_root_list *placed = &graph->root_table.placed;
    uint32_t origin = graph->root_table.origins.items[number];
    return origin < placed->count && placed->items[origin].is_undeclared;
}

size_t graph_root_number(const struct graph *graph, node_t node)
{
    size_t first = first_number_from(graph, node, 0), number = first;
    while (number != NO_ROOT && graph_root_is_undeclared(graph, number))
        number = first_number_from(graph, node, number + 1);
    return number == NO_ROOT ? first : number;
}

enum root_kind graph_root_kind(const struct graph *graph, size_t number)
{
    return root_from(graph, graph->root_table.origins.items[number]).kind;
}

const char *graph_root_name(const struct graph *graph, size_t number)
{
    return root_from(graph, graph->root_table.origins.items[number]).name;
}

const struct resolved_root *graph_root_at(const struct graph *graph, size_t number)
{
    struct resolved_root *root = &graph->root_table.resolved[number];
    if (!root->name) {
        *root = root_from(graph, graph->root_table.origins.items[number]);
        root->object = graph_object(graph, graph->digraph.roots.items[number]);
    }
    return root;
}

const struct resolved_root *graph_root(const struct graph *graph, node_t node,
                                       const struct resolved_root *after)
{
    const struct graph_roots *roots = &graph->root_table;
    size_t number = first_number_from(graph, node, after ? after - roots->resolved + 1 : 0);
    return number == NO_ROOT ? NULL : graph_root_at(graph, number);
}

node_t graph_root_node(const struct graph *graph, const struct resolved_root *root)
{
    return graph->digraph.roots.items[root - graph->root_table.resolved];
}
