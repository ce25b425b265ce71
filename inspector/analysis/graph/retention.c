#include "inspector/analysis/graph/retention.h"

#include "inspector/analysis/graph/node_sizes.h"
#include "support/text.h"

struct weighing {
    struct retention *retention;
    const place_t *places;
};

static void weigh_region(void *context, struct walk *walk)
{
    const struct weighing *weighing = context;
    const struct retention *retention = weighing->retention;
    struct node_sizes sizes = node_sizes_of(retention->graph, walk);
    for (node_t node = sizes.first; node < sizes.end; node++) {
        place_t place = weighing->places[node];
        if (!place)
            continue;
        retention->nodes[place] = node;
        retention->bytes_before[place + 1] = node_size(&sizes, node);
    }
}

struct retention *retention_build(const struct graph *graph, struct error *error)
{
    struct dominator_tree tree;
    if (!dominator_tree_init(&tree, &graph->digraph, error))
        return NULL;
    struct retention *retention = memory_new(1, sizeof *retention);
    *retention = (struct retention){
        .graph = graph,
        .count = tree.count,
        .ends = tree.ends,
        .nodes = pages_new(tree.count, sizeof(node_t), error),
        .bytes_before = pages_new((size_t)tree.count + 1, sizeof(uint64_t), error),
    };
    tree.ends = NULL;
    progress_begin("adding up", 0);
    bool succeeded = retention->nodes && retention->bytes_before &&
                     walk_heap(graph->heap_bytes, weigh_region,
                               &(struct weighing){retention, tree.places}, error);
    progress_end();
    dominator_tree_deinit(&tree);
    if (!succeeded) {
        retention_destroy(retention);
        return NULL;
    }
    uint64_t sum = 0, *bytes = retention->bytes_before;
    for (size_t place = 1; place <= retention->count; place++)
        bytes[place] = sum += bytes[place];
    return retention;
}

void retention_destroy(struct retention *retention)
{
    if (!retention)
        return;
    pages_free(retention->ends, retention->count, sizeof *retention->ends);
    pages_free(retention->nodes, retention->count, sizeof *retention->nodes);
    pages_free(retention->bytes_before, (size_t)retention->count + 1, sizeof(uint64_t));
    free(retention);
}

static int compare_places(const void *a, const void *b, void *retention)
{
    place_t left = *(const place_t *)a, right = *(const place_t *)b;
    int order = compare_u64(retained_bytes(retention, right), retained_bytes(retention, left));
    return order ? order : compare_u64(left, right);
}

static void sort_places(const struct retention *retention, place_t *places, size_t count)
{
    if (count)
        qsort_r(places, count, sizeof *places, compare_places, (void *)retention);
}

place_list retention_top_children(const struct retention *retention, place_t parent, size_t most)
{
    place_list top = {0};
    uint64_t bar = 0;
    most = min_u64(most, retention->count);
    for (place_t child = parent + 1; child < retention->ends[parent];
         child = retention->ends[child]) {
        if (retained_bytes(retention, child) > bar)
            vector_push(&top, child);
        if (top.count > 2 * most) {
            sort_places(retention, top.items, top.count);
            top.count = most;
            bar = retained_bytes(retention, top.items[most]);
        }
    }
    sort_places(retention, top.items, top.count);
    top.count = min_u64(top.count, most);
    return top;
}

static class_tally_list classes_from(const struct heap *heap, struct tally *by_type)
{
    class_tally_list classes = tallies_by_class(heap, &(tally_list){by_type, heap->types.count, 0});
    free(by_type);
    return classes;
}

class_tally_list retention_children_by_class(const struct retention *retention, place_t parent)
{
    const struct graph *graph = retention->graph;
    struct tally *by_type = memory_new(graph->heap->types.count, sizeof *by_type);
    for (place_t child = parent + 1; child < retention->ends[parent];
         child = retention->ends[child])
        tally_add(&by_type[graph->types[retention->nodes[child]]],
                  (struct tally){1, retained_bytes(retention, child)});
    return classes_from(graph->heap, by_type);
}

class_tally_list retention_by_class_under(const struct retention *retention, const place_list *tops)
{
    const struct heap *heap = retention->graph->heap;
    struct tally *by_type = memory_new(heap->types.count, sizeof *by_type);
    place_t *counted_until = memory_new(heap->classes.count, sizeof *counted_until);
    VECTOR_EACH(top, tops) {
        for (place_t place = *top ? *top : 1, end = retention->ends[*top]; place < end; place++) {
            const struct heap_type *type = retention_type(retention, place);
            by_type[type->index].count++;
            if (place >= counted_until[type->class_index]) {
                by_type[type->index].bytes += retained_bytes(retention, place);
                counted_until[type->class_index] = retention->ends[place];
            }
        }
    }
    free(counted_until);
    return classes_from(heap, by_type);
}

class_tally_list retention_by_class(const struct retention *retention)
{
    return retention_by_class_under(retention, &(place_list){&(place_t){0}, 1, 1});
}

void retention_sort(const struct retention *retention, place_list *places)
{
    sort_places(retention, places->items, places->count);
}

uint64_t retention_of_pattern(const struct retention *retention, struct class_pattern pattern)
{
    bool *matches = types_matching(retention->graph->heap, pattern);
    uint64_t bytes = 0;
    for (place_t place = 1; place < retention->count;) {
        bool is_match = matches[retention->graph->types[retention->nodes[place]]];
        bytes += is_match ? retained_bytes(retention, place) : 0;
        place = is_match ? retention->ends[place] : place + 1;
    }
    free(matches);
    return bytes;
}

// Nearly all objects retain little, and those are sorted by counting.
place_list retention_ranking(const struct retention *retention)
{
    enum {
        BUCKETS = 1 << 16
    };
    place_t *starts = memory_new(BUCKETS + 1, sizeof *starts);
    place_list ranking = {0};
    vector_reserve(&ranking, retention->count);
    ranking.count = retention->count - 1;
    for (int pass = 0; pass < 2; pass++) {
        for (place_t place = 1; place < retention->count; place++) {
            size_t bucket =
                BUCKETS - 1 -
                min_u64(retained_bytes(retention, place) / OBJECT_ALIGNMENT, BUCKETS - 1);
            if (pass == 0)
                starts[bucket + 1]++;
            else
                ranking.items[starts[bucket]++] = place;
        }
        for (size_t bucket = 1; pass == 0 && bucket < BUCKETS; bucket++)
            starts[bucket] += starts[bucket - 1];
    }
    sort_places(retention, ranking.items, starts[0]);
    free(starts);
    return ranking;
}
