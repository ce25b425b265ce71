#include "inspector/analysis/graph/paths.h"

#include "inspector/analysis/graph/slots.h"
#include "support/parallel.h"

enum {
    MAX_PERIOD = 4,
    MIN_ROUNDS = 3
};

bool path_is_conservative_at(const struct graph *graph, const struct path *path, size_t step)
{
    const struct step *steps = path->steps.items;
    return step ? edge_is_conservative(graph, steps[step - 1].node, steps[step].edge)
                : path->root->is_undeclared;
}

size_t path_conservative_step(const struct graph *graph, const struct path *path)
{
    size_t step = 0;
    while (step < path->steps.count && !path_is_conservative_at(graph, path, step))
        step++;
    return step;
}

bool path_begins_inside(const struct path *path)
{
    const struct resolved_root *root = path->root;
    return root->kind >= ROOT_STACK && root->value != root->object.address;
}

struct path path_from_roots(const struct graph *graph, const struct shortest_paths *shortest_paths,
                            node_t node)
{
    struct path path = {0};
    for (edge_t edge;; node = digraph_source(&graph->digraph, edge)) {
        edge = shortest_paths_edge(shortest_paths, node);
        vector_push(&path.steps, (struct step){node, edge});
        if (edge == NO_EDGE)
            break;
    }
    for (struct step *low = path.steps.items, *high = low + path.steps.count - 1; low < high;) {
        struct step swapped = *low;
        *low++ = *high;
        *high-- = swapped;
    }
    path.root = graph_root_at(graph, graph_root_number(graph, node));
    return path;
}

struct path path_from_root(const struct graph *graph, const struct shortest_paths *towards,
                           const struct resolved_root *root)
{
    struct path path = {.root = root};
    struct step step = {graph_root_node(graph, root), NO_EDGE};
    for (;;) {
        vector_push(&path.steps, step);
        step.edge = shortest_paths_edge(towards, step.node);
        if (step.edge == NO_EDGE)
            return path;
        step.node = graph->digraph.targets[step.edge];
    }
}

static int compare_routes(const void *a, const void *b)
{
    const struct route *left = a, *right = b;
    int order = (left->root->kind >= ROOT_STACK) - (right->root->kind >= ROOT_STACK);
    if (!order)
        order = compare_u64(left->distance, right->distance);
    return order ? order : (left->root > right->root) - (left->root < right->root);
}

route_list routes_find(const struct graph *graph, const struct shortest_paths *towards)
{
    route_list routes = {0};
    struct name_set names = {0};
    uint32_t distance = 0;
    node_t level_start = 0;
    progress_begin("finding the nearest roots", towards->reached);
    for (node_t i = 0, parent = 0; i < towards->reached; i++) {
        if (i % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, NULL))
            break;
        node_t node = towards->order[i];
        // Parents come in order too, so a level ends where a node's parent lies in that level.
        while (i &&
               towards->order[parent] != graph->digraph.targets[shortest_paths_edge(towards, node)])
            parent++;
        if (i && parent >= level_start) {
            level_start = i;
            distance++;
        }
        for (const struct resolved_root *root = NULL; (root = graph_root(graph, node, root));) {
            size_t index = name_set_add(&names, root->name);
            if (index >= routes.count)
                vector_push(&routes, (struct route){root, 1, distance});
            else
                routes.items[index].roots++;
        }
    }
    progress_end();
    name_set_free(&names);
    vector_sort(&routes, compare_routes);
    return routes;
}

struct stretch path_stretch(const struct graph *graph, const struct path *path, size_t first)
{
    const struct step *steps = path->steps.items;
    struct stretch longest = {first, 1, 1};
    // The first round is shown in full, so a stretch repeats what comes before it.
    for (size_t period = 1; period <= MAX_PERIOD && period <= first; period++) {
        size_t end = first;
        while (end + 1 < path->steps.count &&
               graph_type(graph, steps[end].node)->class_index ==
                   graph_type(graph, steps[end - period].node)->class_index)
            end++;
        if (end - first >= MIN_ROUNDS * period && end - first > longest.count)
            longest = (struct stretch){first, end - first, period};
    }
    return longest;
}
