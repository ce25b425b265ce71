#include "inspector/analysis/findings/suspects.h"

enum {
    SUSPECT_SHARE = 10,     // a suspect retains at least one part in this many of the live heap
    FUNNEL_PERCENT = 80,    // a child that retains this much of its parent is where the memory goes
    MAX_FUNNEL_LENGTH = 64, // and a longer chain of those is the leak itself
};

// Goes down through owners and wrappers to the collection, or to the head of a chain.
static place_t find_pile(const struct retention *retention, place_t top)
{
    place_t funnel[MAX_FUNNEL_LENGTH] = {top};
    size_t length = 1;
    for (; length < MAX_FUNNEL_LENGTH; length++) {
        place_t parent = funnel[length - 1];
        place_list children = retention_top_children(retention, parent, 1);
        place_t child = children.count ? children.items[0] : 0;
        vector_free(&children);
        if (!child || 100 * retained_bytes(retention, child) <
                          FUNNEL_PERCENT * retained_bytes(retention, top))
            return parent;
        funnel[length] = child;
        for (size_t i = 0; i < length; i++)
            if (retention_type(retention, funnel[i]) == retention_type(retention, child))
                return funnel[i];
    }
    return funnel[length - 1];
}

static void add_own_sizes(const struct retention *retention, place_t first, place_t end,
                          struct tally *by_type)
{
    for (place_t place = first; place < end; place++)
        tally_add(
            &by_type[retention->graph->types[retention->nodes[place]]],
            (struct tally){1, retention->bytes_before[place + 1] - retention->bytes_before[place]});
}

// Clears `by_type` for the next suspect.
static void take_piled(const struct heap *heap, struct tally *by_type, struct suspect *suspect)
{
    class_tally_list classes = tallies_by_class(heap, &(tally_list){by_type, heap->types.count, 0});
    for (size_t i = 0; i < min_u64(classes.count, PILED_CLASSES); i++)
        suspect->piled[i] = classes.items[i];
    vector_free(&classes);
    memset(by_type, 0, heap->types.count * sizeof *by_type);
}

static void add_single_suspects(const struct retention *retention, uint64_t bar,
                                struct tally *by_type, suspect_list *suspects)
{
    for (place_t top = 1; top < retention->count; top = retention->ends[top]) {
        if (retained_bytes(retention, top) < bar)
            continue;
        place_t pile = find_pile(retention, top);
        add_own_sizes(retention, pile + 1, retention->ends[pile], by_type);
        struct suspect suspect = {.count = 1,
                                  .retained = retained_bytes(retention, pile),
                                  .node = retention->nodes[pile]};
        take_piled(retention->graph->heap, by_type, &suspect);
        vector_push(suspects, suspect);
    }
}

static void add_crowd(const struct retention *retention, uint64_t bar, const char *class_name,
                      struct tally *by_type, suspect_list *suspects)
{
    struct suspect crowd = {0};
    uint64_t largest = 0;
    const struct heap *heap = retention->graph->heap;
    for (place_t top = 1; top < retention->count; top = retention->ends[top]) {
        uint64_t bytes = retained_bytes(retention, top);
        if (bytes >= bar ||
            heap->classes.names[retention_type(retention, top)->class_index] != class_name)
            continue;
        crowd.count++;
        crowd.retained += bytes;
        add_own_sizes(retention, top + 1, retention->ends[top], by_type);
        if (bytes > largest) {
            largest = bytes;
            crowd.node = retention->nodes[top];
        }
    }
    take_piled(heap, by_type, &crowd);
    if (crowd.retained >= bar)
        vector_push(suspects, crowd);
}

static int compare_suspects(const void *a, const void *b)
{
    const struct suspect *left = a, *right = b;
    int order = compare_u64(right->retained, left->retained);
    return order ? order : compare_u64(left->node, right->node);
}

bool suspects_find(struct inspection *inspection, suspect_list *suspects, struct error *error)
{
    *suspects = (suspect_list){0};
    // In this order, the search's arrays and the dominators' scratch are never there together.
    const struct retention *retention = inspection_retention(inspection, error);
    if (!retention || !inspection_shortest_paths(inspection, error))
        return false;
    uint64_t bar = retained_bytes(retention, 0) / SUSPECT_SHARE + 1;
    struct tally *by_type = memory_new(inspection->heap->types.count, sizeof *by_type);
    add_single_suspects(retention, bar, by_type, suspects);
    class_tally_list classes = retention_children_by_class(retention, 0);
    VECTOR_EACH(class, &classes)
        if (class->tally.bytes >= bar)
            add_crowd(retention, bar, class->name, by_type, suspects);
    vector_free(&classes);
    free(by_type);
    vector_sort(suspects, compare_suspects);
    return true;
}
