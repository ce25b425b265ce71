// An object's shape follows from its parent's. So each core climbs from the matching objects to
// an ancestor whose shape is known, and hands shapes back down. Cores that meet on the way work
// out the same shape, and nothing in the answer depends on the numbers that shapes were given.
#include "inspector/analysis/blame/path_tree.h"

#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/graph/paths.h"
#include "inspector/analysis/graph/slots.h"
#include "support/group.h"

#include <stdatomic.h>

enum {
    MAX_LOOP_LENGTH = 64,
    RECENT_TURNS = 4096,
    // A node's mark is twice the number of its shape, plus this if its path goes round a loop.
    CHAINED = 1,
};

// One step from a shape. A root's shape has no parent, and the number of its key as its field.
struct turn {
    uint32_t parent, field, class_index;
    bool is_collection;
};

struct root_key {
    uint32_t name;
    bool is_from_stack;
    int32_t thread;
};

struct climber {
    _Alignas(128) tally_list by_mark; // of the matching objects; at 0, the unreachable ones
    step_list trail;                  // the nodes climbed over
    const char *root_name;            // the last one met, and the number of its key
    uint32_t root_key;
    struct recent_turn {
        uint32_t parent_mark, field, type, mark;
    } * recent;
};

struct finder {
    const struct graph *graph;
    const struct shortest_paths *shortest_paths;
    struct path_selection selection;
    _Atomic(uint32_t) *by_node; // its mark, if it is on the path to a match
    struct climber climbers[MAX_WORKERS];

    pthread_mutex_t lock; // guards the rest
    VECTOR(struct turn) shapes;
    VECTOR(struct root_key) root_keys;
    struct map step_numbers, shape_by_turn, root_key_numbers;
    struct name_set root_names;
};

// The earlier shape that this turn comes back to, or NO_SHAPE. The first step into a weak table is
// never merged away, since nothing else would tell the reader that the table is involved. Nor are
// two collections of one class a loop if an object between them has the second in a field.
static uint32_t find_loop(const struct finder *finder, struct turn turn)
{
    uint32_t at = turn.parent;
    for (int length = 0; at && length < MAX_LOOP_LENGTH; length++) {
        struct turn earlier = finder->shapes.items[at];
        if (turn.is_collection && !earlier.is_collection)
            break;
        if (earlier.class_index == turn.class_index &&
            ((length == 0 && turn.field != SLOT_EPHEMERON) ||
             (earlier.parent && earlier.field == turn.field)))
            return at;
        at = earlier.parent;
    }
    return NO_SHAPE;
}

static uint32_t look_up_mark(struct finder *finder, uint32_t parent_mark, uint32_t field,
                             const struct heap_type *type)
{
    struct turn turn = {parent_mark / 2, field, type->class_index, type_is_collection(type)};
    pthread_mutex_lock(&finder->lock);
    uint64_t *step = map_at(&finder->step_numbers, (uint64_t)field << 32 | turn.class_index);
    if (!*step)
        *step = finder->step_numbers.count;
    uint64_t *known = map_at(&finder->shape_by_turn, *step << 32 | turn.parent);
    if (!*known)
        *known = find_loop(finder, turn);
    if (!*known) {
        *known = finder->shapes.count;
        vector_push(&finder->shapes, turn);
    }
    uint32_t mark = 2 * *known | (parent_mark & CHAINED) |
                    (finder->shapes.items[*known].parent != turn.parent ? CHAINED : 0);
    pthread_mutex_unlock(&finder->lock);
    return mark;
}

// What the climbing reads, as a local that the compiler need not load again after each store.
struct view {
    struct packed types, slots, sources;
    struct shortest_paths paths;
    struct heap_type *const *type_table;
    _Atomic(uint32_t) *marks;
    struct recent_turn *recent;
};

static ALWAYS_INLINE uint32_t mark_after(struct finder *finder, const struct view *view,
                                         uint32_t parent_mark, uint32_t field, uint32_t type)
{
    struct recent_turn *recent =
        &view->recent[(parent_mark * 257 + field * 33 + type) % RECENT_TURNS];
    if (recent->parent_mark != parent_mark || recent->field != field || recent->type != type ||
        !recent->mark)
        *recent =
            (struct recent_turn){parent_mark, field, type,
                                 look_up_mark(finder, parent_mark, field, view->type_table[type])};
    return recent->mark;
}

static uint32_t number_root_key(struct finder *finder, const char *name, size_t root)
{
    const struct graph *graph = finder->graph;
    pthread_mutex_lock(&finder->lock);
    struct root_key key = {name_set_add(&finder->root_names, name),
                           root >= graph->digraph.named_roots, NO_THREAD};
    if (key.is_from_stack && finder->selection.parts_threads && graph_root_at(graph, root)->thread)
        key.thread = graph_root_at(graph, root)->thread - graph->heap->threads.items;
    struct root_key *known = vector_group(&finder->root_keys, &finder->root_key_numbers,
                                          (uint64_t)key.name << 32 |
                                              (uint32_t)(key.thread + 1) << 1 | key.is_from_stack);
    *known = key;
    uint32_t number = known - finder->root_keys.items;
    pthread_mutex_unlock(&finder->lock);
    return number;
}

static uint32_t key_of_root(struct finder *finder, struct climber *climber, node_t node)
{
    size_t root = graph_root_number(finder->graph, node);
    const char *name = graph_root_name(finder->graph, root);
    if (name != climber->root_name || root >= finder->graph->digraph.named_roots) {
        climber->root_name = name;
        climber->root_key = number_root_key(finder, name, root);
    }
    return climber->root_key;
}

// `node` is reachable.
static ALWAYS_INLINE uint32_t mark_of(struct finder *finder, struct climber *climber,
                                      const struct view *view, node_t node)
{
    size_t depth = 0;
    uint32_t mark;
    while (!(mark = atomic_load_explicit(&view->marks[node], memory_order_relaxed))) {
        edge_t edge = shortest_paths_edge(&view->paths, node);
        if (edge == NO_EDGE) {
            mark = mark_after(finder, view, 0, key_of_root(finder, climber, node),
                              packed_at(&view->types, node));
            atomic_store_explicit(&view->marks[node], mark, memory_order_relaxed);
            break;
        }
        if (depth == climber->trail.capacity)
            vector_reserve(&climber->trail, depth + 1);
        climber->trail.items[depth++] = (struct step){node, edge};
        node = packed_in_runs_at(&view->sources, edge);
    }
    for (uint32_t type = packed_in_runs_at(&view->types, node); depth;) {
        const struct heap_type *parent = view->type_table[type];
        struct step step = climber->trail.items[--depth];
        uint32_t field = parent->layout.element_size ? edge_field(finder->graph, parent, step.edge)
                                                     : packed_at(&view->slots, step.edge);
        type = packed_in_runs_at(&view->types, step.node);
        mark = mark_after(finder, view, mark, field, type);
        atomic_store_explicit(&view->marks[step.node], mark, memory_order_relaxed);
    }
    return mark;
}

static ALWAYS_INLINE struct view view_of(const struct finder *finder, const struct climber *climber)
{
    const struct graph *graph = finder->graph;
    return (struct view){graph->types,
                         graph->slots,
                         *graph->digraph.sources,
                         *finder->shortest_paths,
                         graph->heap->types.items,
                         finder->by_node,
                         climber->recent};
}

static void group_piece(void *context, unsigned worker, size_t piece)
{
    struct finder *finder = context;
    const struct graph *graph = finder->graph;
    struct climber *climber = &finder->climbers[worker];
    const struct view view = view_of(finder, climber);
    const struct packed sizes = graph->sizes;
    const bool *types = finder->selection.types;
    struct range nodes = piece_range(piece, graph->digraph.node_count);
    // Neighbours mostly have one mark.
    struct tally run = {0};
    uint32_t run_mark = 0;
    for (node_t node = nodes.start; node < nodes.end; node++) {
        if (types && !types[packed_in_runs_at(&view.types, node)]) {
            node |= view.types.groups[node / PACKED_GROUP].width ? 0 : PACKED_GROUP - 1;
            continue;
        }
        uint32_t mark =
            shortest_paths_reach(&view.paths, node) ? mark_of(finder, climber, &view, node) : 0;
        if (mark != run_mark) {
            tally_add(tally_at(&climber->by_mark, run_mark), run);
            run = (struct tally){0};
            run_mark = mark;
        }
        tally_add(&run, (struct tally){1, packed_in_runs_at(&sizes, node) * OBJECT_ALIGNMENT});
    }
    tally_add(tally_at(&climber->by_mark, run_mark), run);
}

static void mark_listed_piece(void *context, unsigned worker, size_t piece)
{
    struct finder *finder = context;
    struct climber *climber = &finder->climbers[worker];
    const struct view view = view_of(finder, climber);
    struct range places = piece_range(piece, finder->selection.node_count);
    for (size_t i = places.start; i < places.end; i++)
        mark_of(finder, climber, &view, finder->selection.nodes[i]);
}

static void count_marked(struct path_tree *tree)
{
    for (node_t node = 0, count = tree->graph->digraph.node_count, first; node < count;) {
        for (first = node++; node < count && tree->marks[node] == tree->marks[first];)
            node++;
        if (tree->marks[first])
            tree->shapes.items[path_tree_index(tree, first)].count += node - first;
    }
}

static void add_shape(struct path_tree *tree, const struct finder *finder,
                      const struct tally *by_mark, node_t node)
{
    uint32_t number = tree->marks[node] / 2;
    struct turn turn = finder->shapes.items[number];
    struct path_shape shape = tree->shapes.items[tree->index_by_mark[turn.parent]];
    if (!turn.parent) {
        struct root_key key = finder->root_keys.items[turn.field];
        shape = (struct path_shape){
            .root_name = key.name, .is_from_stack = key.is_from_stack, .thread = key.thread};
    }
    shape.parent = tree->index_by_mark[turn.parent];
    shape.class_index = turn.class_index;
    shape.nearest = node;
    shape.nearest_chained = NO_NODE;
    shape.tally = by_mark[2 * number];
    tally_add(&shape.tally, by_mark[2 * number + CHAINED]);
    shape.chained = by_mark[2 * number + CHAINED].count;
    shape.count = finder->selection.takes_all ? shape.tally.count : 0;
    tree->index_by_mark[number] = tree->shapes.count;
    vector_push(&tree->shapes, shape);
}

// Goes along the search only until every shape has its examples.
static void list_shapes(struct path_tree *tree, const struct finder *finder)
{
    struct tally *by_mark = memory_new(2 * finder->shapes.count, sizeof *by_mark);
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++)
        for (size_t mark = 0; mark < finder->climbers[worker].by_mark.count; mark++)
            tally_add(&by_mark[mark], finder->climbers[worker].by_mark.items[mark]);
    tree->index_by_mark = memory_new(finder->shapes.count, sizeof *tree->index_by_mark);
    vector_push(&tree->shapes, (struct path_shape){.thread = NO_THREAD, .tally = by_mark[0]});
    size_t lacking = 0;
    for (size_t number = FIRST_SHAPE; number < finder->shapes.count; number++)
        lacking += 1 + (by_mark[2 * number + CHAINED].count > 0);

    const node_t *order = tree->paths->order, *end = order + tree->paths->reached;
    const uint32_t *marks = tree->marks;
    for (uint32_t mark = 0; order < end && lacking; order++) {
        node_t node = *order;
        if (marks[node] == mark)
            continue;
        mark = marks[node];
        if (mark && !tree->index_by_mark[mark / 2]) {
            add_shape(tree, finder, by_mark, node);
            lacking--;
        }
        if ((mark & CHAINED) && by_mark[mark].count) {
            tree->shapes.items[tree->index_by_mark[mark / 2]].nearest_chained = node;
            by_mark[mark].count = 0;
            lacking--;
        }
    }
    free(by_mark);
}

static void finder_deinit(struct finder *finder)
{
    for (struct climber *each = finder->climbers; each < finder->climbers + MAX_WORKERS; each++) {
        vector_free(&each->by_mark);
        vector_free(&each->trail);
        free(each->recent);
    }
    vector_free(&finder->shapes);
    map_free(&finder->step_numbers);
    map_free(&finder->shape_by_turn);
    vector_free(&finder->root_keys);
    map_free(&finder->root_key_numbers);
}

bool path_tree_build(struct path_tree *tree, const struct graph *graph,
                     const struct shortest_paths *paths, struct path_selection selection,
                     struct error *error)
{
    node_t node_count = graph->digraph.node_count;
    *tree = (struct path_tree){graph, paths,
                               .marks = pages_new_touched(node_count, sizeof *tree->marks, error)};
    struct finder finder = {
        .graph = graph,
        .shortest_paths = paths,
        .selection = selection,
        .by_node = (_Atomic(uint32_t) *)tree->marks,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    vector_push(&finder.shapes, (struct turn){0}); // NO_SHAPE
    for (unsigned worker = 0; worker < parallel_workers(); worker++)
        finder.climbers[worker].recent = memory_new(RECENT_TURNS, sizeof(struct recent_turn));

    bool succeeded = tree->marks && digraph_list_sources(&graph->digraph, error);
    progress_begin("merging paths", 0);
    succeeded =
        succeeded &&
        (selection.nodes
             ? parallel_for(piece_count(selection.node_count), mark_listed_piece, &finder, error)
             : parallel_for(piece_count(node_count), group_piece, &finder, error));
    if (succeeded)
        list_shapes(tree, &finder);
    if (succeeded && selection.nodes)
        count_marked(tree);
    progress_end();
    tree->root_names = finder.root_names;
    finder_deinit(&finder);
    return succeeded;
}

void path_tree_free(struct path_tree *tree)
{
    if (tree->graph)
        free(tree->marks);
    free(tree->index_by_mark);
    vector_free(&tree->shapes);
    name_set_free(&tree->root_names);
    *tree = (struct path_tree){0};
}
