#include "inspector/analysis/graph/path_groups.h"

#include "inspector/analysis/graph/slots.h"

enum {
    MAX_LOOP_LENGTH = 64,
    RECENT_TURNS = 256,
    // In by_node; real shapes come after these.
    OFF_PATH = 0,
    ON_PATH = 1,
    FIRST_SHAPE = 2,
};

// One step from a shape. A root's shape has no parent, and its name in place of a field.
struct turn {
    uint32_t parent, field, class_index;
};

struct shape {
    struct turn turn;
    bool is_from_stack;
    uint32_t group;
};

struct finder {
    const struct graph *graph;
    const struct shortest_paths *shortest_paths;
    bool *matches;     // by type
    uint32_t *by_node; // its shape
    VECTOR(struct shape) shapes;
    struct map step_numbers, shape_by_turn;
    struct name_set root_names;
    struct {
        struct turn turn;
        uint32_t shape;
    } recent[RECENT_TURNS];
    struct path_groups *result;
};

// Children come after their parents, so one backward sweep finds every node with a match below it.
static void mark_paths(struct finder *finder)
{
    // Local copies, which the compiler can keep in registers.
    const struct digraph graph = finder->graph->digraph;
    const struct shortest_paths paths = *finder->shortest_paths;
    const uint32_t *types = finder->graph->types;
    const bool *matches = finder->matches;
    uint32_t *by_node = finder->by_node;
    for (node_t i = paths.reached; i-- > 0;) {
        node_t node = paths.order[i];
        bool is_on_path = matches[types[node]];
        for (edge_t edge = graph.first_edge[node], end = graph.first_edge[node + 1];
             !is_on_path && edge < end; edge++)
            is_on_path = by_node[graph.targets[edge]] &&
                         shortest_paths_edge(&paths, graph.targets[edge]) == edge;
        if (is_on_path)
            by_node[node] = ON_PATH;
    }
}

// The earlier shape that this turn comes back to, or 0.
static uint32_t find_loop(const struct finder *finder, struct turn turn)
{
    uint32_t at = turn.parent;
    for (int length = 0; at && length < MAX_LOOP_LENGTH; length++) {
        struct turn earlier = finder->shapes.items[at].turn;
        if (earlier.class_index == turn.class_index &&
            (length == 0 || (earlier.parent && earlier.field == turn.field)))
            return at;
        at = earlier.parent;
    }
    return 0;
}

static uint32_t look_up_shape(struct finder *finder, struct turn turn, bool is_from_stack)
{
    uint64_t *step = map_at(&finder->step_numbers, (uint64_t)turn.field << 32 | turn.class_index);
    if (!*step)
        *step = finder->step_numbers.count;
    uint64_t *shape = map_at(&finder->shape_by_turn, *step << 32 | turn.parent);
    if (!*shape)
        *shape = find_loop(finder, turn);
    if (!*shape) {
        *shape = finder->shapes.count;
        vector_push(&finder->shapes, (struct shape){turn, is_from_stack, NO_GROUP});
    }
    return *shape;
}

static inline uint32_t shape_after(struct finder *finder, struct turn turn)
{
    size_t line = (turn.parent * 31 + turn.field * 7 + turn.class_index) % RECENT_TURNS;
    const struct turn *recent = &finder->recent[line].turn;
    if (recent->parent != turn.parent || recent->field != turn.field ||
        recent->class_index != turn.class_index) {
        finder->recent[line].turn = turn;
        finder->recent[line].shape =
            look_up_shape(finder, turn, finder->shapes.items[turn.parent].is_from_stack);
    }
    return finder->recent[line].shape;
}

static uint32_t shape_of_root(struct finder *finder, node_t node)
{
    const struct graph *graph = finder->graph;
    size_t root = graph_root_number(graph, node);
    struct turn turn = {0, name_set_add(&finder->root_names, graph_root_name(graph, root)),
                        graph_type(graph, node)->class_index};
    return look_up_shape(finder, turn, root >= graph->digraph.named_roots);
}

static void assign_shapes(struct finder *finder)
{
    const struct graph *graph = finder->graph;
    const struct shortest_paths paths = *finder->shortest_paths;
    const edge_t *first_edge = graph->digraph.first_edge;
    const node_t *targets = graph->digraph.targets;
    uint32_t *by_node = finder->by_node;
    for (node_t i = 0; i < paths.reached; i++) {
        node_t node = paths.order[i];
        uint32_t own = by_node[node];
        if (own == OFF_PATH)
            continue;
        if (own == ON_PATH)
            own = by_node[node] = shape_of_root(finder, node);
        struct shape *shape = &finder->shapes.items[own];
        if (shape->group == NO_GROUP && finder->matches[graph->types[node]]) {
            shape->group = finder->result->groups.count;
            vector_push(
                &finder->result->groups,
                (struct path_group){.example = node, .is_from_stack = shape->is_from_stack});
        }
        for (edge_t edge = first_edge[node], end = first_edge[node + 1]; edge < end; edge++) {
            node_t child = targets[edge];
            if (by_node[child] != ON_PATH || shortest_paths_edge(&paths, child) != edge)
                continue;
            const struct heap_type *type = graph_type(graph, node);
            uint32_t field =
                type->layout.element_size ? edge_field(graph, type, edge) : graph->slots[edge];
            by_node[child] = shape_after(
                finder, (struct turn){own, field, graph_type(graph, child)->class_index});
        }
    }
}

// The unreachable ones are one more group, after the others.
static uint32_t group_of(const void *context, node_t node)
{
    const struct finder *finder = context;
    if (!finder->matches[finder->graph->types[node]])
        return NO_GROUP;
    uint32_t shape = finder->by_node[node];
    return shape == OFF_PATH ? finder->result->groups.count : finder->shapes.items[shape].group;
}

static int compare_groups(const void *a, const void *b)
{
    const struct path_group *left = a, *right = b;
    int order = left->is_from_stack - right->is_from_stack;
    if (!order)
        order = compare_u64(right->tally.count, left->tally.count);
    return order ? order : compare_u64(left->example, right->example);
}

static bool tally_groups(struct finder *finder, struct error *error)
{
    struct path_groups *result = finder->result;
    tally_list tallies;
    if (!graph_tally(finder->graph, group_of, finder, result->groups.count + 1, &tallies, error))
        return false;
    for (size_t i = 0; i < result->groups.count; i++)
        result->groups.items[i].tally = tallies.items[i];
    result->unreachable = tallies.items[result->groups.count];
    vector_free(&tallies);
    vector_sort(&result->groups, compare_groups);
    return true;
}

bool path_groups_find(const struct graph *graph, const struct shortest_paths *shortest_paths,
                      const char *pattern, struct path_groups *shapes, struct error *error)
{
    *shapes = (struct path_groups){0};
    struct finder finder = {.graph = graph, .shortest_paths = shortest_paths, .result = shapes};
    finder.by_node = pages_new_touched(graph->digraph.node_count, sizeof *finder.by_node, error);
    if (!finder.by_node)
        return false;
    finder.matches = types_matching(graph->heap, pattern);
    while (finder.shapes.count < FIRST_SHAPE)
        vector_push(&finder.shapes, (struct shape){.group = NO_GROUP});

    progress_begin("merging paths", 0);
    mark_paths(&finder);
    assign_shapes(&finder);
    bool succeeded = tally_groups(&finder, error);

    pages_free(finder.by_node, graph->digraph.node_count, sizeof *finder.by_node);
    free(finder.matches);
    vector_free(&finder.shapes);
    map_free(&finder.step_numbers);
    map_free(&finder.shape_by_turn);
    name_set_free(&finder.root_names);
    if (!succeeded)
        vector_free(&shapes->groups);
    return succeeded;
}
