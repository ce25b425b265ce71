// Lengauer and Tarjan's algorithm with path compression, O(e log n) on any graph. Vertices are
// nodes numbered in depth-first order from 1; vertex 0 is the root of all roots.
#include "inspector/analysis/graph/dominators.h"

#include "support/parallel.h"

typedef uint32_t vertex_t;

enum {
    SPARE_VERTICES = 2 // the root of roots, and the 8 bytes that end the tree's room
};

// An edge from a later vertex to an earlier one. Only these need a list: one that leads to a
// later vertex is a candidate semidominator as it stands.
struct backward_edge {
    vertex_t source;
    uint32_t next; // 1 + the index of the next edge into the same vertex
};

struct descent {
    vertex_t vertex;
    edge_t edge, end;
};

// Memory sets the limit here, so two members serve one purpose after another.
struct vertex {
    vertex_t ancestor; // the search's parent, until paths are compressed
    vertex_t semi;
    union {
        uint32_t first_backward; // until the vertex is dealt with
        vertex_t label;          // then, the vertex of least `semi` on the compressed path
    };
    union {
        vertex_t bucket;    // the first vertex that has this one as `semi`; then the next such
        vertex_t dominator; // once it has left its bucket
    };
};

struct solver {
    const struct digraph *graph;
    vertex_t *numbers; // by node
    struct vertex *vertices;
    vertex_t count;
    struct backward_edge *backward;
    uint32_t backward_count;
    void *stack; // of descents, then of vertices; touched only as deep as it gets
};

// Returns the target's vertex if it is new, else 0.
static inline vertex_t follow(struct solver *solver, vertex_t source, node_t target)
{
    vertex_t number = solver->numbers[target];
    if (!number) {
        number = solver->numbers[target] = solver->count++;
        solver->vertices[number].ancestor = solver->vertices[number].semi = source;
        return number;
    }
    struct vertex *vertex = &solver->vertices[number];
    if (source < vertex->semi) {
        vertex->semi = source;
    } else if (source > number) {
        solver->backward[solver->backward_count++] =
            (struct backward_edge){source, vertex->first_backward};
        vertex->first_backward = solver->backward_count;
    }
    return 0;
}

static bool search(struct solver *result, struct error *error)
{
    // A local copy, which the compiler can keep in registers.
    struct solver solver = *result;
    const edge_t *first_edge = solver.graph->first_edge;
    const node_t *targets = solver.graph->targets;
    struct descent *stack = solver.stack;
    VECTOR_EACH(root, &solver.graph->roots) {
        size_t depth = 0;
        struct descent at = {follow(&solver, 0, *root), first_edge[*root], first_edge[*root + 1]};
        while (at.vertex && (at.edge < at.end || depth)) {
            if (at.edge == at.end)
                at = stack[--depth];
            node_t target = targets[at.edge++];
            vertex_t found = follow(&solver, at.vertex, target);
            if (!found)
                continue;
            if (found % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
                return false;
            if (first_edge[target] == first_edge[target + 1])
                continue;
            if (at.edge < at.end)
                stack[depth++] = at;
            at = (struct descent){found, first_edge[target], first_edge[target + 1]};
        }
    }
    *result = solver;
    return true;
}

// The vertex of least `semi` on the path from `start` up to, but without, the first vertex that
// is not after `current`.
static inline vertex_t evaluate(struct solver *solver, vertex_t start, vertex_t current)
{
    struct vertex *vertices = solver->vertices;
    vertex_t *stack = solver->stack;
    size_t depth = 0;
    for (vertex_t v = start; vertices[v].ancestor > current; v = vertices[v].ancestor)
        stack[depth++] = v;
    while (depth) {
        struct vertex *below = &vertices[stack[--depth]];
        const struct vertex *above = &vertices[below->ancestor];
        if (vertices[above->label].semi < vertices[below->label].semi)
            below->label = above->label;
        below->ancestor = above->ancestor;
    }
    return vertices[start].label;
}

static inline void empty_bucket(struct solver *solver, vertex_t owner)
{
    struct vertex *vertices = solver->vertices;
    for (vertex_t v = vertices[owner].bucket, next; v; v = next) {
        next = vertices[v].bucket;
        vertex_t least = evaluate(solver, v, owner);
        vertices[v].dominator = vertices[least].semi < owner ? least : owner;
    }
}

static bool find_dominators(struct solver *solver, struct error *error)
{
    struct vertex *vertices = solver->vertices;
    for (vertex_t v = solver->count - 1; v > 0; v--) {
        struct vertex *vertex = &vertices[v];
        empty_bucket(solver, v);
        for (uint32_t i = vertex->first_backward; i; i = solver->backward[i - 1].next) {
            vertex_t least = evaluate(solver, solver->backward[i - 1].source, v);
            if (vertices[least].semi < vertex->semi)
                vertex->semi = vertices[least].semi;
        }
        vertex->label = v;
        if (vertex->semi == vertex->ancestor) {
            vertex->dominator = vertex->semi;
        } else {
            vertex->bucket = vertices[vertex->semi].bucket;
            vertices[vertex->semi].bucket = v;
        }
        if (v % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
            return false;
    }
    empty_bucket(solver, 0);
    return true;
}

// By vertex. These take over the vertices' memory, since sweeps over plain arrays are quicker.
struct layout {
    preorder_t *sizes; // of the subtree, without the vertex itself
    // First how many positions the later siblings' subtrees take, then where the own subtree ends.
    preorder_t *ends;
    struct dominator_tree *tree;
};

// Entry v of the result overwrites a part of vertex v / 4, which has been read by then.
static vertex_t *settle_dominators(struct solver *solver)
{
    vertex_t *dominators = (vertex_t *)solver->vertices;
    const struct vertex *vertices = solver->vertices;
    for (vertex_t v = 1, count = solver->count; v < count; v++) {
        vertex_t candidate = vertices[v].dominator;
        dominators[v] = candidate == vertices[v].semi ? candidate : dominators[candidate];
    }
    return dominators;
}

static void place_nodes(void *context, unsigned worker, size_t piece)
{
    (void)worker;
    const struct layout *layout = context;
    struct dominator_tree *tree = layout->tree;
    size_t end = min_u64((piece + 1) * PROGRESS_STEP, tree->node_count);
    for (size_t node = piece * PROGRESS_STEP; node < end; node++) {
        vertex_t v = tree->positions[node];
        if (!v)
            continue;
        preorder_t subtree_end = layout->ends[v], position = subtree_end - layout->sizes[v] - 1;
        tree->positions[node] = position;
        tree->ends[position] = subtree_end;
    }
}

// A dominator comes before what it dominates, so two sweeps give sizes and then positions.
static bool lay_out(struct solver *solver, struct dominator_tree *tree, struct error *error)
{
    size_t count = tree->count = solver->count;
    vertex_t *dominators = settle_dominators(solver);
    preorder_t *sizes = memset(dominators + count, 0, count * sizeof *sizes), *ends = sizes + count;
    for (size_t v = count - 1; v > 0; v--) {
        ends[v] = sizes[dominators[v]];
        sizes[dominators[v]] += sizes[v] + 1;
    }
    ends[0] = count;
    for (size_t v = 1; v < count; v++)
        ends[v] = ends[dominators[v]] - ends[v];

    tree->ends = ends + count + sizeof(uint64_t) / sizeof *ends;
    tree->ends[0] = count;
    return parallel_for(((size_t)tree->node_count + PROGRESS_STEP - 1) / PROGRESS_STEP, place_nodes,
                        &(struct layout){sizes, ends, tree}, error);
}

bool dominator_tree_init(struct dominator_tree *tree, const struct digraph *graph,
                         struct error *error)
{
    size_t nodes = graph->node_count, edges = digraph_edge_count(graph);
    progress_begin("finding dominators", 2 * nodes);
    *tree = (struct dominator_tree){
        .node_count = nodes,
        .positions = pages_new_touched(nodes, sizeof(preorder_t), error),
        .room = pages_new_touched(nodes + SPARE_VERTICES, sizeof(struct vertex), error),
    };
    struct solver solver = {
        .graph = graph,
        .numbers = tree->positions,
        .vertices = tree->room,
        .count = 1,
        .backward = pages_new(edges, sizeof *solver.backward, error),
        .stack = pages_new(nodes, sizeof(struct descent), error),
    };
    bool succeeded = solver.numbers && solver.vertices && solver.backward && solver.stack;
    succeeded = succeeded && search(&solver, error) && find_dominators(&solver, error);
    pages_free(solver.backward, edges, sizeof *solver.backward);
    pages_free(solver.stack, nodes, sizeof(struct descent));
    succeeded = succeeded && lay_out(&solver, tree, error);
    progress_end();
    if (!succeeded)
        dominator_tree_deinit(tree);
    return succeeded;
}

void dominator_tree_drop_positions(struct dominator_tree *tree)
{
    pages_free(tree->positions, tree->node_count, sizeof *tree->positions);
    tree->positions = NULL;
}

void dominator_tree_deinit(struct dominator_tree *tree)
{
    dominator_tree_drop_positions(tree);
    pages_free(tree->room, (size_t)tree->node_count + SPARE_VERTICES, sizeof(struct vertex));
    *tree = (struct dominator_tree){0};
}
