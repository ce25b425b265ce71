#include "inspector/analysis/blame/co_holders.h"

#include "inspector/analysis/graph/slots.h"
#include "support/group.h"

enum {
    SAMPLE_SIZE = 64, // one bit each in a word
    FILTER_BITS = 1 << 16,
    MAX_REFERENCES_FOLLOWED = 1 << 16,
    MAX_CO_HOLDERS = 3,
};

struct search {
    const struct graph *graph;
    const struct shortest_paths *owners;
    uint32_t class_index; // of the members
    struct map sample;    // by node, its bit
    VECTOR(node_t) sources;
    VECTOR(edge_t) edges; // from those, one for one
};

// References of one field, from objects with one shape of path.
struct referrer_group {
    uint64_t members; // a bit for each one of the sample
    node_t source;
    edge_t edge;
};

typedef VECTOR(struct referrer_group) referrer_group_list;

// One pass over the edges costs far less than inverting the graph would.
static void find_references(struct search *search, const bool *filter)
{
    const struct graph *graph = search->graph;
    const struct digraph *digraph = &graph->digraph;
    for (edge_t edge = 0, end = digraph_edge_count(digraph);
         edge < end && search->edges.count < MAX_REFERENCES_FOLLOWED; edge++) {
        node_t target = digraph->targets[edge];
        if (!filter[target % FILTER_BITS] || !map_find(&search->sample, target) ||
            shortest_paths_edge(search->owners, target) == edge)
            continue;
        node_t source = digraph_source(digraph, edge);
        if (shortest_paths_reach(search->owners, source)) {
            vector_push(&search->sources, source);
            vector_push(&search->edges, edge);
        }
    }
}

// What is reached through a member goes when the members do.
static bool is_behind_member(const struct search *search, const struct path_tree *tree, node_t node)
{
    const struct path_shape *shape = path_tree_shape(tree, node);
    while (shape->class_index != search->class_index && shape->parent)
        shape = &tree->shapes.items[shape->parent];
    return shape->class_index == search->class_index;
}

static referrer_group_list group_referrer_groups(const struct search *search,
                                                 const struct path_tree *tree)
{
    const struct graph *graph = search->graph;
    referrer_group_list referrer_groups = {0};
    struct map numbers = {0};
    for (size_t i = 0; i < search->edges.count; i++) {
        node_t source = search->sources.items[i];
        edge_t edge = search->edges.items[i];
        if (is_behind_member(search, tree, source))
            continue;
        uint64_t key = (uint64_t)path_tree_index(tree, source) << 32 |
                       edge_field(graph, graph_type(graph, source), edge);
        struct referrer_group *referrer_group = vector_group(&referrer_groups, &numbers, key);
        if (!referrer_group->members)
            *referrer_group = (struct referrer_group){0, source, edge};
        referrer_group->members |= *map_find(&search->sample, graph->digraph.targets[edge]);
    }
    map_free(&numbers);
    return referrer_groups;
}

static void add_if_new(const struct graph *graph, blame_list *others, const struct blame *first,
                       struct blame blame)
{
    bool is_new = others->count < MAX_CO_HOLDERS && !blame_has_same_holder(graph, first, &blame);
    VECTOR_EACH(other, others)
        is_new = is_new && !blame_has_same_holder(graph, other, &blame);
    if (is_new)
        vector_push(others, blame);
    else
        vector_free(&blame.path.steps);
}

static void add_references(const struct search *search, const struct path_tree *tree,
                           const struct blame *first, blame_list *others)
{
    const struct graph *graph = search->graph;
    referrer_group_list referrer_groups = group_referrer_groups(search, tree);
    VECTOR_EACH(referrer_group, &referrer_groups) {
        if (2 * (size_t)__builtin_popcountll(referrer_group->members) < search->sample.count)
            continue;
        struct path path = path_from_roots(graph, search->owners, referrer_group->source);
        vector_push(&path.steps, (struct step){graph->digraph.targets[referrer_group->edge],
                                               referrer_group->edge});
        add_if_new(graph, others, first,
                   blame_path_in_tree(tree, path, search->sample.count / 4 + 1));
    }
    vector_free(&referrer_groups);
}

// Handles hold their objects with no edge.
static void add_handles(const struct search *search, const node_t *sampled,
                        const struct blame *first, blame_list *others)
{
    struct path path = {0};
    size_t held = 0;
    node_t example = NO_NODE;
    for (size_t i = 0; i < search->sample.count; i++) {
        const struct resolved_root *root = NULL;
        while ((root = graph_root(search->graph, sampled[i], root)) && root->kind != ROOT_HANDLE)
            continue;
        if (root && !held++) {
            path.root = root;
            example = sampled[i];
        }
    }
    if (!held || 2 * held < search->sample.count)
        return;
    vector_push(&path.steps, (struct step){example, NO_EDGE});
    add_if_new(search->graph, others, first, blame_path(search->graph, path, 0));
}

bool co_holders_find(struct ownership *ownership, const struct retention *retention,
                     const preorder_list *members, const struct blame *first, blame_list *others,
                     struct error *error)
{
    if (!ownership_extend(ownership, NO_NODE, error))
        return false;
    struct search search = {ownership->graph, ownership->paths,
                            .class_index =
                                retention_type(retention, members->items[0])->class_index};
    node_t sampled[SAMPLE_SIZE] = {0};
    bool *filter = memory_new(FILTER_BITS, sizeof *filter);
    for (size_t i = 0, count = min_u64(members->count, SAMPLE_SIZE); i < count; i++) {
        sampled[i] = retention_node(retention, members->items[i * members->count / count]);
        *map_at(&search.sample, sampled[i]) = UINT64_C(1) << i;
        filter[sampled[i] % FILTER_BITS] = true;
    }
    find_references(&search, filter);
    free(filter);

    struct path_tree tree = {0};
    struct path_selection selection = {.nodes = search.sources.items,
                                       .node_count = search.sources.count};
    bool succeeded = !search.sources.count ||
                     path_tree_build(&tree, search.graph, search.owners, selection, error);
    if (succeeded && tree.marks)
        add_references(&search, &tree, first, others);
    if (succeeded)
        add_handles(&search, sampled, first, others);
    path_tree_free(&tree);
    map_free(&search.sample);
    vector_free(&search.sources);
    vector_free(&search.edges);
    return succeeded;
}
