// An object's shape follows from its parent's. So each core climbs from the matching objects to
// an ancestor whose shape is known, and hands shapes back down. Cores that meet on the way work
// out the same shape, and nothing in the answer depends on the numbers that shapes were given.
#include "inspector/analysis/graph/path_groups.h"

#include "inspector/analysis/graph/edge_sources.h"
#include "inspector/analysis/graph/node_sizes.h"
#include "inspector/analysis/graph/slots.h"

#include <stdatomic.h>

enum {
    MAX_LOOP_LENGTH = 64,
    RECENT_TURNS = 4096,
    NO_SHAPE = 0,
};

// One step from a shape. A root's shape has no parent, and a number for its name as its field.
struct turn {
    uint32_t parent, field, class_index;
};

struct shape {
    struct turn turn;
    bool is_from_stack;
};

struct climber {
    _Alignas(128) tally_list by_shape; // of the matching objects; at NO_SHAPE, the unreachable ones
    VECTOR(node_t) trail;              // the nodes climbed over
    const char *root_name;             // the last one met, and its number
    uint32_t root_name_number;
    struct recent_turn {
        struct turn turn;
        uint32_t shape;
    } * recent;
};

struct finder {
    const struct graph *graph;
    const struct shortest_paths *shortest_paths;
    struct edge_sources sources;
    bool *matches;              // by type
    _Atomic(uint32_t) *by_node; // its shape, if it is on the path to a match
    struct climber climbers[MAX_WORKERS];

    pthread_mutex_t lock; // guards the rest
    VECTOR(struct shape) shapes;
    struct map step_numbers, shape_by_turn;
    struct name_set root_names;
};

// The earlier shape that this turn comes back to, or NO_SHAPE.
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
    return NO_SHAPE;
}

static uint32_t look_up_shape(struct finder *finder, struct turn turn)
{
    pthread_mutex_lock(&finder->lock);
    uint64_t *step = map_at(&finder->step_numbers, (uint64_t)turn.field << 32 | turn.class_index);
    if (!*step)
        *step = finder->step_numbers.count;
    uint64_t *known = map_at(&finder->shape_by_turn, *step << 32 | turn.parent);
    if (!*known)
        *known = find_loop(finder, turn);
    if (!*known) {
        *known = finder->shapes.count;
        bool is_from_stack =
            turn.parent ? finder->shapes.items[turn.parent].is_from_stack : turn.field % 2;
        vector_push(&finder->shapes, (struct shape){turn, is_from_stack});
    }
    uint32_t shape = *known;
    pthread_mutex_unlock(&finder->lock);
    return shape;
}

static ALWAYS_INLINE uint32_t shape_after(struct finder *finder, struct climber *climber,
                                          uint32_t parent, uint32_t field, node_t node)
{
    uint32_t class_index = graph_type(finder->graph, node)->class_index;
    struct recent_turn *recent =
        &climber->recent[(parent * 251 + field * 31 + class_index) % RECENT_TURNS];
    if (recent->turn.parent != parent || recent->turn.field != field ||
        recent->turn.class_index != class_index || !recent->shape) {
        recent->turn = (struct turn){parent, field, class_index};
        recent->shape = look_up_shape(finder, recent->turn);
    }
    atomic_store_explicit(&finder->by_node[node], recent->shape, memory_order_relaxed);
    return recent->shape;
}

// The lowest bit of the turn's field says whether the root is on a stack.
static uint32_t shape_of_root(struct finder *finder, struct climber *climber, node_t node)
{
    size_t root = graph_root_number(finder->graph, node);
    const char *name = graph_root_name(finder->graph, root);
    if (name != climber->root_name) {
        pthread_mutex_lock(&finder->lock);
        climber->root_name = name;
        climber->root_name_number = name_set_add(&finder->root_names, name);
        pthread_mutex_unlock(&finder->lock);
    }
    bool is_from_stack = root >= finder->graph->digraph.named_roots;
    return shape_after(finder, climber, NO_SHAPE, 2 * climber->root_name_number + is_from_stack,
                       node);
}

// `node` is reachable.
static ALWAYS_INLINE uint32_t shape_of(struct finder *finder, struct climber *climber, node_t node)
{
    const struct graph *graph = finder->graph;
    size_t depth = 0;
    uint32_t shape;
    while (!(shape = atomic_load_explicit(&finder->by_node[node], memory_order_relaxed))) {
        edge_t edge = shortest_paths_edge(finder->shortest_paths, node);
        if (edge == NO_EDGE) {
            shape = shape_of_root(finder, climber, node);
            break;
        }
        if (depth == climber->trail.capacity)
            vector_reserve(&climber->trail, depth + 1);
        climber->trail.items[depth++] = node;
        node = edge_source(&finder->sources, edge);
    }
    while (depth) {
        const struct heap_type *parent = graph_type(graph, node);
        node = climber->trail.items[--depth];
        edge_t edge = shortest_paths_edge(finder->shortest_paths, node);
        uint32_t field =
            parent->layout.element_size ? edge_field(graph, parent, edge) : graph->slots[edge];
        shape = shape_after(finder, climber, shape, field, node);
    }
    return shape;
}

static void group_region(void *context, struct walk *walk)
{
    struct finder *finder = context;
    struct climber *climber = &finder->climbers[walk->worker];
    struct node_sizes sizes = node_sizes_of(finder->graph, walk);
    for (node_t node = sizes.first; node < sizes.end; node++) {
        if (!finder->matches[sizes.types[node]])
            continue;
        uint32_t shape = shortest_paths_reach(finder->shortest_paths, node)
                             ? shape_of(finder, climber, node)
                             : NO_SHAPE;
        tally_add(tally_at(&climber->by_shape, shape), (struct tally){1, node_size(&sizes, node)});
    }
}

static int compare_groups(const void *a, const void *b)
{
    const struct path_group *left = a, *right = b;
    int order = left->is_from_stack - right->is_from_stack;
    if (!order)
        order = compare_u64(right->tally.count, left->tally.count);
    return order ? order : compare_u64(left->example, right->example);
}

// A group's example is the first of its objects that the search reached.
static void collect_groups(const struct finder *finder, struct path_groups *result)
{
    struct tally *sums = memory_new(finder->shapes.count, sizeof *sums);
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++)
        for (size_t shape = 0; shape < finder->climbers[worker].by_shape.count; shape++)
            tally_add(&sums[shape], finder->climbers[worker].by_shape.items[shape]);
    result->unreachable = sums[NO_SHAPE];
    size_t groups = 0;
    for (size_t shape = NO_SHAPE + 1; shape < finder->shapes.count; shape++)
        groups += sums[shape].count > 0;

    const struct shortest_paths *paths = finder->shortest_paths;
    for (node_t i = 0; i < paths->reached && result->groups.count < groups; i++) {
        node_t node = paths->order[i];
        if (!finder->matches[finder->graph->types[node]])
            continue;
        uint32_t shape = finder->by_node[node];
        if (shape == NO_SHAPE || !sums[shape].count)
            continue;
        vector_push(
            &result->groups,
            (struct path_group){sums[shape], node, finder->shapes.items[shape].is_from_stack});
        sums[shape].count = 0;
    }
    free(sums);
    vector_sort(&result->groups, compare_groups);
}

static void finder_deinit(struct finder *finder)
{
    for (struct climber *each = finder->climbers; each < finder->climbers + MAX_WORKERS; each++) {
        vector_free(&each->by_shape);
        vector_free(&each->trail);
        free(each->recent);
    }
    pages_free((void *)finder->by_node, finder->graph->digraph.node_count, sizeof *finder->by_node);
    free(finder->sources.samples);
    free(finder->matches);
    vector_free(&finder->shapes);
    map_free(&finder->step_numbers);
    map_free(&finder->shape_by_turn);
    name_set_free(&finder->root_names);
}

bool path_groups_find(const struct graph *graph, const struct shortest_paths *shortest_paths,
                      const char *pattern, struct path_groups *path_groups, struct error *error)
{
    *path_groups = (struct path_groups){0};
    struct finder finder = {
        .graph = graph,
        .shortest_paths = shortest_paths,
        .matches = types_matching(graph->heap, pattern),
        .by_node = pages_new(graph->digraph.node_count, sizeof *finder.by_node, error),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    vector_push(&finder.shapes, (struct shape){0}); // NO_SHAPE
    for (unsigned worker = 0; worker < parallel_workers(); worker++)
        finder.climbers[worker].recent = memory_new(RECENT_TURNS, sizeof(struct recent_turn));

    progress_begin("merging paths", 0);
    bool succeeded = finder.by_node && edge_sources_init(&finder.sources, &graph->digraph, error) &&
                     walk_heap(graph->heap_bytes, group_region, &finder, error);
    if (succeeded)
        collect_groups(&finder, path_groups);
    progress_end();
    finder_deinit(&finder);
    return succeeded;
}
