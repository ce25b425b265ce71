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
    RECENT_NODES = 4096,
    MAX_BATCHED_LEVELS = 32,
    NODES_PER_LINE = 16, // of the cache, in `marks` and `ways`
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

// One step up from each of some nodes.
struct level {
    size_t count;
    bool has_one_field; // of one parent, as the items of a list have; `parents` then has only that
    node_t nodes[NODE_BATCH], parents[NODE_BATCH];
    edge_t edges[NODE_BATCH];
};

struct climber {
    tally_list by_mark;    // of the matching objects; at 0, the unreachable ones
    tally_list marked;     // by the shape's number
    step_list trail;       // the nodes climbed over
    const char *root_name; // the last one met, and the number of its key
    uint32_t root_key;
    struct recent_turn {
        uint32_t parent_mark, field, type, mark;
    } recent[RECENT_TURNS];
    struct level levels[MAX_BATCHED_LEVELS];
    node_t
        batched[RECENT_NODES]; // 1 + some of the nodes that batches have taken, by their low bits
};

struct finder {
    const struct graph *graph;
    const struct shortest_paths *shortest_paths;
    struct path_selection selection;
    _Atomic(uint32_t) *by_node; // its mark, if it is on the path to a match
    struct climber *climbers;   // by worker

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
    struct turn turn = {parent_mark / MARK_STEP, field, type->class_index,
                        type_is_collection(type)};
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
    uint32_t mark = MARK_STEP * *known | (parent_mark & MARK_CHAINED) |
                    (type->layout.element_size ? MARK_HAS_ELEMENTS : 0) |
                    (finder->shapes.items[*known].parent != turn.parent ? MARK_CHAINED : 0);
    pthread_mutex_unlock(&finder->lock);
    return mark;
}

// What the climbing reads, as a local that the compiler need not load again after each store.
struct view {
    struct packed types, sources;
    struct shortest_paths paths;
    struct heap_type *const *type_table;
    _Atomic(uint32_t) *marks;
    struct recent_turn *recent;
};

static ALWAYS_INLINE struct view view_of(const struct finder *finder, struct climber *climber)
{
    const struct graph *graph = finder->graph;
    return (struct view){
        graph->types,    *graph->digraph.sources, *finder->shortest_paths, graph->heap->types.items,
        finder->by_node, climber->recent};
}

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

static ALWAYS_INLINE uint32_t known_mark(const struct view *view, node_t node)
{
    return atomic_load_explicit(&view->marks[node], memory_order_relaxed);
}

// Marks one node, which is reachable, and all above it.
static uint32_t climb(struct finder *finder, struct climber *climber, node_t node)
{
    const struct view view = view_of(finder, climber);
    uint32_t mark;
    while (!(mark = known_mark(&view, node))) {
        edge_t edge = shortest_paths_edge(&view.paths, node);
        if (edge == NO_EDGE) {
            mark = mark_after(finder, &view, 0, key_of_root(finder, climber, node),
                              packed_at(&view.types, node));
            atomic_store_explicit(&view.marks[node], mark, memory_order_relaxed);
            break;
        }
        vector_push(&climber->trail, (struct step){node, edge});
        node = packed_in_runs_at(&view.sources, edge);
    }
    for (uint32_t type = packed_in_runs_at(&view.types, node); climber->trail.count;) {
        struct step step = climber->trail.items[--climber->trail.count];
        uint32_t field = edge_field(finder->graph, view.type_table[type], step.edge);
        type = packed_in_runs_at(&view.types, step.node);
        mark = mark_after(finder, &view, mark, field, type);
        atomic_store_explicit(&view.marks[step.node], mark, memory_order_relaxed);
    }
    return mark;
}

static bool have_one_field(const struct graph *graph, const struct level *level)
{
    node_t source = digraph_source(&graph->digraph, level->edges[0]);
    if (!node_has_one_field(graph, source))
        return false;
    struct edges edges = digraph_edges(&graph->digraph, source);
    size_t inside = 0;
    while (inside < level->count && level->edges[inside] - edges.first < edges.end - edges.first)
        inside++;
    return inside == level->count;
}

// Takes the reachable nodes that have no mark and that no level below has. Roots are marked at
// once.
static void step_up(struct finder *finder, struct climber *climber, const node_t *nodes,
                    size_t count, struct level *level)
{
    const struct view view = view_of(finder, climber);
    node_t *batched = climber->batched;
    size_t kept = 0;
    for (size_t i = 0; i < count; i += NODES_PER_LINE) {
        __builtin_prefetch(&view.marks[nodes[i]]);
        __builtin_prefetch(&view.paths.ways[nodes[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        node_t node = nodes[i];
        if (known_mark(&view, node) || batched[node % RECENT_NODES] == node + 1)
            continue;
        batched[node % RECENT_NODES] = node + 1;
        edge_t edge = shortest_paths_edge(&view.paths, node);
        if (__builtin_expect(edge == NO_EDGE, 0)) {
            if (shortest_paths_reach(&view.paths, node))
                climb(finder, climber, node);
            continue;
        }
        level->nodes[kept] = node;
        level->edges[kept++] = edge;
    }
    level->count = kept;
    level->has_one_field = kept && have_one_field(finder->graph, level);
    for (size_t i = 0, end = level->has_one_field ? 1 : kept; i < end; i++)
        level->parents[i] = packed_at(&view.sources, level->edges[i]);
}

static ALWAYS_INLINE uint32_t mark_of(struct finder *finder, struct climber *climber,
                                      const struct view *view, node_t node)
{
    uint32_t mark = known_mark(view, node);
    return __builtin_expect(mark != 0, 1) ? mark : climb(finder, climber, node);
}

// With `has_one_field`, all leave one parent by the same field.
static ALWAYS_INLINE void step_down(struct finder *finder, struct climber *climber,
                                    const struct level *level, bool has_one_field)
{
    const struct view view = view_of(finder, climber);
    const struct graph *graph = finder->graph;
    uint64_t types[NODE_BATCH], slots[NODE_BATCH];
    packed_gather(&view.types, level->nodes, level->count, types);
    packed_gather(&graph->slots, level->edges, has_one_field ? 1 : level->count, slots);
    for (size_t i = 0, count = level->count; i < count;) {
        size_t step = has_one_field ? 0 : i;
        node_t parent = level->parents[step];
        uint64_t slot = slots[step], type = types[i];
        uint32_t from = mark_of(finder, climber, &view, parent), field = slot;
        if (from & MARK_HAS_ELEMENTS)
            field = field_of_slot(graph, graph_type(graph, parent), level->edges[step], slot);
        uint32_t mark = mark_after(finder, &view, from, field, type);
        // Neighbours mostly take the same step.
        do
            atomic_store_explicit(&view.marks[level->nodes[i++]], mark, memory_order_relaxed);
        while (
            i < count && types[i] == type &&
            (has_one_field || (slots[i] == slot && known_mark(&view, level->parents[i]) == from &&
                               !(from & MARK_HAS_ELEMENTS))));
    }
}

// Each step of a climb waits for the one before, so up to NODE_BATCH nodes climb side by side.
static void mark_batch(struct finder *finder, struct climber *climber, const node_t *nodes,
                       size_t count)
{
    struct level *levels = climber->levels, *top = levels;
    for (; count && top < levels + MAX_BATCHED_LEVELS; top++) {
        step_up(finder, climber, nodes, count, top);
        nodes = top->parents;
        count = top->has_one_field ? 1 : top->count;
    }
    while (top-- > levels) {
        if (top->has_one_field)
            step_down(finder, climber, top, true);
        else
            step_down(finder, climber, top, false);
    }
}

static void tally_batch(struct finder *finder, struct climber *climber, const node_t *nodes,
                        size_t count)
{
    const struct view view = view_of(finder, climber);
    mark_batch(finder, climber, nodes, count);
    const struct packed sizes = finder->graph->sizes;
    // Neighbours mostly have one mark.
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t mark = known_mark(&view, nodes[first]), size = 0;
        for (; end < count && known_mark(&view, nodes[end]) == mark; end++)
            size += packed_in_runs_at(&sizes, nodes[end]);
        tally_add(tally_at(&climber->by_mark, mark),
                  (struct tally){end - first, size * OBJECT_ALIGNMENT});
    }
}

static void group_piece(void *context, unsigned worker, size_t piece)
{
    _Static_assert(NODE_BATCH >= 2 * PACKED_GROUP, "a batch takes whole groups");
    struct finder *finder = context;
    struct range all = piece_range(piece, finder->graph->digraph.node_count);
    node_t nodes[NODE_BATCH] = {0};
    size_t count = 0;
    for (node_t first = all.start; first < all.end; first += PACKED_GROUP) {
        uint64_t bits = finder->selection.types
                            ? graph_group_of_types(finder->graph, finder->selection.types, first)
                            : UINT64_MAX >> excess(first + PACKED_GROUP, all.end);
        if (bits == UINT64_MAX) {
            for (node_t place = 0; place < PACKED_GROUP; place++)
                nodes[count + place] = first + place;
            count += PACKED_GROUP;
        } else {
            for (; bits; bits &= bits - 1)
                nodes[count++] = first + __builtin_ctzll(bits);
        }
        if (count > NODE_BATCH - PACKED_GROUP || first + PACKED_GROUP >= all.end) {
            tally_batch(finder, &finder->climbers[worker], nodes, count);
            count = 0;
        }
    }
}

static void mark_listed_piece(void *context, unsigned worker, size_t piece)
{
    struct finder *finder = context;
    struct range places = piece_range(piece, finder->selection.node_count);
    for (size_t i = places.start; i < places.end; i += NODE_BATCH)
        mark_batch(finder, &finder->climbers[worker], finder->selection.nodes + i,
                   min_u64(places.end - i, NODE_BATCH));
}

// Cores that meet mark a node twice, so the marks are counted afterwards.
static void count_piece(void *context, unsigned worker, size_t piece)
{
    struct finder *finder = context;
    const uint32_t *marks = (const uint32_t *)finder->by_node;
    tally_list *counts = &finder->climbers[worker].marked;
    struct range nodes = piece_range(piece, finder->graph->digraph.node_count);
    // The marks go on to a whole group, and most groups have only one.
    for (size_t first = nodes.start; first < nodes.end; first += PACKED_GROUP) {
        uint32_t others = 0;
        for (size_t place = 0; place < PACKED_GROUP; place++)
            others |= marks[first + place] ^ marks[first];
        for (size_t place = 0; place < (others ? PACKED_GROUP : 1); place++)
            tally_at(counts, marks[first + place] / MARK_STEP)->count += others ? 1 : PACKED_GROUP;
    }
}

static bool count_marked(struct path_tree *tree, struct finder *finder, struct error *error)
{
    if (!parallel_for(piece_count(tree->graph->digraph.node_count), count_piece, finder, error))
        return false;
    for (unsigned worker = 0; worker < parallel_workers(); worker++) {
        const tally_list *counts = &finder->climbers[worker].marked;
        for (size_t number = FIRST_SHAPE; number < counts->count; number++)
            tree->shapes.items[tree->index_by_mark[number]].count += counts->items[number].count;
    }
    return true;
}

static void add_shape(struct path_tree *tree, const struct finder *finder,
                      const struct tally *by_mark, node_t node)
{
    uint32_t number = tree->marks[node] / MARK_STEP;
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
    const struct tally *own = by_mark + (size_t)MARK_STEP * number;
    shape.tally = *own;
    tally_add(&shape.tally, own[MARK_CHAINED]);
    shape.chained = own[MARK_CHAINED].count;
    shape.count = finder->selection.takes_all ? shape.tally.count : 0;
    tree->index_by_mark[number] = tree->shapes.count;
    vector_push(&tree->shapes, shape);
}

// Goes along the search only until every shape has its examples.
static void list_shapes(struct path_tree *tree, const struct finder *finder)
{
    struct tally *by_mark = memory_new(MARK_STEP * finder->shapes.count, sizeof *by_mark);
    for (unsigned worker = 0; worker < parallel_workers(); worker++)
        for (size_t mark = 0; mark < finder->climbers[worker].by_mark.count; mark++)
            tally_add(&by_mark[mark & ~(size_t)MARK_HAS_ELEMENTS],
                      finder->climbers[worker].by_mark.items[mark]);
    tree->index_by_mark = memory_new(finder->shapes.count, sizeof *tree->index_by_mark);
    vector_push(&tree->shapes, (struct path_shape){.thread = NO_THREAD, .tally = by_mark[0]});
    size_t lacking = 0;
    for (size_t number = FIRST_SHAPE; number < finder->shapes.count; number++)
        lacking += 1 + (by_mark[MARK_STEP * number + MARK_CHAINED].count > 0);

    const node_t *order = tree->paths->order, *end = order + tree->paths->reached;
    const uint32_t *marks = tree->marks;
    for (uint32_t mark = 0; order < end && lacking; order++) {
        node_t node = *order;
        if (end - order > NODE_BATCH)
            __builtin_prefetch(&marks[order[NODE_BATCH]]);
        if (marks[node] == mark)
            continue;
        mark = marks[node];
        if (mark && !tree->index_by_mark[mark / MARK_STEP]) {
            add_shape(tree, finder, by_mark, node);
            lacking--;
        }
        struct tally *unmet = &by_mark[mark & ~(uint32_t)MARK_HAS_ELEMENTS];
        if ((mark & MARK_CHAINED) && unmet->count) {
            tree->shapes.items[tree->index_by_mark[mark / MARK_STEP]].nearest_chained = node;
            unmet->count = 0;
            lacking--;
        }
    }
    free(by_mark);
}

static void finder_deinit(struct finder *finder)
{
    for (struct climber *each = finder->climbers; each < finder->climbers + parallel_workers();
         each++) {
        vector_free(&each->by_mark);
        vector_free(&each->marked);
        vector_free(&each->trail);
    }
    free(finder->climbers);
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
    *tree = (struct path_tree){
        graph, paths,
        .marks = pages_new_touched(align_up(node_count, PACKED_GROUP), sizeof *tree->marks, error)};
    struct finder finder = {
        .graph = graph,
        .shortest_paths = paths,
        .selection = selection,
        .by_node = (_Atomic(uint32_t) *)tree->marks,
        .climbers = memory_new(parallel_workers(), sizeof *finder.climbers),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    vector_push(&finder.shapes, (struct turn){0}); // NO_SHAPE

    bool succeeded = tree->marks && digraph_list_sources(&graph->digraph, error);
    progress_begin("merging paths", 0);
    succeeded =
        succeeded &&
        (selection.nodes
             ? parallel_for(piece_count(selection.node_count), mark_listed_piece, &finder, error)
             : parallel_for(piece_count(node_count), group_piece, &finder, error));
    if (succeeded)
        list_shapes(tree, &finder);
    succeeded = succeeded && (!selection.nodes || count_marked(tree, &finder, error));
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
