// Grouping equal strings and arrays.
#include "inspector/analysis/waste/search.h"
#include "support/parallel.h"

enum {
    // The holder of more copies than this is judged from that many, evenly spread.
    HOLDERS_SAMPLED = 128,
    COMPARED_TOGETHER = 16,
};

// Equal objects, which are `count` neighbours in the list of hashed nodes.
struct equal_run {
    uint64_t wasted;
    size_t first, count;
};

typedef VECTOR(struct equal_run) equal_run_list;

static struct object loaded_object(const struct graph *graph, uint64_t hashed)
{
    struct object object = graph_object(graph, (node_t)hashed);
    heap_bytes_load(graph->heap_bytes, &object);
    return object;
}

static int compare_contents(const struct object *left, const struct object *right)
{
    int order = compare_u64(left->type->index, right->type->index);
    if (!order)
        order = compare_u64(object_length(left), object_length(right));
    if (!order)
        order = compare_u64(left->size, right->size);
    struct range contents = contents_of(left);
    return order ? order
                 : memcmp(left->bytes + contents.start, right->bytes + contents.start,
                          range_size(contents));
}

static int compare_hashed(const void *a, const void *b, void *graph)
{
    struct object left = loaded_object(graph, load_u64(a)),
                  right = loaded_object(graph, load_u64(b));
    int order = compare_contents(&left, &right);
    return order ? order : compare_u64(left.address, right.address);
}

// How many of `count` objects, from the first on, are equal.
static size_t count_equal(const struct graph *graph, const uint64_t *hashed, size_t count)
{
    struct object first = loaded_object(graph, hashed[0]);
    for (size_t equal = 1; equal < count;) {
        // Copies lie anywhere, so several are fetched at once.
        struct object next[COMPARED_TOGETHER];
        size_t fetched = min_u64(count - equal, COMPARED_TOGETHER);
        for (size_t i = 0; i < fetched; i++) {
            next[i] = loaded_object(graph, hashed[equal + i]);
            __builtin_prefetch(next[i].bytes);
        }
        for (size_t i = 0; i < fetched; i++, equal++)
            if (compare_contents(&first, &next[i]) != 0)
                return equal;
    }
    return count;
}

// Splits objects of one hash into those that really are equal.
static void add_runs(const struct graph *graph, uint64_t *items, size_t first, size_t end,
                     equal_run_list *runs)
{
    for (bool is_sorted = false; first + 1 < end;) {
        size_t count = count_equal(graph, items + first, end - first);
        if (first + count < end && !is_sorted) {
            sort_items_with(items + first, end - first, sizeof *items, compare_hashed,
                            (void *)graph);
            is_sorted = true;
            continue;
        }
        uint64_t size = graph_size(graph, (node_t)items[first]);
        if (count > 1)
            vector_push(runs, (struct equal_run){(count - 1) * size, first, count});
        first += count;
    }
}

struct grouping {
    const struct graph *graph;
    uint64_t *hashed;
    struct piece {
        size_t start; // no hash is in two pieces
        equal_run_list runs;
    } * pieces;
};

static size_t end_of_hash(const uint64_t *hashed, size_t first, size_t count)
{
    size_t end = first + 1;
    while (end < count && hashed[end] >> 32 == hashed[first] >> 32)
        end++;
    return end;
}

static void group_piece(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct grouping *grouping = context;
    struct piece *piece = &grouping->pieces[index];
    equal_run_list runs = {0};
    for (size_t first = piece->start, end; first < piece[1].start; first = end) {
        end = end_of_hash(grouping->hashed, first, piece[1].start);
        add_runs(grouping->graph, grouping->hashed, first, end, &runs);
    }
    piece->runs = runs;
}

static equal_run_list find_runs(const struct graph *graph, const address_list *hashed)
{
    struct grouping grouping = {graph, hashed->items,
                                memory_new(piece_count(hashed->count) + 1, sizeof(struct piece))};
    size_t count = 0;
    for (size_t start = 0; start < hashed->count; grouping.pieces[++count].start = start)
        start = end_of_hash(hashed->items, min_u64(start + PROGRESS_STEP, hashed->count) - 1,
                            hashed->count);
    parallel_for(count, group_piece, &grouping, NULL);
    equal_run_list runs = {0};
    for (struct piece *piece = grouping.pieces; piece < grouping.pieces + count; piece++) {
        vector_append(&runs, &piece->runs);
        vector_free(&piece->runs);
    }
    free(grouping.pieces);
    return runs;
}

COMPARATOR(compare_runs, struct equal_run, DESCENDING(wasted) || ASCENDING(first))

// The example is one of those that the commonest holder holds.
static struct duplicate describe_run(struct waste_search *search, const uint64_t *hashed,
                                     const struct equal_run *run)
{
    struct duplicate duplicate = {.wasted = run->wasted, .count = run->count};
    struct map votes = {0};
    uint64_t most = 0, samples = min_u64(run->count, HOLDERS_SAMPLED), example = 0;
    for (uint64_t i = 0; i < samples; i++) {
        uint64_t sample = hashed[run->first + i * run->count / samples];
        size_t holder = waste_holder_of(search, (node_t)sample);
        uint64_t count = ++*map_at(&votes, holder);
        if (count > most) {
            most = count;
            example = sample;
            duplicate.holder = search->holders.names[holder];
        }
    }
    duplicate.example = loaded_object(search->graph, example);
    map_free(&votes);
    return duplicate;
}

// If all of one hash are equal. The larger of two sizes, since one may have that hash by chance.
static uint64_t most_wasted(const struct graph *graph, const address_list *hashed)
{
    uint64_t bytes = 0;
    for (size_t first = 0, end; first < hashed->count; first = end) {
        end = end_of_hash(hashed->items, first, hashed->count);
        if (end - first > 1)
            bytes += (end - first - 1) * max_u64(graph_size(graph, (node_t)hashed->items[first]),
                                                 graph_size(graph, (node_t)hashed->items[end - 1]));
    }
    return bytes;
}

bool waste_group_duplicates(struct waste_search *search, address_list *hashed, struct error *error)
{
    struct waste *waste = search->waste;
    if (waste->least_duplicate_bytes &&
        most_wasted(search->graph, hashed) < waste->least_duplicate_bytes)
        return true;
    equal_run_list runs = find_runs(search->graph, hashed);
    vector_sort(&runs, compare_runs);
    waste->distinct_duplicates = runs.count;
    VECTOR_EACH(run, &runs) {
        waste->duplicate_bytes += run->wasted;
        if (waste->duplicates.count < waste->most_duplicates && !progress_is_cancelled())
            vector_push(&waste->duplicates, describe_run(search, hashed->items, run));
    }
    vector_free(&runs);
    return progress_advance(0, error);
}
