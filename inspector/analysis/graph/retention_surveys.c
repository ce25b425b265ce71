// The questions of retention.h that go through much of the tree. Each core takes a slice of it.
#include "inspector/analysis/graph/retention.h"

enum {
    MAX_SLICES = 8
};

struct slice {
    struct range positions;
    struct tally *by_type;
    preorder_list top;
    size_t children;
};

struct survey {
    const struct retention *retention;
    void (*task)(const struct survey *survey, struct slice *slice);
    const preorder_list *tops; // ascending and apart; for children, their parent
    bool counts_tops;
    size_t most;
    size_t slice_count;
    struct slice slices[MAX_SLICES];
};

static void survey_slice(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct survey *survey = context;
    survey->task(survey, &survey->slices[index]);
}

static void survey_run(struct survey *survey)
{
    const preorder_list *tops = survey->tops;
    if (!tops->count)
        return;
    uint64_t start = tops->items[0],
             span = retention_end(survey->retention, tops->items[tops->count - 1]) - start;
    size_t count = survey->slice_count =
        min_u64(piece_count(span), min_u64(parallel_workers(), MAX_SLICES));
    for (size_t i = 0; i < count; i++)
        survey->slices[i].positions =
            (struct range){start + span * i / count, start + span * (i + 1) / count};
    parallel_finish(count, survey_slice, survey);
}

static struct tally *start_tallies(const struct survey *survey, struct slice *slice)
{
    return slice->by_type =
               memory_new(survey->retention->graph->heap->types.count, sizeof *slice->by_type);
}

// Frees the slices' tallies.
static class_tally_list join_classes(struct survey *survey, bool are_wanted)
{
    const struct heap *heap = survey->retention->graph->heap;
    struct tally *sums = survey->slices->by_type;
    for (size_t i = 1; i < survey->slice_count; i++) {
        for (size_t type = 0; type < heap->types.count; type++)
            tally_add(&sums[type], survey->slices[i].by_type[type]);
        free(survey->slices[i].by_type);
    }
    class_tally_list classes = {0};
    if (sums && are_wanted)
        classes = tallies_by_class(heap, &(tally_list){sums, heap->types.count, 0});
    free(sums);
    return classes;
}

static class_tally_list survey_classes(struct survey survey)
{
    survey_run(&survey);
    return join_classes(&survey, true);
}

// The first ancestor of `position` that is not before `from`, or else `position`.
static preorder_t next_ancestor(const struct retention *retention, preorder_t from,
                                preorder_t position)
{
    while (from < position) {
        if (retention->reaches[from / PROGRESS_STEP] <= position)
            from = align_up(from + 1, PROGRESS_STEP);
        else if (retention_end(retention, from) <= position)
            from = retention_end(retention, from);
        else
            return from;
    }
    return position;
}

preorder_t retention_child_over(const struct retention *retention, preorder_t parent,
                                preorder_t position)
{
    return next_ancestor(retention, parent + 1, position);
}

static preorder_t first_child_in(const struct survey *survey, const struct slice *slice)
{
    preorder_t parent = survey->tops->items[0], start = max_u64(slice->positions.start, parent + 1);
    preorder_t child = retention_child_over(survey->retention, parent, start);
    return child < start ? retention_end(survey->retention, child) : start;
}

static void survey_children(const struct survey *survey, struct slice *slice)
{
    const struct retention *retention = survey->retention;
    struct tally *by_type = start_tallies(survey, slice);
    preorder_list *top = &slice->top;
    struct subtree_window window = {0};
    uint64_t bar = 0, count = 0;
    for (size_t child = first_child_in(survey, slice), end = slice->positions.end; child < end;
         count++) {
        struct subtree subtree = subtree_at(retention, &window, child);
        tally_add(&by_type[retention_type_index(retention, child)],
                  (struct tally){1, subtree.bytes});
        if (subtree.bytes > bar) {
            vector_push(top, child);
            if (top->count > 2 * survey->most) {
                retention_sort(retention, top);
                top->count = survey->most;
                bar = retained_bytes(retention, top->items[survey->most]);
            }
        }
        child = subtree.end;
    }
    slice->children = count;
}

struct children retention_children(const struct retention *retention, preorder_t parent,
                                   size_t most)
{
    struct survey survey = {retention, survey_children, &(preorder_list){&parent, 1, 0},
                            .most = min_u64(most, retention->count)};
    survey_run(&survey);
    preorder_list top = {0};
    size_t count = 0;
    for (struct slice *slice = survey.slices; slice < survey.slices + survey.slice_count; slice++) {
        vector_append(&top, &slice->top);
        vector_free(&slice->top);
        count += slice->children;
    }
    retention_sort(retention, &top);
    top.count = min_u64(top.count, most);
    return (struct children){top, join_classes(&survey, count > top.count)};
}

// Position 0 is no object.
static inline preorder_t first_counted(const struct survey *survey, preorder_t top)
{
    return top + (!survey->counts_tops || !top);
}

// Steps to the next top whose subtree may overlap the slice, and gives that part. `*top` starts as
// NULL.
static inline bool next_subtree(const struct survey *survey, const struct slice *slice,
                                const preorder_t **top, struct range *part)
{
    const preorder_list *tops = survey->tops;
    *top = *top ? *top + 1
                : tops->items +
                      last_at_most(tops->items, tops->count, sizeof **top, slice->positions.start);
    if (*top == tops->items + tops->count || **top >= slice->positions.end)
        return false;
    *part = (struct range){max_u64(first_counted(survey, **top), slice->positions.start),
                           min_u64(retention_end(survey->retention, **top), slice->positions.end)};
    return true;
}

struct class_count {
    struct tally *by_type;
    uint32_t *class_by_type;
    preorder_t *counted_until; // by class, where the subtree of its last counted object ends
    struct subtree_window subtrees;
    struct type_window types;
};

// For positions that both windows have. Out of line, so that its loop has the registers to itself.
__attribute__((noinline)) static void count_in_windows(const struct retention *retention,
                                                       const struct class_count *count,
                                                       struct range positions)
{
    struct tally *by_type = count->by_type;
    const uint32_t *class_by_type = count->class_by_type;
    preorder_t *counted_until = count->counted_until;
    const uint64_t *type = &count->types.types[positions.start % TYPE_WINDOW];
    for (size_t position = positions.start; position < positions.end; position++, type++) {
        struct tally *tally = &by_type[*type];
        preorder_t *until = &counted_until[class_by_type[*type]];
        tally->count++;
        if (position >= *until) {
            struct subtree subtree = subtree_in(retention, &count->subtrees, position);
            *until = subtree.end;
            tally->bytes += subtree.bytes;
        }
    }
}

static void tally_retained(const struct survey *survey, struct slice *slice)
{
    const struct retention *retention = survey->retention;
    const struct heap *heap = retention->graph->heap;
    struct class_count count = {
        start_tallies(survey, slice), memory_new(heap->types.count, sizeof(uint32_t)),
        .counted_until = memory_new(heap->classes.count, sizeof(preorder_t))};
    for (size_t i = 0; i < heap->types.count; i++)
        count.class_by_type[i] = heap->types.items[i]->class_index;
    struct range part;
    for (const preorder_t *top = NULL; next_subtree(survey, slice, &top, &part);) {
        // The ancestors of the first position are counted by earlier slices.
        for (preorder_t above = first_counted(survey, *top);
             part.start < part.end &&
             (above = next_ancestor(retention, above, part.start)) < part.start;
             above++) {
            preorder_t *until = &count.counted_until[retention_type(retention, above)->class_index];
            *until = max_u64(*until, retention_end(retention, above));
        }
        for (; part.start < part.end; part.start = count.subtrees.end) {
            if (part.start >= count.subtrees.end)
                subtree_window_move(&count.subtrees, retention, part.start);
            if (part.start >= count.types.end)
                type_window_move(&count.types, retention, part.start);
            count_in_windows(retention, &count,
                             (struct range){part.start, min_u64(part.end, count.subtrees.end)});
        }
    }
    free(count.class_by_type);
    free(count.counted_until);
}

class_tally_list retention_by_class_under(const struct retention *retention,
                                          const preorder_list *tops, bool counts_tops)
{
    return survey_classes(
        (struct survey){retention, tally_retained, tops, .counts_tops = counts_tops});
}

class_tally_list retention_by_class(const struct retention *retention)
{
    return retention_by_class_under(retention, &(preorder_list){&(preorder_t){0}, 1, 0}, true);
}

// Through a bit for each node, since types and sizes are far quicker to read in the nodes' order.
static void tally_contents(const struct survey *survey, struct slice *slice)
{
    const struct graph *graph = survey->retention->graph;
    uint64_t *bits = memory_new(graph->digraph.node_count / 64 + 1, sizeof *bits);
    struct range part;
    for (const preorder_t *top = NULL; next_subtree(survey, slice, &top, &part);)
        nodes_add(bits, survey->retention->nodes + part.start, range_size(part));
    graph_tally_types(graph, bits, start_tallies(survey, slice));
    free(bits);
}

class_tally_list retention_contents(const struct retention *retention, const preorder_list *tops,
                                    bool counts_tops)
{
    return survey_classes(
        (struct survey){retention, tally_contents, tops, .counts_tops = counts_tops});
}
