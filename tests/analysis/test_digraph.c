// Dominators and shortest paths against their definitions, on seeded random graphs.
#include "inspector/analysis/graph/dominators.h"
#include "inspector/analysis/graph/shortest_paths.h"
#include "support/parallel.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include <cmocka.h>

enum {
    ROUNDS = 3000,
    MAX_NODES = 48,
    FAR = 1000,
    LONG_LENGTH = 2000000
};

static unsigned seed;

static uint32_t below(uint32_t bound)
{
    return (uint32_t)((uint64_t)rand_r(&seed) * bound / (RAND_MAX + UINT64_C(1)));
}

static struct digraph empty_graph(node_t nodes, size_t most_edges)
{
    return (struct digraph){.node_count = nodes,
                            .first_edge = memory_new(nodes + 1, sizeof(edge_t)),
                            .targets = memory_new(most_edges, sizeof(node_t))};
}

static void free_graph(struct digraph *graph)
{
    free(graph->first_edge);
    free(graph->targets);
    vector_free(&graph->roots);
}

// Near targets make deep graphs, and far ones make tangled graphs.
static struct digraph random_graph(void)
{
    node_t nodes = 1 + below(MAX_NODES);
    uint32_t degrees = 2 + below(4), reach = below(2) ? nodes : 6;
    struct digraph graph = empty_graph(nodes, (size_t)nodes * degrees);
    edge_t edge = 0;
    for (node_t node = 0; node < nodes; node++) {
        for (uint32_t left = below(degrees); left > 0; left--)
            graph.targets[edge++] = (node + 2 * nodes - 2 + below(reach)) % nodes;
        graph.first_edge[node + 1] = edge;
    }
    for (uint32_t left = below(4); left > 0; left--)
        vector_push(&graph.roots, below(nodes));
    return graph;
}

// Distances from the roots, never entering a node that is `barred`.
static void relax(const struct digraph *graph, const bool *barred, uint32_t *distances)
{
    for (node_t node = 0; node < MAX_NODES; node++)
        distances[node] = FAR;
    for (size_t i = 0; i < graph->roots.count; i++)
        if (!barred[graph->roots.items[i]])
            distances[graph->roots.items[i]] = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (node_t node = 0; node < graph->node_count; node++) {
            for (edge_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1];
                 edge++) {
                node_t target = graph->targets[edge];
                if (!barred[target] && distances[node] + 1 < distances[target]) {
                    distances[target] = distances[node] + 1;
                    changed = true;
                }
            }
        }
    }
}

static void a_node_dominates_what_is_lost_without_it(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct digraph graph = random_graph();
        struct dominator_tree tree;
        assert_true(dominator_tree_init(&tree, &graph, NULL));
        bool barred[MAX_NODES] = {0};
        uint32_t whole[MAX_NODES], without[MAX_NODES];
        relax(&graph, barred, whole);
        for (node_t removed = 0; removed < graph.node_count; removed++) {
            preorder_t position = tree.positions[removed];
            assert_int_equal(position != 0, whole[removed] < FAR);
            barred[removed] = true;
            relax(&graph, barred, without);
            barred[removed] = false;
            for (node_t node = 0; position && node < graph.node_count; node++)
                assert_int_equal(tree.positions[node] >= position &&
                                     tree.positions[node] < tree.ends[position],
                                 whole[node] < FAR && without[node] == FAR);
        }
        dominator_tree_deinit(&tree);
        free_graph(&graph);
    }
}

static void paths_towards_a_node_are_shortest(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct digraph graph = random_graph();
        node_t source = below(graph.node_count), target = below(graph.node_count);
        graph.roots.count = 0;
        vector_push(&graph.roots, source);
        uint32_t distances[MAX_NODES], length = 0;
        relax(&graph, (bool[MAX_NODES]){0}, distances);
        struct inverse *inverse = inverse_build(&graph, NULL);
        struct shortest_paths *towards = shortest_paths_towards(inverse, target, NULL);
        node_t at = source;
        for (edge_t edge; (edge = shortest_paths_edge(towards, at)) != NO_EDGE; length++) {
            assert_int_equal(digraph_source(&graph, edge), at);
            at = graph.targets[edge];
        }
        assert_int_equal(at == target ? length : FAR, distances[target]);
        shortest_paths_destroy(towards);
        inverse_destroy(inverse);
        free_graph(&graph);
    }
}

// A long two-way list whose last node, and the root, both point at every leaf. Algorithms that
// recurse overflow the stack on it, and those that climb the tree take quadratic time.
static void a_long_list_with_shared_leaves_is_ordinary(void **state)
{
    (void)state;
    struct digraph graph = empty_graph(2 * LONG_LENGTH, 4 * LONG_LENGTH);
    edge_t edge = 0;
    for (node_t node = 0; node < graph.node_count; node++) {
        if (node + 1 < LONG_LENGTH)
            graph.targets[edge++] = node + 1;
        if (node > 0 && node < LONG_LENGTH)
            graph.targets[edge++] = node - 1;
        for (node_t leaf = 0; (node == 0 || node == LONG_LENGTH - 1) && leaf < LONG_LENGTH; leaf++)
            graph.targets[edge++] = LONG_LENGTH + leaf;
        graph.first_edge[node + 1] = edge;
    }
    vector_push(&graph.roots, 0);
    struct dominator_tree tree;
    assert_true(dominator_tree_init(&tree, &graph, NULL));
    assert_int_equal(tree.ends[tree.positions[0]] - tree.positions[0], 2 * LONG_LENGTH);
    assert_int_equal(tree.ends[tree.positions[1]] - tree.positions[1], LONG_LENGTH - 1);
    dominator_tree_deinit(&tree);
    free_graph(&graph);
}

static void a_cancellation_ends_the_work_on_one_large_array(void **state)
{
    (void)state;
    struct digraph graph = empty_graph(1, LONG_LENGTH);
    graph.first_edge[1] = LONG_LENGTH;
    struct inverse *inverse = inverse_build(&graph, NULL);
    progress_set_cancelled(true);
    assert_null(inverse_build(&graph, NULL));
    assert_null(shortest_paths_towards(inverse, 0, NULL));
    progress_set_cancelled(false);
    assert_null(progress_read(&(unsigned){0}));
    inverse_destroy(inverse);
    free_graph(&graph);
}

int main(void)
{
    const char *given = getenv("SEED");
    seed = given ? strtoul(given, NULL, 10) : (unsigned)time(NULL);
    printf("SEED=%u\n", seed);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_dominates_what_is_lost_without_it),
        cmocka_unit_test(paths_towards_a_node_are_shortest),
        cmocka_unit_test(a_long_list_with_shared_leaves_is_ordinary),
        cmocka_unit_test(a_cancellation_ends_the_work_on_one_large_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
