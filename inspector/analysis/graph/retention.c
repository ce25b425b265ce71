#include "inspector/analysis/graph/retention.h"

#include "support/sort.h"

struct weighing {
    struct retention *retention;
    const struct dominator_tree *tree;
    struct packer *descendants, *bytes_before;
    uint64_t *totals; // by piece
};

// Counts bytes from the start of the piece, since the earlier ones may not be done.
static void weigh_piece(void *context, unsigned worker, size_t piece)
{
    const struct weighing *weighing = context;
    const struct packed *sizes = &weighing->retention->graph->sizes;
    const node_t *nodes = weighing->tree->nodes;
    // `bytes_before` goes one position further than the tree.
    struct range positions = piece_range(piece, (size_t)weighing->tree->count + 1);
    uint64_t total = 0, reach = 0;
    for (size_t first = positions.start; first < positions.end; first += TREE_SECTION) {
        uint32_t descendants[TREE_SECTION];
        uint64_t bytes_before[TREE_SECTION];
        size_t count = min_u64(weighing->tree->count - first, TREE_SECTION), i = 0;
        if (count)
            reach = max_u64(reach, dominator_tree_finish(weighing->tree, first, descendants));
        packed_gather(sizes, nodes + first + !first, count - !first, bytes_before + !first);
        if (!first)
            bytes_before[i++] = 0;
#pragma GCC unroll 4
        for (; i < count; i++) {
            uint64_t size = bytes_before[i];
            bytes_before[i] = total;
            total += size;
        }
        for (; i < TREE_SECTION; i++)
            bytes_before[i] = total;
        packer_put_many(&weighing->descendants[worker], first, descendants,
                        align_up(count, PACKED_GROUP));
        for (i = 0; i < TREE_SECTION && i <= count; i += PACKED_GROUP)
            packer_put_group(&weighing->bytes_before[worker], first + i, bytes_before + i);
    }
    weighing->totals[piece] = total;
    weighing->retention->reaches[piece] = reach;
}

static bool weigh(struct retention *retention, const struct dominator_tree *tree,
                  struct error *error)
{
    size_t count = retention->count, pieces = piece_count(count + 1);
    struct weighing weighing = {retention, tree, packers_create(&retention->descendants, count),
                                packers_create(&retention->bytes_before, count + 1),
                                memory_new(pieces, sizeof(uint64_t))};
    retention->reaches = memory_new(pieces, sizeof *retention->reaches);
    progress_begin("adding up", 0);
    bool succeeded = parallel_for(pieces, weigh_piece, &weighing, error);
    progress_end();
    succeeded &= packers_finish(weighing.descendants, error);
    succeeded &= packers_finish(weighing.bytes_before, error);
    for (uint64_t piece = 0, before = 0; succeeded && piece < pieces;
         before += weighing.totals[piece++])
        packed_raise(&retention->bytes_before, piece_range(piece, count + 1), before);
    free(weighing.totals);
    return succeeded;
}

void type_window_move(struct type_window *window, const struct retention *retention,
                      size_t position)
{
    size_t first = align_down(position, TYPE_WINDOW);
    window->end = min_u64(first + TYPE_WINDOW, retention->count);
    if (retention->types.groups)
        for (size_t at = first; at < window->end; at += PACKED_GROUP)
            packed_unpack(retention->types.groups[at / PACKED_GROUP], window->types + (at - first));
    else
        packed_gather(&retention->graph->types, retention->nodes + first, window->end - first,
                      window->types);
}

struct type_listing {
    const struct retention *retention;
    struct packer *packers;
};

static void list_types_of_piece(void *context, unsigned worker, size_t piece)
{
    const struct type_listing *listing = context;
    struct range positions = piece_range(piece, listing->retention->count);
    struct type_window window = {0};
    for (size_t first = positions.start; first < positions.end; first = window.end) {
        type_window_move(&window, listing->retention, first);
        for (size_t at = first; at < window.end; at += PACKED_GROUP)
            packer_put_group(&listing->packers[worker], at, window.types + (at - first));
    }
}

// Several surveys go through the types, and each look-up in a scattered graph misses the cache.
static bool list_types(struct retention *retention, struct error *error)
{
    struct packed types;
    struct type_listing listing = {retention, packers_create(&types, retention->count)};
    progress_begin("listing classes", 0);
    bool succeeded =
        parallel_for(piece_count(retention->count), list_types_of_piece, &listing, error);
    progress_end();
    succeeded &= packers_finish(listing.packers, error);
    retention->types = types;
    return succeeded;
}

struct retention *retention_build(const struct graph *graph, struct error *error)
{
    struct dominator_tree tree;
    bool succeeded = dominator_tree_init(&tree, &graph->digraph, error);
    struct retention *retention = memory_new(1, sizeof *retention);
    *retention = (struct retention){graph, tree.count, .nodes = tree.nodes};
    succeeded = succeeded && weigh(retention, &tree, error);
    tree.nodes = NULL;
    dominator_tree_deinit(&tree);
    if (succeeded && (!graph->digraph.is_scattered || list_types(retention, error)))
        return retention;
    retention_destroy(retention);
    return NULL;
}

void retention_destroy(struct retention *retention)
{
    if (!retention)
        return;
    free(retention->nodes);
    free(retention->reaches);
    packed_free(&retention->types);
    packed_free(&retention->descendants);
    packed_free(&retention->bytes_before);
    free(retention);
}

preorder_t retention_position_of_byte(const struct retention *retention, uint64_t byte)
{
    return packed_last_at_most(&retention->bytes_before, retention->count, byte / OBJECT_ALIGNMENT);
}

static int compare_positions(const void *a, const void *b, void *retention)
{
    preorder_t left = *(const preorder_t *)a, right = *(const preorder_t *)b;
    int order = compare_u64(retained_bytes(retention, right), retained_bytes(retention, left));
    return order ? order : compare_u64(left, right);
}

// Nearly all objects retain little, and those are sorted by counting. Without `positions`, it
// takes all from 1 on.
static preorder_list rank(const struct retention *retention, const preorder_t *positions,
                          size_t count)
{
    size_t buckets = min_u64(count + 1, 1 << 16);
    preorder_t *starts = memory_new(buckets + 1, sizeof *starts);
    preorder_list ranking = {memory_new(count, sizeof(preorder_t)), count, count};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < count; i++) {
            preorder_t position = positions ? positions[i] : i + 1;
            size_t bucket =
                excess(buckets - 1, retained_bytes(retention, position) / OBJECT_ALIGNMENT);
            if (pass == 0)
                starts[bucket + 1]++;
            else
                ranking.items[starts[bucket]++] = position;
        }
        for (size_t bucket = 1; pass == 0 && bucket < buckets; bucket++)
            starts[bucket] += starts[bucket - 1];
    }
    sort_items_with(ranking.items, starts[0], sizeof(preorder_t), compare_positions,
                    (void *)retention);
    free(starts);
    return ranking;
}

void retention_sort(const struct retention *retention, preorder_list *positions)
{
    preorder_list ranking = rank(retention, positions->items, positions->count);
    vector_free(positions);
    *positions = ranking;
}

preorder_list retention_ranking(const struct retention *retention)
{
    return rank(retention, NULL, retention->count - 1);
}
