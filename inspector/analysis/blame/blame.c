#include "inspector/analysis/blame/blame.h"

#include "inspector/analysis/expressions/named_edges.h"
#include "inspector/analysis/graph/slots.h"
#include "inspector/analysis/values/value.h"

enum {
    MAX_SPELLED_STEPS = 4
};

const char *leak_pattern_name(enum leak_pattern pattern)
{
    static const char *const NAMES[] = {NULL,       "collection",   "chain",         "event",
                                        "timers",   "cancellation", "continuations", "weak-table",
                                        "handles",  "finalizers",   "domains",       "thread",
                                        "destroyed"};
    return NAMES[pattern];
}

static enum leak_pattern marked_pattern(const struct graph *graph, const struct path *path,
                                        size_t first, size_t end)
{
    for (size_t step = first; step < end; step++) {
        edge_t edge = path->steps.items[step].edge;
        if (step > first && graph_slot(graph, edge) == SLOT_EPHEMERON)
            return PATTERN_WEAK_TABLE;
        // A single continuation is in no list, and only leads to the cluster.
        if (step > first && type_is_collection(path_type(graph, path, step)) &&
            field_has_continuations(
                edge_outer_field(graph, path->steps.items[step - 1].node, edge)))
            return PATTERN_CONTINUATIONS;
        enum leak_pattern pattern = type_leak_pattern(path_type(graph, path, step));
        if (pattern)
            return pattern;
    }
    return PATTERN_UNKNOWN;
}

// The pattern of an object that links to another of its class, or else PATTERN_UNKNOWN.
static enum leak_pattern link_pattern(const struct graph *graph, node_t node)
{
    const struct digraph *digraph = &graph->digraph;
    EDGE_EACH(edge, digraph, node)
        if (digraph->targets[edge] != node &&
            graph_type_index(graph, digraph->targets[edge]) == graph_type_index(graph, node))
            return graph_slot(graph, edge) == SLOT_EPHEMERON ? PATTERN_WEAK_TABLE : PATTERN_CHAIN;
    return PATTERN_UNKNOWN;
}

static enum leak_pattern find_pattern(const struct graph *graph, const struct blame *blame,
                                      size_t items_step)
{
    const struct path *path = &blame->path;
    if (path->root->kind == ROOT_FINALIZER)
        return PATTERN_FINALIZERS;
    if (!items_step && path->root->kind == ROOT_HANDLE)
        return PATTERN_HANDLES;
    enum leak_pattern marked =
        marked_pattern(graph, path, blame->holder_step, min_u64(items_step + 1, path->steps.count));
    if (marked)
        return marked;
    size_t cluster_step = items_step - (items_step > 0);
    if (items_step && type_is_collection(path_type(graph, path, cluster_step)))
        return PATTERN_COLLECTION;
    return link_pattern(graph, path->steps.items[min_u64(items_step, path->steps.count - 1)].node);
}

struct blame blame_path(const struct graph *graph, struct path path, size_t items_step)
{
    // A chain starts at its first link.
    while (items_step && items_step < path.steps.count &&
           path_type(graph, &path, items_step - 1) == path_type(graph, &path, items_step))
        items_step--;
    struct blame blame = {path, .holder_step = items_step - (items_step > 0)};
    // Items that hang from an ordinary object, as a list does from its head, are held by that
    // field.
    if (items_step && items_step < path.steps.count &&
        !type_is_container(graph->heap, path_type(graph, &path, items_step - 1)))
        blame.holder_step = items_step;
    while (
        blame.holder_step &&
        !(blame.holder_step < items_step && step_is_named(graph, &path, blame.holder_step, NULL)) &&
        type_is_container(graph->heap, path_type(graph, &path, blame.holder_step - 1)))
        blame.holder_step--;
    // The guest knows a list by its name, and nothing of the host's array inside it.
    const struct step *held = &path.steps.items[blame.holder_step];
    if (blame.holder_step && step_is_named(graph, &path, blame.holder_step - 1, NULL) &&
        edge_leads_to_storage(graph, held[-1].node, held->node))
        blame.holder_step--;
    blame.pattern = find_pattern(graph, &blame, items_step);
    return blame;
}

struct blame blame_path_in_tree(const struct path_tree *tree, struct path path,
                                uint64_t least_count)
{
    size_t step = 0;
    // The last step need not be in the tree. A shape before an object that all the paths pass may
    // count many too, if it comes round again later.
    for (size_t i = 0; i + 1 < path.steps.count; i++)
        if (path_tree_shape(tree, path.steps.items[i].node)->count == 1)
            step = i + 1;
    while (step + 1 < path.steps.count &&
           path_tree_shape(tree, path.steps.items[step].node)->count < least_count)
        step++;
    return blame_path(tree->graph, path, step);
}

bool blame_is_expression(const struct graph *graph, const struct blame *blame)
{
    if (blame->path.root->kind != ROOT_STATIC)
        return false;
    size_t index = blame->holder_step;
    for (size_t spelled = 0; index && spelled < MAX_SPELLED_STEPS; spelled++) {
        const struct step *step = &blame->path.steps.items[index];
        size_t edges = edge_outer_field(graph, step[-1].node, step->edge)
                           ? 1
                           : step_is_named(graph, &blame->path, index, NULL);
        if (!edges)
            return false;
        index -= edges;
    }
    return !index;
}

char *edge_holder_name(const struct graph *graph, node_t source, edge_t edge)
{
    const struct field *field = edge_outer_field(graph, source, edge);
    text_buffer slot = {0};
    const char *name;
    int length = (int)field_source_name(
        field ? field : &(struct field){.name = edge_name(graph, source, edge, &slot)}, &name);
    char *text = memory_format("%s%s%.*s", edge_declarer(graph, source, edge), field ? "." : " ",
                               length, name);
    vector_free(&slot);
    return text;
}

static bool is_same_field(const struct graph *graph, const struct step *a, const struct step *b)
{
    return graph_slot(graph, a->edge) == graph_slot(graph, b->edge) &&
           strcmp(edge_declarer(graph, a[-1].node, a->edge),
                  edge_declarer(graph, b[-1].node, b->edge)) == 0;
}

bool blame_has_same_holder(const struct graph *graph, const struct blame *a, const struct blame *b)
{
    const struct step *left = a->path.steps.items, *right = b->path.steps.items;
    bool is_same =
        a->holder_step == b->holder_step && strcmp(a->path.root->name, b->path.root->name) == 0;
    if (!a->holder_step || !b->holder_step)
        return is_same;
    // One field of two objects is one holder, unless each object has a name to tell it by.
    if (!blame_is_expression(graph, a) || !blame_is_expression(graph, b))
        return is_same_field(graph, &left[a->holder_step], &right[b->holder_step]);
    for (size_t i = 1; is_same && i <= a->holder_step; i++)
        is_same = is_same_field(graph, &left[i], &right[i]);
    return is_same;
}

char *blame_holder_name(const struct graph *graph, const struct blame *blame)
{
    const struct step *held = &blame->path.steps.items[blame->holder_step];
    text_buffer way = {0};
    size_t edges = step_is_named(graph, &blame->path, blame->holder_step, &way);
    if (edges) {
        char *name = memory_format(
            "%s%s", path_type(graph, &blame->path, blame->holder_step - edges)->name, way.items);
        vector_free(&way);
        return name;
    }
    return blame->holder_step ? edge_holder_name(graph, held[-1].node, held->edge)
                              : memory_format("%s", blame->path.root->name);
}

struct blame blame_copy(const struct blame *blame)
{
    struct blame copy = *blame;
    copy.path.steps = (step_list){0};
    vector_append(&copy.path.steps, &blame->path.steps);
    return copy;
}

void blame_list_free(blame_list *blames)
{
    VECTOR_EACH(blame, blames)
        vector_free(&blame->path.steps);
    vector_free(blames);
}
