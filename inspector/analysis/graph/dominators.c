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
#include "support/parallel.h"

typedef uint32_t vertex_t;

// A vertex's entry in `runs` is the sum of these. That in `heads` is a node or, if the head is a
// lone leaf, the edge to it.
enum {
    HEAD_IS_LEAF = 1,
    FOLLOWER = 2,
};

enum {
    READ_AHEAD = 128, // edges: objects are often met in the order in which they lie
    MOST_WAITING = 256,
    FETCHED_TOGETHER = 128,
    MOST_FETCHED = 8 * FETCHED_TOGETHER,
    FETCHED_LEVELS = 4,
};

// The run that has a section's first position. Every other starts within the section, and until
// that is finished, `nodes` has its vertex there.
struct section_start {
    vertex_t vertex;
    preorder_t position;
};

// Memory sets the limit here, so these serve one purpose after another.
union scratch {
    struct {
        vertex_t semi;           // the least of the earlier vertices that lead here
        uint32_t first_backward; // 1 + an index, or 0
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

// An edge from a later vertex to an earlier one. Only these need a list: one that leads to a
// later vertex is a candidate semidominator as it stands.
struct backward_edge {
    vertex_t source;
    uint32_t next; // 1 + the index of the next edge into the same vertex
};

// An edge back to the parent, which trees and two-way lists are full of, is only this bit in
// `parents`.
#define LEADS_TO_PARENT (UINT32_C(1) << 31)

struct solver {
    struct dominator_tree *tree;
    vertex_t count;
    vertex_t *parents; // in the search; then the dominators; then the tree's `ends`
    vertex_t *semis;
    union scratch *scratch;
    struct backward_edge *backward;
    uint32_t backward_count;
};

struct descent {
    vertex_t vertex;
    node_t parent;
    edge_t edge, end;
};

struct met_edge {
    vertex_t source, target;
};

struct search {
    struct solver solver;
    struct digraph graph;
    struct shared_nodes shared;
    vertex_t *vertices; // by a shared node's number
    struct descent *stack;
    uint32_t *heads;
    uint8_t *runs;
    vertex_t host; // whose lone leaves may join the latest run
    // Edges to vertices that were met before. The search need not wait for them to be noted.
    struct met_edge *waiting;
    size_t waiting_count;
};

static ALWAYS_INLINE vertex_t add_vertex(struct search *search, vertex_t parent, uint32_t head,
                                         bool is_leaf)
{
    vertex_t vertex = search->solver.count++;
    search->heads[vertex] = head;
    search->runs[vertex] = is_leaf ? HEAD_IS_LEAF : 0;
    search->solver.parents[vertex] = search->solver.scratch[vertex].search.semi = parent;
    search->host = is_leaf ? parent : vertex;
    return vertex;
}

// Returns the new count of backward edges.
static uint32_t note_edges(const struct met_edge *edges, size_t count, union scratch *scratch,
                           struct backward_edge *backward, uint32_t backward_count)
{
    for (const struct met_edge *edge = edges; edge < edges + count; edge++) {
        union scratch *target = &scratch[edge->target];
        if (edge->source > edge->target) {
            backward[backward_count++] =
                (struct backward_edge){edge->source, target->search.first_backward};
            target->search.first_backward = backward_count;
        } else if (edge->source < target->search.semi) {
            target->search.semi = edge->source;
        }
    }
    return backward_count;
}

static ALWAYS_INLINE void note_waiting(struct search *search)
{
    struct solver *solver = &search->solver;
    solver->backward_count = note_edges(search->waiting, search->waiting_count, solver->scratch,
                                        solver->backward, solver->backward_count);
    search->waiting_count = 0;
}

// For an edge to a shared node. False if the search has been there.
static ALWAYS_INLINE bool enter_shared(struct search *search, vertex_t source, node_t node)
{
    vertex_t *target = &search->vertices[shared_node_number(&search->shared, node)];
    if (!*target) {
        *target = search->solver.count;
        return true;
    }
    __builtin_prefetch(&search->solver.scratch[*target], 1);
    search->waiting[search->waiting_count++] = (struct met_edge){source, *target};
    if (search->waiting_count == MOST_WAITING)
        note_waiting(search);
    return false;
}

static ALWAYS_INLINE bool descend_from(struct search *search, node_t root, struct error *error)
{
    const struct digraph *graph = &search->graph;
    struct descent *top = search->stack;
    struct descent at = {add_vertex(search, 0, root, false), NO_NODE,
                         digraph_first_edge(graph, root), digraph_first_edge(graph, root + 1)};
    while (at.edge < at.end || top > search->stack) {
        if (at.edge == at.end)
            at = *--top;
        edge_t edge = at.edge++;
        if (edge % EDGES_AHEAD == 0) {
            if (edge % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
                return false;
            if (at.end - edge >= EDGES_AHEAD &&
                nodes_are_scattered(graph, graph->targets + edge, EDGES_AHEAD))
                look_ahead(search->solver.tree->graph, &search->solver.tree->shared,
                           search->vertices, edge);
        }
        node_t node = graph->targets[edge];
        if (node_is_lone_leaf(&search->shared, node)) {
            uint8_t *run = &search->runs[search->solver.count - 1];
            if (search->host == at.vertex && *run <= UINT8_MAX - FOLLOWER)
                *run += FOLLOWER;
            else
                add_vertex(search, at.vertex, edge, true);
        } else if (node == at.parent) {
            search->solver.parents[at.vertex] |= LEADS_TO_PARENT;
        } else if (!node_is_shared(&search->shared, node) ||
                   enter_shared(search, at.vertex, node)) {
            if (at.edge < at.end)
                *top++ = at;
            struct edges edges = digraph_edges(graph, node);
            __builtin_prefetch(graph->targets + edges.first + READ_AHEAD);
            node_t parent = search->heads[at.vertex];
            at = (struct descent){add_vertex(search, at.vertex, node, false), parent, edges.first,
                                  edges.end};
        }
    }
    return true;
}

// Out of line, so that its loop has the registers to itself.
__attribute__((noinline)) static bool search_depth_first(struct solver *solver, struct error *error)
{
    struct dominator_tree *tree = solver->tree;
    struct met_edge waiting[MOST_WAITING];
    // All by value, so that the compiler can keep it in registers.
    struct search search = {
        .solver = *solver,
        .graph = *tree->graph,
        .shared = tree->shared,
        .vertices = pages_new_touched(tree->shared.numbers, sizeof(vertex_t), error),
        .stack = pages_new(tree->most_vertices, sizeof(struct descent), error),
        .heads = tree->heads,
        .runs = tree->runs,
        .waiting = waiting,
    };
    bool succeeded = search.vertices && search.stack;
    VECTOR_EACH(root, &tree->graph->roots)
        if (succeeded && enter_shared(&search, 0, *root))
            succeeded = descend_from(&search, *root, error);
    note_waiting(&search);
    *solver = search.solver;
    free(search.vertices);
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

// Goes along the backward edges of the FETCHED_TOGETHER vertices up to `last` side by side, and
// some way up from their sources, so that the cache misses overlap.
static void fetch_backward_edges(const struct solver *solver, vertex_t last)
{
    uint32_t queue[MOST_FETCHED];
    size_t count = 0;
    for (vertex_t v = last + 1 - FETCHED_TOGETHER; v <= last; v++)
        count += (queue[count] = solver->scratch[v].search.first_backward) != 0;
    // Edges that were listed close together are fetched without help.
    if (!count || queue[0] - queue[count - 1] + MOST_FETCHED < 2 * MOST_FETCHED)
        return;
    for (size_t i = 0; i < count; i++) {
        struct backward_edge edge = solver->backward[queue[i] - 1];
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

static bool find_semidominators(struct solver solver, struct error *error)
{
    union scratch *scratch = solver.scratch;
    bool is_tangled = solver.backward_count / 3 > solver.count / 2;
    for (vertex_t v = solver.count - 1; v > 0; v--) {
        if (is_tangled && v % FETCHED_TOGETHER == FETCHED_TOGETHER - 1)
            fetch_backward_edges(&solver, v);
        vertex_t semi = scratch[v].search.semi;
        for (uint32_t i = scratch[v].search.first_backward; i; i = solver.backward[i - 1].next)
            semi = min_u64(semi, least_semi_above(scratch, solver.backward[i - 1].source, v));
        vertex_t parent = solver.parents[v];
        if (parent & LEADS_TO_PARENT) {
            parent = solver.parents[v] -= LEADS_TO_PARENT;
            scratch[parent].search.semi = min_u64(scratch[parent].search.semi, semi);
        }
        scratch[v].forest.ancestor = parent;
        scratch[v].forest.least_semi = solver.semis[v] = semi;
        if (v % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
            return false;
    }
    return true;
}

// Jumps are 1, 3, 7, 15... levels long, as the digits of a skew binary number are, so any ancestor
// is a logarithmic number of steps away.
static bool find_dominators(struct solver solver, struct error *error)
{
    union scratch *scratch = solver.scratch;
    vertex_t *dominators = solver.parents;
    for (vertex_t v = 1; v < solver.count; v++) {
        vertex_t above = solver.parents[v], semi = solver.semis[v];
        solver.semis[v] = 0;
        while (above > semi)
            above =
                scratch[above].jump.target >= semi ? scratch[above].jump.target : dominators[above];
        dominators[v] = above;
        // Only the search's parents are ever climbed from.
        if (v + 1 < solver.count && solver.parents[v + 1] == v) {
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

static inline uint32_t run_length(uint8_t run)
{
    return 1 + run / FOLLOWER;
}

// A dominator comes before what it dominates, so two sweeps give sizes and then positions.
static bool lay_out(struct solver solver, struct error *error)
{
    struct dominator_tree *tree = solver.tree;
    const uint8_t *runs = tree->runs;
    const vertex_t *dominators = solver.parents;
    // How many positions lie under a vertex's run; then, where its next child goes.
    preorder_t *below = solver.semis, *next = below, *ends = tree->ends;
    for (vertex_t v = solver.count - 1; v > 0; v--)
        below[dominators[v]] += below[v] + run_length(runs[v]);
    ends[0] = tree->count = 1 + below[0];
    tree->section_starts = memory_new(tree->count / TREE_SECTION + 1, sizeof *tree->section_starts);
    node_t *nodes = tree->nodes = pages_new_touched(tree->count, sizeof *nodes, error);
    next[0] = 1;
    for (vertex_t v = 1; nodes && v < solver.count; v++) {
        vertex_t above = dominators[v];
        preorder_t position = next[above], run_end = position + run_length(runs[v]);
        next[above] = ends[v] = run_end + below[v];
        next[v] = run_end;
        nodes[position] = v;
        if ((position - 1) / TREE_SECTION != (run_end - 1) / TREE_SECTION)
            tree->section_starts[(run_end - 1) / TREE_SECTION] =
                (struct section_start){v, position};
    }
    return nodes;
}

// Any other node may be a head, and be followed by a run of its lone siblings. The rest of the runs
// follow full ones.
static size_t most_vertices(const struct digraph *graph, const struct shared_nodes *shared)
{
    size_t leaves = shared->lone_leaf_count, others = graph->node_count - leaves;
    return 1 + others + min_u64(leaves, others + leaves / (UINT8_MAX / FOLLOWER));
}

// The likely part is faulted in on every core, and not page by page in the search.
static void *vertex_array(size_t most, size_t likely, size_t size, struct error *error)
{
    void *array = pages_new(most, size, error);
    if (array)
        parallel_touch(array, likely * size);
    return array;
}

bool dominator_tree_init(struct dominator_tree *tree, const struct digraph *graph,
                         struct error *error)
{
    *tree = (struct dominator_tree){.graph = graph};
    progress_begin("finding shared objects", 0);
    bool succeeded = shared_nodes_find(&tree->shared, graph, error);
    progress_end();
    if (!succeeded)
        return false;
    size_t most = tree->most_vertices = most_vertices(graph, &tree->shared),
           edges = digraph_edge_count(graph);
    // The first edge into a node is not backward, unless the node is a root.
    size_t most_backward = edges - tree->shared.target_count + graph->roots.count;
    size_t likely = graph->node_count - tree->shared.lone_leaf_count;
    tree->heads = vertex_array(most, likely, sizeof *tree->heads, error);
    tree->runs = vertex_array(most, likely, sizeof *tree->runs, error);
    tree->ends = vertex_array(most, likely, sizeof *tree->ends, error);
    struct solver solver = {
        .tree = tree,
        .count = 1,
        .parents = tree->ends,
        .scratch = vertex_array(most, likely, sizeof *solver.scratch, error),
        .backward = pages_new(most_backward, sizeof *solver.backward, error),
    };
    succeeded = tree->heads && tree->runs && tree->ends && solver.scratch && solver.backward;
    progress_begin("finding dominators", edges + 2 * most);
    succeeded = succeeded && search_depth_first(&solver, error);
    // Only now, since the search's own arrays would otherwise add to the peak.
    solver.semis = succeeded ? pages_new_touched(solver.count, sizeof *solver.semis, error) : NULL;
    succeeded = solver.semis && find_semidominators(solver, error);
    free(solver.backward);
    succeeded = succeeded && find_dominators(solver, error);
    free(solver.scratch);
    succeeded = succeeded && lay_out(solver, error);
    free(solver.semis);
    progress_end();
    return succeeded;
}

void dominator_tree_deinit(struct dominator_tree *tree)
{
    free(tree->nodes);
    shared_nodes_free(&tree->shared);
    free(tree->heads);
    free(tree->runs);
    free(tree->ends);
    free(tree->section_starts);
}

// The positions of a run's lone leaves, counted from the start of a section, so that they may start
// below 0. The edges to them begin at `edge`, with only edges to shared nodes in between.
struct leaves {
    int32_t first, end;
    edge_t edge;
};

// In passes, so that each finds in the cache what the one before asked for.
void dominator_tree_finish(const struct dominator_tree *solved, preorder_t first,
                           uint64_t descendants[TREE_SECTION])
{
    const struct dominator_tree tree = *solved;
    const struct digraph graph = *tree.graph;
    struct section_start start = tree.section_starts[first / TREE_SECTION];
    node_t *nodes = tree.nodes + first;
    struct leaves lists[TREE_SECTION], *list_end = lists;
    node_t owners[TREE_SECTION] = {0}; // of each list whose edge is yet to be looked up
    memset(descendants, 0, TREE_SECTION * sizeof *descendants);
    ptrdiff_t count = min_u64(tree.count - first, TREE_SECTION);
    for (ptrdiff_t at = (ptrdiff_t)start.position - first; at < count;) {
        vertex_t vertex = at > 0 ? nodes[at] : start.vertex;
        uint32_t head = tree.heads[vertex];
        uint8_t run = tree.runs[vertex];
        if (at >= 0 && !(run & HEAD_IS_LEAF)) {
            nodes[at] = head;
            descendants[at] = tree.ends[vertex] - (first + at + 1);
        }
        if (!run) {
            at++;
            continue;
        }
        owners[list_end - lists] = run & HEAD_IS_LEAF ? 0 : head;
        *list_end++ =
            (struct leaves){at + !(run & HEAD_IS_LEAF), min_u64(at + run_length(run), count),
                            run & HEAD_IS_LEAF ? head : NO_EDGE};
        at += run_length(run);
    }
    if (nodes_are_scattered(&graph, owners, list_end - lists))
        packed_prefetch(&graph.first_edge, owners, list_end - lists);
    for (struct leaves *leaves = lists; leaves < list_end; leaves++) {
        if (leaves->edge == NO_EDGE)
            leaves->edge = digraph_first_edge(&graph, owners[leaves - lists]);
        __builtin_prefetch(&graph.targets[leaves->edge]);
    }
    for (const struct leaves *leaves = lists; leaves < list_end; leaves++) {
        const node_t *target = graph.targets + leaves->edge;
        for (ptrdiff_t place = leaves->first, end = leaves->end; place < end; place++, target++) {
            while (!node_is_lone_leaf(&tree.shared, *target))
                target++;
            if (place >= 0)
                nodes[place] = *target;
        }
    }
}
