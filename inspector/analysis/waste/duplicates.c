// Grouping equal strings and arrays.
#include "inspector/analysis/waste/search.h"
#include "support/parallel.h"

enum {
    // The holder of more copies than this is judged from that many, evenly spread.
    HOLDERS_SAMPLED = 128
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
    size_t equal = 1;
    for (; equal < count; equal++) {
        struct object next = loaded_object(graph, hashed[equal]);
        if (compare_contents(&first, &next) != 0)
            break;
    }
    return equal;
}

// Splits objects of one hash into those that really are equal.
static void add_runs(struct waste_search *search, address_list *hashed, size_t first, size_t end,
                     equal_run_list *runs)
{
    const struct graph *graph = search->graph;
    uint64_t *items = hashed->items;
    for (bool is_sorted = false; first + 1 < end;) {
        size_t count = count_equal(graph, items + first, end - first);
        if (first + count < end && !is_sorted) {
            sort_items_with(items + first, end - first, sizeof *items, compare_hashed,
                            (void *)graph);
            is_sorted = true;
            continue;
        }
        uint64_t size = graph_object(graph, (node_t)items[first]).size;
        if (count > 1)
            vector_push(runs, (struct equal_run){(count - 1) * size, first, count});
        first += count;
    }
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

bool waste_group_duplicates(struct waste_search *search, address_list *hashed, struct error *error)
{
    struct waste *waste = search->waste;
    equal_run_list runs = {0};
    for (size_t first = 0, end; first < hashed->count && !progress_is_cancelled(); first = end) {
        for (end = first + 1;
             end < hashed->count && hashed->items[end] >> 32 == hashed->items[first] >> 32;)
            end++;
        if (end - first > 1)
            add_runs(search, hashed, first, end, &runs);
    }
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
