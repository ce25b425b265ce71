/* Workloads on binary trees: two that mostly allocate, and one that mostly reads. */
#include "bench/collector/workloads.h"

enum {
    TICK_DEPTH = 9, /* the clock is read once for each subtree this deep: every few microseconds */
    TREES_DEPTH = 18,
    GCBENCH_STRETCH_DEPTH = 18,
    GCBENCH_DEPTH = 16,
    GCBENCH_DOUBLES = 500000,
    GCBENCH_ROUNDS = 4,
    WALK_NODES = 2000000,
    WALK_GARBAGE_TREES = 4000,
    WALK_ROUNDS = 40,
};

static struct tree *make_tree(struct worker *worker, int depth)
{
    if (!depth)
        return NEW(worker->thread, tree);
    if (depth == TICK_DEPTH)
        tick(worker);
    struct tree *left = make_tree(worker, depth - 1);
    struct tree *right = make_tree(worker, depth - 1);
    struct tree *tree = NEW(worker->thread, tree);
    STORE(tree->left, left);
    STORE(tree->right, right);
    return tree;
}

static int64_t count_nodes(struct worker *worker, const struct tree *tree, int depth)
{
    const struct tree *left = LOAD(tree->left);
    if (!left)
        return 1;
    if (depth == TICK_DEPTH)
        tick(worker);
    return 1 + count_nodes(worker, left, depth - 1) +
           count_nodes(worker, LOAD(tree->right), depth - 1);
}

int64_t binary_trees(struct worker *worker)
{
    int64_t sum = count_nodes(worker, make_tree(worker, TREES_DEPTH + 1), TREES_DEPTH + 1);
    struct tree *long_lived = make_tree(worker, TREES_DEPTH);
    for (int depth = 4; depth <= TREES_DEPTH; depth += 2) {
        for (int i = 0; i < 1 << (TREES_DEPTH - depth + 4); i++) {
            sum += count_nodes(worker, make_tree(worker, depth), depth);
            if (i % 64 == 0)
                tick(worker);
        }
    }
    return sum + count_nodes(worker, long_lived, TREES_DEPTH);
}

static struct tree *populate(struct worker *worker, struct tree *tree, int depth)
{
    if (!depth)
        return tree;
    if (depth == TICK_DEPTH)
        tick(worker);
    struct tree *left = NEW(worker->thread, node);
    STORE(tree->left, left);
    struct tree *right = NEW(worker->thread, node);
    STORE(tree->right, right);
    populate(worker, left, depth - 1);
    populate(worker, right, depth - 1);
    return tree;
}

static struct tree *make_nodes(struct worker *worker, int depth)
{
    if (!depth)
        return NEW(worker->thread, node);
    if (depth == TICK_DEPTH)
        tick(worker);
    struct tree *left = make_nodes(worker, depth - 1);
    struct tree *right = make_nodes(worker, depth - 1);
    struct tree *tree = NEW(worker->thread, node);
    STORE(tree->left, left);
    STORE(tree->right, right);
    return tree;
}

static int tree_size(int depth)
{
    return (1 << (depth + 1)) - 1;
}

/* Ellis, Kovac and Boehm's benchmark, with its usual parameters. */
static int64_t gcbench_round(struct worker *worker)
{
    int64_t sum = make_nodes(worker, GCBENCH_STRETCH_DEPTH) != NULL;
    struct tree *long_lived = populate(worker, NEW(worker->thread, node), GCBENCH_DEPTH);
    double *doubles = ELEMENTS(NEW_BYTES(worker->thread, GCBENCH_DOUBLES * sizeof(double)));
    for (int i = 0; i < GCBENCH_DOUBLES / 2; i++)
        doubles[i] = 1.0 / (i + 1);
    for (int depth = 4; depth <= GCBENCH_DEPTH; depth += 2) {
        int iterations = 2 * tree_size(GCBENCH_STRETCH_DEPTH) / tree_size(depth);
        for (int i = 0; i < 2 * iterations; i++) {
            struct tree *tree = i < iterations ? populate(worker, NEW(worker->thread, node), depth)
                                               : make_nodes(worker, depth);
            sum += LOAD(tree->left) != NULL;
            if (i % 64 == 0)
                tick(worker);
        }
    }
    return sum + count_nodes(worker, long_lived, GCBENCH_DEPTH) + (int64_t)(1 / doubles[1023]);
}

int64_t gcbench(struct worker *worker)
{
    int64_t sum = 0;
    for (int round = 0; round < GCBENCH_ROUNDS; round++)
        sum += gcbench_round(worker);
    return sum;
}

/* Parent first, as a parser would, and lopsided at random. */
static struct node *make_expression(struct worker *worker, int nodes)
{
    if (!nodes)
        return NULL;
    struct node *node = NEW(worker->thread, node);
    node->i = nodes;
    node->j = (int32_t)random_below(worker, 100);
    if (nodes >> TICK_DEPTH == 1)
        tick(worker);
    int on_left = (int)random_below(worker, (uint32_t)nodes);
    struct node *left = make_expression(worker, on_left);
    STORE(node->tree.left, left);
    struct node *right = make_expression(worker, nodes - 1 - on_left);
    STORE(node->tree.right, right);
    return node;
}

static int64_t evaluate(struct worker *worker, const struct node *node)
{
    if (!node)
        return 0;
    if (node->i >> TICK_DEPTH == 1)
        tick(worker);
    int64_t left = evaluate(worker, LOAD(node->tree.left));
    return node->j + left + evaluate(worker, LOAD(node->tree.right));
}

/* Shows what the order of copying does to a program that reads a tree after it is tenured. */
int64_t tree_walk(struct worker *worker)
{
    struct node *expression = make_expression(worker, WALK_NODES);
    int64_t sum = 0;
    for (int i = 0; i < WALK_GARBAGE_TREES; i++)
        sum += make_tree(worker, TICK_DEPTH) != NULL;
    for (int round = 0; round < WALK_ROUNDS; round++)
        sum += evaluate(worker, expression);
    return sum;
}
