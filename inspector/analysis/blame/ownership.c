#include "inspector/analysis/blame/ownership.h"

#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/graph/frontier.h"
#include "inspector/analysis/graph/slots.h"
#include "support/pages.h"

enum {
    CALLBACK_STAGE = 2,
    MAX_CHOOSY_STEPS = 64, // since a path that is refused is climbed again
};

enum {
    DELAY_ALL = 1, // it is a callback
    DELAY_WORDS = 2,
};

// Each stage starts from the roots before a kind. The third and those after it follow callbacks,
// and the last takes in conservative words.
static const enum root_kind STAGE_ENDS[] = {ROOT_THREAD_STATIC, ROOT_FINALIZER,  ROOT_FINALIZER,
                                            ROOT_STACK,         ROOT_KIND_COUNT, ROOT_KIND_COUNT};

struct ownership *ownership_create(const struct graph *graph, struct error *error)
{
    struct shortest_paths *paths = shortest_paths_create(graph->digraph.node_count, error);
    if (!paths)
        return NULL;
    struct heap *heap = graph->heap;
    struct ownership *ownership = memory_new(1, sizeof *ownership);
    *ownership = (struct ownership){graph, paths, .delays = memory_new(heap->types.count, 1)};
    bool *is_delayed = memory_new(heap->types.count, sizeof *is_delayed);
    bool *is_leaf = memory_new(heap->types.count, sizeof *is_leaf);
    for (size_t i = 0; i < heap->types.count; i++) {
        is_leaf[i] = !layout_has_references(&heap->types.items[i]->layout);
        ownership->delays[i] =
            (type_is_callback(heap, heap->types.items[i]) ? DELAY_ALL : 0) |
            (layout_has_conservative_words(&heap->types.items[i]->layout) ? DELAY_WORDS : 0);
        is_delayed[i] = ownership->delays[i];
    }
    ownership->delayed = graph_nodes_of_types(graph, is_delayed);
    ownership->frontier = frontier_create(graph, paths, ownership->delayed);
    free(is_delayed);
    ownership->leaves = graph_nodes_of_types(graph, is_leaf);
    VECTOR_EACH(ephemeron, &graph->ephemerons)
        ownership->leaves[ephemeron->key / 64] &= ~(UINT64_C(1) << (ephemeron->key % 64));
    free(is_leaf);
    return ownership;
}

void ownership_destroy(struct ownership *ownership)
{
    if (!ownership)
        return;
    shortest_paths_destroy(ownership->paths);
    frontier_destroy(ownership->frontier);
    free(ownership->delays);
    free(ownership->delayed);
    free(ownership->leaves);
    vector_free(&ownership->words);
    vector_free(&ownership->callbacks);
    vector_free(&ownership->after_statics.words);
    vector_free(&ownership->after_statics.callbacks);
    free(ownership);
}

// Roots are sorted by kind.
static size_t roots_before(const struct graph *graph, enum root_kind kind)
{
    size_t low = 0, high = graph->digraph.roots.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (graph_root_kind(graph, middle) < kind)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_link_of_own_type(const struct graph *graph, node_t node)
{
    const struct digraph *digraph = &graph->digraph;
    EDGE_EACH(edge, digraph, node)
        if (graph_type_index(graph, digraph->targets[edge]) == graph_type_index(graph, node))
            return true;
    return false;
}

// Sets to 1 each of `links` that another object of its type refers to.
static void mark_bookmarks(const struct graph *graph, const bool *is_link_type, struct map *links)
{
    const struct digraph *digraph = &graph->digraph;
    NODE_OF_TYPES_EACH(node, graph, is_link_type) {
        EDGE_EACH(edge, digraph, node) {
            node_t target = digraph->targets[edge];
            uint64_t *is_bookmark = map_find(links, target);
            if (is_bookmark && target != node &&
                graph_type_index(graph, target) == graph_type_index(graph, node))
                *is_bookmark = 1;
        }
    }
}

// A static that points into the middle of a linked list is a bookmark, and the list's head owns the
// rest of it. Otherwise the blame would move from one to the other whenever the bookmark did.
// Returns a map by node, with 1 for a bookmark.
static struct map find_bookmarks(const struct graph *graph, size_t static_count)
{
    const struct digraph *digraph = &graph->digraph;
    struct map links = {0};
    bool *is_link_type = memory_new(graph->heap->types.count, sizeof *is_link_type);
    for (size_t i = 0; i < static_count; i++) {
        node_t node = digraph->roots.items[i];
        if (graph_type(graph, node)->layout.shape == SHAPE_PLAIN &&
            has_link_of_own_type(graph, node)) {
            is_link_type[graph_type_index(graph, node)] = true;
            *map_at(&links, node) = 0;
        }
    }
    if (links.count)
        mark_bookmarks(graph, is_link_type, &links);
    free(is_link_type);
    return links;
}

static void start_stage(struct ownership *ownership)
{
    const struct graph *graph = ownership->graph;
    if (ownership->stage == 1) {
        ownership->after_statics.reached = ownership->paths->reached;
        vector_append(&ownership->after_statics.words, &ownership->words);
        vector_append(&ownership->after_statics.callbacks, &ownership->callbacks);
    }
    size_t end = roots_before(graph, STAGE_ENDS[ownership->stage]);
    struct map bookmarks = ownership->stage++ ? (struct map){0} : find_bookmarks(graph, end);
    bool is_last = ownership->stage == COUNT_OF(STAGE_ENDS);
    for (size_t i = 0; i < end; i++) {
        if (graph_root_is_undeclared(graph, i) != is_last)
            continue;
        node_t node = graph->digraph.roots.items[i];
        const uint64_t *is_bookmark = map_find(&bookmarks, node);
        if (!is_bookmark || !*is_bookmark)
            shortest_paths_add(ownership->paths, node, WAY_START);
    }
    map_free(&bookmarks);
}

static inline void follow_edges(struct shortest_paths *paths, const struct digraph *digraph,
                                struct edges edges)
{
    const node_t *targets = digraph->targets;
    for (size_t edge = edges.first; edge < edges.end; edge++)
        shortest_paths_add(paths, targets[edge], WAY_EDGE + edge);
}

static void follow(struct ownership *ownership, node_t node)
{
    const struct graph *graph = ownership->graph;
    if (!(ownership->delays[graph_type_index(graph, node)] & DELAY_WORDS)) {
        follow_edges(ownership->paths, &graph->digraph, digraph_edges(&graph->digraph, node));
        return;
    }
    EDGE_EACH(edge, &graph->digraph, node) {
        if (shortest_paths_reach(ownership->paths, graph->digraph.targets[edge]))
            continue;
        if (edge_is_conservative(graph, node, edge))
            vector_push(&ownership->words, edge);
        else
            shortest_paths_add(ownership->paths, graph->digraph.targets[edge], WAY_EDGE + edge);
    }
}

// False if they are too many to follow at once.
static ALWAYS_INLINE bool follow_or_leave(struct ownership *ownership, struct shortest_paths *paths,
                                          const struct digraph *digraph, struct edges edges)
{
    if (edges.end - edges.first > PROGRESS_STEP) {
        ownership->rest = edges;
        return false;
    }
    follow_edges(paths, digraph, edges);
    return true;
}

// The same for the next node in the order.
static ALWAYS_INLINE bool visit(struct ownership *ownership, struct shortest_paths *paths,
                                const struct digraph *digraph, node_t node)
{
    struct edges edges = digraph_edges(digraph, node);
    if (edges.first == edges.end)
        return true;
    unsigned delay = node_is_among(ownership->delayed, node)
                         ? ownership->delays[graph_type_index(ownership->graph, node)]
                         : 0;
    if (delay & DELAY_ALL) {
        vector_push(&ownership->callbacks, node);
    } else if (delay) {
        *ownership->paths = *paths;
        follow(ownership, node);
        *paths = *ownership->paths;
    } else {
        return follow_or_leave(ownership, paths, digraph, edges);
    }
    return true;
}

// Whether the two are neighbours whose edges can be followed as one stretch.
static inline bool go_together(const uint64_t *delayed, node_t node, node_t next)
{
    return next == node + 1 && !node_is_among(delayed, node) && !node_is_among(delayed, next);
}

// These two return the new count of expanded nodes. Each works on a copy of the paths, which the
// compiler can keep in registers.
__attribute__((noinline)) static size_t visit_in_order(struct ownership *ownership, size_t next,
                                                       size_t end)
{
    const struct digraph *digraph = &ownership->graph->digraph;
    const uint64_t *leaves = ownership->leaves, *delayed = ownership->delayed;
    struct shortest_paths paths = *ownership->paths;
    // A list's links come one at a time, so it goes on among those that it adds itself.
    for (bool goes_on = true; goes_on && next < min_u64(end, paths.reached);) {
        node_t first = paths.order[next++], last = first;
        if (node_is_among(leaves, first))
            continue;
        for (size_t stop = min_u64(end, paths.reached);
             next < stop && go_together(delayed, last, paths.order[next]); next++)
            last++;
        goes_on = last == first
                      ? visit(ownership, &paths, digraph, first)
                      : follow_or_leave(ownership, &paths, digraph,
                                        (struct edges){digraph_first_edge(digraph, first),
                                                       digraph_first_edge(digraph, last + 1)});
    }
    *ownership->paths = paths;
    return next;
}

// Leaves in the frontier the offers that were taken.
__attribute__((noinline)) static size_t take_offers(struct ownership *ownership,
                                                    struct frontier *frontier)
{
    struct shortest_paths paths = *ownership->paths;
    for (size_t part = 0; part < frontier->part_count; part++) {
        struct offer *offers = frontier->parts[part].items, *taken = offers;
        for (const struct offer *offer = offers, *end = offers + frontier->parts[part].count;
             offer < end; offer++) {
            if (offer->way) {
                *taken = *offer;
                taken += shortest_paths_claim(&paths, offer->node);
            } else if (!visit(ownership, &paths, &ownership->graph->digraph,
                              paths.order[offer->node])) {
                frontier->places.end = offer->node + 1;
                frontier->part_count = part + 1;
                break;
            }
        }
        frontier->parts[part].count = taken - offers;
    }
    *ownership->paths = paths;
    return frontier->places.end;
}

// Follows a bounded number of the nodes that wait, and stops at one with very many edges.
static void expand_nodes(struct ownership *ownership)
{
    const struct shortest_paths *paths = ownership->paths;
    size_t next = ownership->expanded;
    for (size_t last = next + PROGRESS_STEP;
         next < min_u64(paths->reached, last) && ownership->rest.first == ownership->rest.end;) {
        size_t end = min_u64(paths->reached, next + NODE_BATCH);
        if (!nodes_are_scattered(&ownership->graph->digraph, paths->order + next, end - next)) {
            next = visit_in_order(ownership, next, next + NODE_BATCH);
        } else {
            frontier_list(ownership->frontier, (struct range){next, min_u64(paths->reached, last)});
            next = take_offers(ownership, ownership->frontier);
            frontier_set_ways(ownership->frontier);
        }
    }
    ownership->expanded = next;
}

// False if no node waits.
static bool expand(struct ownership *ownership)
{
    struct edges *rest = &ownership->rest;
    struct edges part = {rest->first, min_u64(rest->end, (uint64_t)rest->first + PROGRESS_STEP)};
    rest->first = part.end;
    if (part.first < part.end) {
        struct shortest_paths paths = *ownership->paths;
        follow_edges(&paths, &ownership->graph->digraph, part);
        *ownership->paths = paths;
    } else if (ownership->expanded < ownership->paths->reached) {
        expand_nodes(ownership);
    } else {
        return false;
    }
    return true;
}

// Takes steps, showing progress, until `wanted` has an owner or a step is false.
static bool repeat(bool (*step)(struct ownership *), struct ownership *ownership, node_t wanted,
                   struct error *error)
{
    for (node_t shown = ownership->expanded;
         (wanted == NO_NODE || !shortest_paths_reach(ownership->paths, wanted)) && step(ownership);
         shown = ownership->expanded)
        if (!progress_advance(ownership->expanded - shown, error))
            return false;
    return true;
}

// Nodes that are no longer reached keep their ways until they are reached again.
static void go_back_to_statics(struct ownership *ownership)
{
    struct shortest_paths *paths = ownership->paths;
    while (paths->reached > ownership->after_statics.reached) {
        node_t node = paths->order[--paths->reached];
        paths->is_reached[node / 64] &= ~(UINT64_C(1) << (node % 64));
    }
    ownership->expanded = paths->reached;
    ownership->stage = 1;
    vector_append(&ownership->words, &ownership->after_statics.words);
    vector_append(&ownership->callbacks, &ownership->after_statics.callbacks);
    ownership->after_statics.words.count = ownership->after_statics.callbacks.count = 0;
}

// Takes over the path that a node had before, whose steps then wait as callbacks do. With
// `spares_collections` it refuses a path that would hand a collection to a root, since some later
// node may have it in a field.
static bool adopt_path(struct ownership *ownership, node_t node, bool spares_collections)
{
    const struct graph *graph = ownership->graph;
    size_t first = ownership->callbacks.count;
    for (size_t steps = 0; !shortest_paths_reach(ownership->paths, node); steps++) {
        vector_push(&ownership->callbacks, node);
        edge_t edge = shortest_paths_edge(ownership->paths, node);
        if (spares_collections &&
            (steps == MAX_CHOOSY_STEPS ||
             (edge == NO_EDGE && type_is_collection(graph_type(graph, node))))) {
            ownership->callbacks.count = first;
            return false;
        }
        if (edge == NO_EDGE)
            break;
        node = digraph_source(&graph->digraph, edge);
    }
    for (size_t i = ownership->callbacks.count; i-- > first;)
        shortest_paths_claim(ownership->paths, ownership->callbacks.items[i]);
    ownership->expanded = ownership->paths->reached;
    return true;
}

bool ownership_prefer(struct ownership *ownership, const node_t *nodes, size_t count,
                      struct error *error)
{
    go_back_to_statics(ownership);
    progress_begin("tracing from the roots", ownership->paths->node_count - ownership->expanded);
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < 2 * count; i++) {
        node_t node = nodes[i < count ? i : i - count];
        if (adopt_path(ownership, node, i < count))
            follow(ownership, node);
        succeeded = repeat(expand, ownership, NO_NODE, error);
    }
    progress_end();
    return succeeded && ownership_extend(ownership, NO_NODE, error);
}

bool ownership_step(struct ownership *ownership)
{
    if (expand(ownership))
        return true;
    if (ownership->callbacks.count && ownership->stage > CALLBACK_STAGE) {
        VECTOR_EACH(callback, &ownership->callbacks)
            follow(ownership, *callback);
        ownership->callbacks.count = 0;
    } else if (ownership->stage < COUNT_OF(STAGE_ENDS)) {
        start_stage(ownership);
    } else if (ownership->words.count) {
        VECTOR_EACH(edge, &ownership->words)
            shortest_paths_add(ownership->paths, ownership->graph->digraph.targets[*edge],
                               WAY_EDGE + *edge);
        ownership->words.count = 0;
    } else {
        return false;
    }
    return true;
}

static bool search(struct ownership *ownership, node_t wanted, struct error *error)
{
    progress_begin("tracing from the roots", ownership->paths->node_count - ownership->expanded);
    bool succeeded = repeat(ownership_step, ownership, wanted, error);
    progress_end();
    return succeeded;
}

struct whole_search {
    struct ownership *ownership;
    struct shortest_paths before;
};

// Whoever wants every owner goes on to climb many paths, so an idle core prepares for that.
static void search_or_prepare(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct whole_search *whole = context;
    if (index == 0) {
        search(whole->ownership, NO_NODE, NULL);
        return;
    }
    if (!whole->before.reached) {
        pages_populate(whole->before.ways, whole->before.node_count * sizeof *whole->before.ways);
        pages_populate(whole->before.order, whole->before.node_count * sizeof(node_t));
    }
    digraph_list_sources(&whole->ownership->graph->digraph, NULL);
}

bool ownership_extend(struct ownership *ownership, node_t wanted, struct error *error)
{
    if (wanted != NO_NODE)
        return search(ownership, wanted, error);
    return parallel_for(2, search_or_prepare, &(struct whole_search){ownership, *ownership->paths},
                        error);
}
