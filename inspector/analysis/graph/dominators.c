// Semidominators as Lengauer and Tarjan find them, then each dominator as the nearest ancestor that
// is not below the semidominator: O(e log n) on any graph.
//
// Most nodes are lone leaves, whose one referrer is their dominator. They take no part. A vertex is
// a run of nodes in depth-first order: its head, and the lone leaves that the search meets right
// after it. These are children of the head or, if that is a lone leaf itself, its siblings.
// Vertices are numbered in that order; vertex 0 is the root of all roots.
#include "inspector/analysis/graph/dominators.h"

#include "inspector/analysis/graph/look_ahead.h"
#include "inspector/analysis/walk/object.h"
#include "support/pages.h"
#include "support/parallel.h"

typedef uint32_t vertex_t;

// In `starts`, for a vertex whose head is a lone leaf.
#define HEAD_IS_LEAF (UINT32_C(1) << 31)

enum {
    READ_AHEAD = 128, // edges: objects are often met in the order in which they lie
    MOST_WAITING = 256,
    FETCHED_TOGETHER = 128,
    MOST_FETCHED = 8 * FETCHED_TOGETHER,
    FETCHED_LEVELS = 4,
};

// The run that has a section's first position. Until the section is finished, `nodes` has a vertex
// wherever its run does not follow that of the vertex before, and otherwise zeros.
struct section_start {
    vertex_t vertex;
    preorder_t position;
};

// A list of the sources of backward edges. Most have one, so the last is its own list; a longer
// list is the complement of an index. There are too few edges for these to meet.
typedef uint32_t link_t;

// Memory sets the limit here, so these serve one purpose after another.
union scratch {
    struct {
        vertex_t flipped_semi; // the complement of the earliest vertex that leads here, or 0
        link_t backward;       // 0 if there is no such edge
    } search;
    struct {
        vertex_t ancestor;
        vertex_t least_semi; // from here up to the ancestor, without it
    } forest;
    struct {
        vertex_t target; // an ancestor in the dominator tree
        uint32_t length; // how many levels up
    } jump;
};

static inline void offer_semi(union scratch *target, vertex_t semi)
{
    target->search.flipped_semi = max_u64(target->search.flipped_semi, (vertex_t)~semi);
}

// An edge from a later vertex to an earlier one. Only these need a list: one that leads to a
// later vertex is a candidate semidominator as it stands.
struct backward_edge {
    vertex_t source;
    link_t next;
};

// An edge back to the parent, which trees and two-way lists are full of, is only this bit in
// `parents`.
#define LEADS_TO_PARENT (UINT32_C(1) << 31)
// The same bit later says that the semidominator is not the parent, and so is in `semis`.
#define HAS_OWN_SEMI LEADS_TO_PARENT

struct solver {
    struct dominator_tree *tree;
    const struct digraph *graph;
    const struct shared_nodes *shared;
    vertex_t *vertices; // by a shared node's number
    vertex_t count;
    vertex_t *parents; // in the search; then the dominators; then the tree's `ends`
    vertex_t *semis;   // the last is of the earliest vertex
    union scratch *scratch;
    struct backward_edge *backward;
    uint32_t backward_count;
};

struct descent {
    vertex_t vertex;
    node_t node, parent;
    edge_t edge, end;
};

struct met_edge {
    vertex_t source, target;
};

struct search {
    struct solver *solver;
    struct digraph graph;
    struct shared_nodes shared;
    vertex_t *vertices;
    struct descent *stack;
    uint32_t *starts;
    vertex_t *parents;
    // Edges to vertices that were met before. The search need not wait for them to be noted.
    struct met_edge *waiting, *waiting_end;
    node_t *met, *met_end;
    size_t count;
};

static ALWAYS_INLINE vertex_t add_vertex(struct search *search, vertex_t parent, bool is_leaf)
{
    search->starts[search->count] = (search->met_end - search->met) | (is_leaf ? HEAD_IS_LEAF : 0);
    search->parents[search->count] = parent;
    return search->count++;
}

static void note_edges(struct solver *solver, const struct met_edge *edge,
                       const struct met_edge *end)
{
    union scratch *scratch = solver->scratch;
    struct backward_edge *backward = solver->backward;
    uint32_t count = solver->backward_count;
    for (const struct met_edge *ahead = edge; solver->graph->is_scattered && ahead < end; ahead++)
        __builtin_prefetch(&scratch[ahead->target], 1);
    for (; edge < end; edge++) {
        union scratch *target = &scratch[edge->target];
        if (edge->source <= edge->target) {
            offer_semi(target, edge->source);
        } else if (!target->search.backward) {
            target->search.backward = edge->source;
        } else {
            backward[count] = (struct backward_edge){edge->source, target->search.backward};
            target->search.backward = ~count++;
        }
    }
    solver->backward_count = count;
}

// For an edge to a shared node. False if the search has been there.
static ALWAYS_INLINE bool enter_shared(struct search *search, vertex_t source, node_t node)
{
    vertex_t *target = &search->vertices[shared_node_number(&search->shared, node)];
    if (!*target) {
        *target = search->count;
        return true;
    }
    *search->waiting_end++ = (struct met_edge){source, *target};
    if (search->waiting_end == search->waiting + MOST_WAITING) {
        note_edges(search->solver, search->waiting, search->waiting_end);
        search->waiting_end = search->waiting;
    }
    return false;
}

static ALWAYS_INLINE bool descend_from(struct search *search, node_t root, struct error *error)
{
    const struct digraph *graph = &search->graph;
    struct descent *top = search->stack;
    struct descent at = {add_vertex(search, 0, false), root, NO_NODE,
                         digraph_first_edge(graph, root), digraph_first_edge(graph, root + 1)};
    *top = at;
    *search->met_end++ = root;
    bool has_run = true; // the latest vertex is one that the lone leaves of `at` may join
    for (;;) {
        if (at.edge == at.end) {
            if (top == search->stack)
                return true;
            at = *--top;
            has_run = false;
        }
        edge_t edge = at.edge++;
        if (__builtin_expect(edge % EDGES_AHEAD == 0, 0)) {
            if (edge % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
                return false;
            if (at.end - edge >= EDGES_AHEAD &&
                nodes_are_scattered(graph, graph->targets + edge, EDGES_AHEAD))
                look_ahead(search->solver->graph, search->solver->shared, search->vertices, edge);
        }
        node_t node = graph->targets[edge];
        if (node_is_lone_leaf(&search->shared, node)) {
            if (__builtin_expect(!has_run, 0))
                add_vertex(search, at.vertex, true);
            has_run = true;
            *search->met_end++ = node;
        } else if (__builtin_expect(node == at.parent, 0)) {
            search->parents[at.vertex] |= LEADS_TO_PARENT;
        } else if (!node_is_shared(&search->shared, node) ||
                   enter_shared(search, at.vertex, node)) {
            node_t parent = top->node;
            top->edge = at.edge;
            top += at.edge < at.end;
            struct edges edges = digraph_edges(graph, node);
            __builtin_prefetch(graph->targets + edges.first + READ_AHEAD);
            *top = at = (struct descent){add_vertex(search, at.vertex, false), node, parent,
                                         edges.first, edges.end};
            has_run = true;
            *search->met_end++ = node;
        }
    }
}

// Out of line, so that its loop has the registers to itself.
__attribute__((noinline)) static bool search_depth_first(struct solver *solver, size_t most,
                                                         struct error *error)
{
    struct dominator_tree *tree = solver->tree;
    struct met_edge waiting[MOST_WAITING];
    // All by value, so that the compiler can keep it in registers.
    struct search search = {
        .solver = solver,
        .graph = *solver->graph,
        .shared = *solver->shared,
        .vertices = solver->vertices,
        .stack = pages_new(most, sizeof(struct descent), error),
        .starts = tree->starts,
        .parents = solver->parents,
        .waiting = waiting,
        .waiting_end = waiting,
        .met = tree->met,
        .met_end = tree->met + 1,
        .count = 1,
    };
    bool succeeded = search.stack;
    VECTOR_EACH(root, &solver->graph->roots)
        if (succeeded && enter_shared(&search, 0, *root))
            succeeded = descend_from(&search, *root, error);
    note_edges(solver, waiting, search.waiting_end);
    solver->count = search.count;
    tree->starts[search.count] = search.met_end - search.met;
    free(search.stack);
    return succeeded;
}

// The least semidominator on the path from `vertex` up to, but without, the first vertex that is
// not after `current`. Halves the path.
static inline vertex_t least_semi_above(union scratch *scratch, vertex_t vertex, vertex_t current)
{
    vertex_t least = UINT32_MAX;
    while (vertex > current) {
        union scratch *at = &scratch[vertex];
        if (at->forest.ancestor > current) {
            union scratch above = scratch[at->forest.ancestor];
            at->forest.least_semi = min_u64(at->forest.least_semi, above.forest.least_semi);
            at->forest.ancestor = above.forest.ancestor;
        }
        least = min_u64(least, at->forest.least_semi);
        vertex = at->forest.ancestor;
    }
    return least;
}

static inline struct backward_edge first_of(const struct solver *solver, link_t list)
{
    return list < solver->count ? (struct backward_edge){list, 0} : solver->backward[~list];
}

// Goes along the backward edges of the FETCHED_TOGETHER vertices up to `last` side by side, and
// some way up from their sources, so that the cache misses overlap.
static void fetch_backward_edges(const struct solver *solver, vertex_t last)
{
    uint32_t queue[MOST_FETCHED];
    size_t count = 0;
    for (vertex_t v = last + 1 - FETCHED_TOGETHER; v <= last; v++)
        count += (queue[count] = solver->scratch[v].search.backward) != 0;
    // Edges that were listed close together are fetched without help.
    if (!count || queue[0] - queue[count - 1] + MOST_FETCHED < 2 * MOST_FETCHED)
        return;
    for (size_t i = 0; i < count; i++) {
        struct backward_edge edge = first_of(solver, queue[i]);
        __builtin_prefetch(&solver->scratch[queue[i] = edge.source]);
        if (count < MOST_FETCHED)
            count += (queue[count] = edge.next) != 0;
    }
    for (int level = 0; level < FETCHED_LEVELS; level++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            kept +=
                queue[i] > last && (queue[kept] = solver->scratch[queue[i]].forest.ancestor) > last;
        count = kept;
    }
}

// Returns the end of `semis`, or NULL if cancelled.
static vertex_t *find_semidominators(struct solver solver, struct error *error)
{
    vertex_t *end = solver.semis;
    union scratch *scratch = solver.scratch;
    bool is_tangled = solver.backward_count > solver.count / 4 * 3;
    for (vertex_t v = solver.count - 1; v > 0; v--) {
        if (is_tangled && v % FETCHED_TOGETHER == FETCHED_TOGETHER - 1)
            fetch_backward_edges(&solver, v);
        vertex_t semi = min_u64((vertex_t)~scratch[v].search.flipped_semi,
                                solver.parents[v] & ~LEADS_TO_PARENT);
        for (struct backward_edge edge = {.next = scratch[v].search.backward}; edge.next;) {
            edge = first_of(&solver, edge.next);
            semi = min_u64(semi, least_semi_above(scratch, edge.source, v));
        }
        vertex_t parent = solver.parents[v];
        if (parent & LEADS_TO_PARENT) {
            parent = solver.parents[v] -= LEADS_TO_PARENT;
            offer_semi(&scratch[parent], semi);
        }
        scratch[v].forest.ancestor = parent;
        scratch[v].forest.least_semi = semi;
        if (semi != parent) {
            *end++ = semi;
            solver.parents[v] |= HAS_OWN_SEMI;
        }
        if (v % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
            return NULL;
    }
    return end;
}

// Jumps are 1, 3, 7, 15... levels long, as the digits of a skew binary number are, so any ancestor
// is a logarithmic number of steps away.
static bool find_dominators(struct solver solver, const vertex_t *semis_end, struct error *error)
{
    union scratch *scratch = solver.scratch;
    vertex_t *dominators = solver.parents;
    for (vertex_t v = 1; v < solver.count; v++) {
        vertex_t above = solver.parents[v];
        if (above & HAS_OWN_SEMI) {
            vertex_t semi = *--semis_end;
            for (above -= HAS_OWN_SEMI; above > semi;)
                above = scratch[above].jump.target >= semi ? scratch[above].jump.target
                                                           : dominators[above];
            dominators[v] = above;
        }
        // Only the search's parents are ever climbed from.
        if (v + 1 < solver.count && (solver.parents[v + 1] & ~HAS_OWN_SEMI) == v) {
            union scratch near = scratch[above], far = scratch[near.jump.target];
            bool joins = near.jump.length == far.jump.length;
            scratch[v].jump.target = joins ? far.jump.target : above;
            scratch[v].jump.length = joins ? 2 * near.jump.length + 1 : 1;
        }
        if (v % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
            return false;
    }
    return true;
}

static inline uint32_t run_start(const uint32_t *starts, vertex_t vertex)
{
    return starts[vertex] & ~HEAD_IS_LEAF;
}

static inline uint32_t run_length(const uint32_t *starts, vertex_t vertex)
{
    return (starts[vertex + 1] - starts[vertex]) & ~HEAD_IS_LEAF;
}

// A dominator comes before what it dominates, so two sweeps give sizes and then positions.
static bool lay_out(struct solver solver, struct error *error)
{
    struct dominator_tree *tree = solver.tree;
    const uint32_t *starts = tree->starts;
    const vertex_t *dominators = solver.parents;
    // How many positions lie under a vertex's run; then, where its next child goes.
    preorder_t *below = pages_new_touched(solver.count, sizeof *below, error);
    preorder_t *next = below, *ends = tree->ends;
    if (!below)
        return false;
    for (vertex_t v = solver.count - 1; v > 0;) {
        vertex_t above = dominators[v];
        preorder_t sum = 0;
        for (; v > 0 && dominators[v] == above; v--)
            sum += below[v] + run_length(starts, v);
        below[above] += sum;
    }
    ends[0] = tree->count = 1 + below[0];
    tree->section_starts = memory_new(tree->count / TREE_SECTION + 1, sizeof *tree->section_starts);
    node_t *nodes = tree->nodes = pages_new_touched(tree->count, sizeof *nodes, error);
    next[0] = 1;
    preorder_t last_end = 0;
    for (vertex_t v = 1; nodes && v < solver.count; v++) {
        vertex_t above = dominators[v];
        preorder_t position = next[above], run_end = position + run_length(starts, v);
        next[above] = ends[v] = run_end + below[v];
        next[v] = run_end;
        if (position != last_end)
            nodes[position] = v;
        last_end = run_end;
        for (size_t first = align_up(position, TREE_SECTION); first < run_end;
             first += TREE_SECTION)
            tree->section_starts[first / TREE_SECTION] = (struct section_start){v, position};
    }
    free(below);
    return nodes;
}

// Any other node may be a head, and be followed by a run of its lone siblings.
static size_t most_vertices(const struct digraph *graph, const struct shared_nodes *shared)
{
    size_t leaves = shared->lone_leaf_count, others = graph->node_count - leaves;
    return 1 + others + min_u64(leaves, others);
}

struct searching {
    struct solver *solver;
    size_t most_vertices, likely_vertices, most_met;
    struct error *error;
    bool has_succeeded;
};

// The search keeps one core busy, and another spares it the page faults. With no other they come
// first, since a page that is read before it is written takes two.
static void search_or_populate(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct searching *searching = context;
    const struct dominator_tree *tree = searching->solver->tree;
    if (index == 1) {
        searching->has_succeeded =
            search_depth_first(searching->solver, searching->most_vertices, searching->error);
        return;
    }
    pages_populate(searching->solver->scratch, searching->likely_vertices * sizeof(union scratch));
    pages_populate(tree->met, searching->most_met * sizeof *tree->met);
    pages_populate(tree->starts, searching->likely_vertices * sizeof *tree->starts);
    pages_populate(tree->ends, searching->likely_vertices * sizeof *tree->ends);
}

bool dominator_tree_init(struct dominator_tree *tree, const struct digraph *graph,
                         struct error *error)
{
    *tree = (struct dominator_tree){0};
    struct shared_nodes shared;
    progress_begin("finding shared objects", 0);
    bool succeeded = shared_nodes_find(&shared, graph, error);
    progress_end();
    if (!succeeded) {
        shared_nodes_free(&shared);
        return false;
    }
    size_t most = most_vertices(graph, &shared), edges = digraph_edge_count(graph);
    // The first edge into a node is not backward, unless the node is a root.
    size_t most_backward = edges - shared.target_count + graph->roots.count;
    size_t most_met = 1 + min_u64(graph->node_count, shared.target_count + graph->roots.count);
    tree->met = pages_new(most_met, sizeof *tree->met, error);
    tree->starts = pages_new(most + 1, sizeof *tree->starts, error);
    tree->ends = pages_new(most, sizeof *tree->ends, error);
    struct solver solver = {
        .tree = tree,
        .graph = graph,
        .shared = &shared,
        .vertices = pages_new_touched(shared.numbers, sizeof(vertex_t), error),
        .parents = tree->ends,
        .scratch = pages_new(most, sizeof *solver.scratch, error),
        .backward = pages_new(most_backward, sizeof *solver.backward, error),
    };
    succeeded = tree->met && tree->starts && tree->ends && solver.vertices && solver.scratch &&
                solver.backward;
    progress_begin("finding dominators", edges + 2 * most);
    struct searching searching = {&solver, most, graph->node_count - shared.lone_leaf_count,
                                  most_met, .error = error};
    succeeded = succeeded && parallel_step(2, search_or_populate, &searching, error) &&
                searching.has_succeeded;
    shared_nodes_free(&shared);
    free(solver.vertices);
    // Only now, since the search's own arrays would otherwise add to the peak.
    solver.semis = succeeded ? pages_new(solver.count, sizeof *solver.semis, error) : NULL;
    const vertex_t *semis_end = solver.semis ? find_semidominators(solver, error) : NULL;
    free(solver.backward);
    succeeded = semis_end && find_dominators(solver, semis_end, error);
    free(solver.scratch);
    free(solver.semis);
    succeeded = succeeded && lay_out(solver, error);
    progress_end();
    return succeeded;
}

void dominator_tree_deinit(struct dominator_tree *tree)
{
    free(tree->nodes);
    free(tree->met);
    free(tree->starts);
    free(tree->ends);
    free(tree->section_starts);
}

// Runs mostly stay in the order of the search, and are then copied together.
preorder_t dominator_tree_finish(const struct dominator_tree *solved, preorder_t first,
                                 uint32_t descendants[TREE_SECTION])
{
    const struct dominator_tree tree = *solved;
    struct section_start start = tree.section_starts[first / TREE_SECTION];
    size_t end = min_u64(tree.count, (size_t)first + TREE_SECTION), at = start.position;
    preorder_t reach = end;
    memset(descendants, 0, TREE_SECTION * sizeof *descendants);
    for (vertex_t vertex = start.vertex; at < end;) {
        size_t from = max_u64(at, first), shift = run_start(tree.starts, vertex) - at;
        do {
            if (at >= first && !(tree.starts[vertex] & HEAD_IS_LEAF)) {
                descendants[at - first] = tree.ends[vertex] - (at + 1);
                reach = max_u64(reach, tree.ends[vertex]);
            }
            at = run_start(tree.starts, ++vertex) - shift;
        } while (at < end && !tree.nodes[at]);
        memcpy(tree.nodes + from, tree.met + (from + shift),
               (min_u64(at, end) - from) * sizeof(node_t));
        vertex = at < end ? tree.nodes[at] : 0;
    }
    return reach;
}
