#include "inspector/analysis/graph/retention.h"

#include "inspector/analysis/graph/node_sizes.h"
#include "support/sort.h"
#include "support/text.h"

enum {
    MAX_SLICES = 8 // of the tree, when it is added up on several cores
};

struct weighing {
    struct retention *retention;
    const preorder_t *positions;
};

static void weigh_region(void *context, struct walk *walk)
{
    const struct weighing *weighing = context;
    const struct retention *retention = weighing->retention;
    struct node_sizes sizes = node_sizes_of(retention->graph, walk);
    for (node_t node = sizes.first; node < sizes.end; node++) {
        preorder_t position = weighing->positions[node];
        if (!position)
            continue;
        retention->nodes[position] = node;
        retention->bytes_before[position + 1] = node_size(&sizes, node);
    }
}

struct retention *retention_build(const struct graph *graph, struct error *error)
{
    struct dominator_tree tree;
    if (!dominator_tree_init(&tree, &graph->digraph, error))
        return NULL;
    struct retention *retention = memory_new(1, sizeof *retention);
    uint64_t *bytes = tree.room;
    *retention = (struct retention){
        .graph = graph,
        .count = tree.count,
        .ends = tree.ends,
        .nodes = (node_t *)(bytes + tree.count + 1),
        .bytes_before = bytes,
        .tree = tree,
    };
    // The room is not zeroed, and no object has position 0.
    bytes[0] = bytes[1] = retention->nodes[0] = 0;
    progress_begin("adding up", 0);
    bool succeeded = walk_heap(graph->heap_bytes, weigh_region,
                               &(struct weighing){retention, tree.positions}, error);
    progress_end();
    dominator_tree_drop_positions(&retention->tree);
    if (!succeeded) {
        retention_destroy(retention);
        return NULL;
    }
    uint64_t sum = 0;
    for (size_t position = 1; position <= retention->count; position++)
        bytes[position] = sum += bytes[position];
    return retention;
}

void retention_destroy(struct retention *retention)
{
    if (!retention)
        return;
    dominator_tree_deinit(&retention->tree);
    free(retention);
}

preorder_t retention_position_of_byte(const struct retention *retention, uint64_t byte)
{
    return count_starting_by(retention->bytes_before, retention->count, sizeof byte, byte) - 1;
}

static int compare_positions(const void *a, const void *b, void *retention)
{
    preorder_t left = *(const preorder_t *)a, right = *(const preorder_t *)b;
    int order = compare_u64(retained_bytes(retention, right), retained_bytes(retention, left));
    return order ? order : compare_u64(left, right);
}

static void sort_positions(const struct retention *retention, preorder_t *positions, size_t count)
{
    if (count)
        qsort_r(positions, count, sizeof *positions, compare_positions, (void *)retention);
}

preorder_list retention_top_children(const struct retention *retention, preorder_t parent,
                                     size_t most)
{
    preorder_list top = {0};
    uint64_t bar = 0;
    most = min_u64(most, retention->count);
    for (preorder_t child = parent + 1; child < retention->ends[parent];
         child = retention->ends[child]) {
        if (retained_bytes(retention, child) > bar)
            vector_push(&top, child);
        if (top.count > 2 * most) {
            sort_positions(retention, top.items, top.count);
            top.count = most;
            bar = retained_bytes(retention, top.items[most]);
        }
    }
    sort_positions(retention, top.items, top.count);
    top.count = min_u64(top.count, most);
    return top;
}

static class_tally_list classes_from(const struct heap *heap, struct tally *by_type)
{
    class_tally_list classes = tallies_by_class(heap, &(tally_list){by_type, heap->types.count, 0});
    free(by_type);
    return classes;
}

class_tally_list retention_children_by_class(const struct retention *retention, preorder_t parent)
{
    const struct graph *graph = retention->graph;
    struct tally *by_type = memory_new(graph->heap->types.count, sizeof *by_type);
    for (preorder_t child = parent + 1; child < retention->ends[parent];
         child = retention->ends[child])
        tally_add(&by_type[graph->types[retention->nodes[child]]],
                  (struct tally){1, retained_bytes(retention, child)});
    return classes_from(graph->heap, by_type);
}

// `counted_until` has, by class, where the subtree of its last counted object ends.
static void tally_positions(const struct retention *retention, preorder_t first, preorder_t end,
                            struct tally *by_type, preorder_t *counted_until)
{
    const uint32_t *types = retention->graph->types;
    struct heap_type *const *type_table = retention->graph->heap->types.items;
    const node_t *nodes = retention->nodes;
    const preorder_t *ends = retention->ends;
    const uint64_t *bytes_before = retention->bytes_before;
    for (preorder_t position = first; position < end; position++) {
        uint32_t type = types[nodes[position]];
        preorder_t *until = &counted_until[type_table[type]->class_index];
        by_type[type].count++;
        if (position >= *until) {
            *until = ends[position];
            by_type[type].bytes += bytes_before[ends[position]] - bytes_before[position];
        }
    }
}

class_tally_list retention_by_class_under(const struct retention *retention,
                                          const preorder_list *tops)
{
    const struct heap *heap = retention->graph->heap;
    struct tally *by_type = memory_new(heap->types.count, sizeof *by_type);
    preorder_t *counted_until = memory_new(heap->classes.count, sizeof *counted_until);
    VECTOR_EACH(top, tops)
        tally_positions(retention, *top ? *top : 1, retention->ends[*top], by_type, counted_until);
    free(counted_until);
    return classes_from(heap, by_type);
}

struct class_tallying {
    const struct retention *retention;
    size_t slice_count;
    struct tally *by_type[MAX_SLICES];
};

static void tally_slice(void *context, unsigned worker, size_t slice)
{
    (void)worker;
    struct class_tallying *tallying = context;
    const struct retention *retention = tallying->retention;
    const struct heap *heap = retention->graph->heap;
    uint64_t count = retention->count - 1;
    preorder_t first = 1 + count * slice / tallying->slice_count;
    preorder_t *counted_until = memory_new(heap->classes.count, sizeof *counted_until);
    // The ancestors of the slice's first position are counted by earlier slices.
    for (preorder_t position = 1; position < first;) {
        if (retention->ends[position] <= first) {
            position = retention->ends[position];
            continue;
        }
        preorder_t *until = &counted_until[retention_type(retention, position)->class_index];
        *until = max_u64(*until, retention->ends[position++]);
    }
    tallying->by_type[slice] = memory_new(heap->types.count, sizeof(struct tally));
    tally_positions(retention, first, 1 + count * (slice + 1) / tallying->slice_count,
                    tallying->by_type[slice], counted_until);
    free(counted_until);
}

// `tally` leaves each slice's sums in `by_slice`.
static class_tally_list tally_in_slices(const struct heap *heap, size_t count, parallel_task *tally,
                                        void *context, struct tally **by_slice)
{
    parallel_for(count, tally, context, NULL);
    struct tally *by_type = memory_new(heap->types.count, sizeof *by_type);
    for (size_t slice = 0; slice < count; slice++) {
        // The caller has no way to fail, so a slice is done even after a cancellation.
        if (!by_slice[slice])
            tally(context, 0, slice);
        for (size_t type = 0; type < heap->types.count; type++)
            tally_add(&by_type[type], by_slice[slice][type]);
        free(by_slice[slice]);
    }
    return classes_from(heap, by_type);
}

class_tally_list retention_by_class(const struct retention *retention)
{
    struct class_tallying tallying = {retention, min_u64(parallel_workers(), MAX_SLICES), {0}};
    return tally_in_slices(retention->graph->heap, tallying.slice_count, tally_slice, &tallying,
                           tallying.by_type);
}

struct content_tallying {
    const struct retention *retention;
    const preorder_list *tops;
    bool counts_tops;
    struct tally *by_type[MAX_SLICES];
};

static void tally_contents(void *context, unsigned worker, size_t slice)
{
    (void)worker;
    struct content_tallying *tallying = context;
    const struct retention *retention = tallying->retention;
    const preorder_list *tops = tallying->tops;
    const uint32_t *types = retention->graph->types;
    const uint64_t *bytes_before = retention->bytes_before;
    uint64_t start = tops->items[0], span = retention->ends[tops->items[tops->count - 1]] - start;
    preorder_t low = start + span * slice / MAX_SLICES,
               high = start + span * (slice + 1) / MAX_SLICES;
    struct tally *by_type = memory_new(retention->graph->heap->types.count, sizeof *by_type);
    size_t first = last_at_most(tops->items, tops->count, sizeof(preorder_t), low);
    for (size_t i = first; i < tops->count && tops->items[i] < high; i++) {
        preorder_t end = min_u64(retention->ends[tops->items[i]], high);
        for (preorder_t position = max_u64(tops->items[i] + !tallying->counts_tops, low);
             position < end; position++)
            tally_add(&by_type[types[retention->nodes[position]]],
                      (struct tally){1, bytes_before[position + 1] - bytes_before[position]});
    }
    tallying->by_type[slice] = by_type;
}

class_tally_list retention_contents(const struct retention *retention, const preorder_list *tops,
                                    bool counts_tops)
{
    struct content_tallying tallying = {retention, tops, counts_tops, {0}};
    return tally_in_slices(retention->graph->heap, tops->count ? MAX_SLICES : 0, tally_contents,
                           &tallying, tallying.by_type);
}

void retention_sort(const struct retention *retention, preorder_list *positions)
{
    sort_positions(retention, positions->items, positions->count);
}

// Nearly all objects retain little, and those are sorted by counting.
preorder_list retention_ranking(const struct retention *retention)
{
    enum {
        BUCKETS = 1 << 16
    };
    preorder_t *starts = memory_new(BUCKETS + 1, sizeof *starts);
    preorder_list ranking = {0};
    vector_reserve(&ranking, retention->count);
    ranking.count = retention->count - 1;
    for (int pass = 0; pass < 2; pass++) {
        for (preorder_t position = 1; position < retention->count; position++) {
            size_t bucket =
                BUCKETS - 1 -
                min_u64(retained_bytes(retention, position) / OBJECT_ALIGNMENT, BUCKETS - 1);
            if (pass == 0)
                starts[bucket + 1]++;
            else
                ranking.items[starts[bucket]++] = position;
        }
        for (size_t bucket = 1; pass == 0 && bucket < BUCKETS; bucket++)
            starts[bucket] += starts[bucket - 1];
    }
    sort_positions(retention, ranking.items, starts[0]);
    free(starts);
    return ranking;
}
