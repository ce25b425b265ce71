// Dominators, shortest paths and packed arrays against their definitions, on seeded random data.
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
    MAX_LEAVES = 3 * TREE_SECTION,
    FAR = 1000,
    LONG_LENGTH = 2000000
};

static unsigned seed;

static uint32_t below(uint32_t bound)
{
    return (uint32_t)((uint64_t)rand_r(&seed) * bound / (RAND_MAX + UINT64_C(1)));
}

// `first_edge` has an entry for each node, and one more. Takes it and `targets`.
static struct digraph make_graph(node_t nodes, edge_t *first_edge, node_t *targets)
{
    struct digraph graph = {
        .node_count = nodes, .targets = targets, .sources = memory_new(1, sizeof(struct packed))};
    struct packer *packers = packers_create(&graph.first_edge, nodes + 1);
    for (node_t node = 0; node <= nodes; node++)
        packer_put(packers, node, first_edge[node]);
    assert_true(packers_finish(packers, NULL));
    free(first_edge);
    return graph;
}

static void free_graph(struct digraph *graph)
{
    packed_free(&graph->first_edge);
    packed_free(graph->sources);
    free(graph->sources);
    free(graph->targets);
    vector_free(&graph->roots);
}

// Near targets make deep graphs, and far ones make tangled graphs. The leaves come after the other
// nodes. Most have one referrer, and lie in bursts between its other edges.
static struct digraph random_graph(node_t leaves)
{
    node_t inner = 1 + below(MAX_NODES), nodes = inner + leaves, next_leaf = inner;
    uint32_t degrees = 2 + below(4), reach = below(2) ? inner : 6;
    edge_t *first_edge = memory_new(nodes + 1, sizeof *first_edge);
    VECTOR(node_t) targets = {0};
    for (node_t node = 0; node < nodes; node++) {
        for (uint32_t left = node < inner ? below(degrees) : 0; left > 0; left--) {
            if (!leaves || below(4))
                vector_push(&targets, (node + 2 * inner - 2 + below(reach)) % inner);
            for (uint32_t burst = below(2) * below(2 * leaves / inner + 3);
                 burst > 0 && next_leaf < nodes; burst--)
                vector_push(&targets, below(16) ? next_leaf++ : inner + below(leaves));
        }
        first_edge[node + 1] = targets.count;
    }
    struct digraph graph = make_graph(nodes, first_edge, targets.items);
    for (uint32_t left = below(4); left > 0; left--)
        vector_push(&graph.roots, below(below(8) ? inner : nodes));
    return graph;
}

// Distances from the roots.
static void relax(const struct digraph *graph, uint32_t *distances)
{
    for (node_t node = 0; node < MAX_NODES; node++)
        distances[node] = FAR;
    for (size_t i = 0; i < graph->roots.count; i++)
        distances[graph->roots.items[i]] = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (node_t node = 0; node < graph->node_count; node++) {
            EDGE_EACH(edge, graph, node) {
                node_t target = graph->targets[edge];
                if (distances[node] + 1 < distances[target]) {
                    distances[target] = distances[node] + 1;
                    changed = true;
                }
            }
        }
    }
}

// Numbers the nodes from 1 in depth-first order, never entering `barred`.
static void number_from(const struct digraph *graph, node_t node, node_t barred, uint32_t *numbers,
                        uint32_t *count)
{
    if (node == barred || numbers[node])
        return;
    numbers[node] = ++*count;
    EDGE_EACH(edge, graph, node)
        number_from(graph, graph->targets[edge], barred, numbers, count);
}

static uint32_t *number_without(const struct digraph *graph, node_t barred)
{
    uint32_t *numbers = memory_new(graph->node_count, sizeof *numbers), count = 0;
    VECTOR_EACH(root, &graph->roots)
        number_from(graph, *root, barred, numbers, &count);
    return numbers;
}

struct plain_tree {
    preorder_t count;
    preorder_t *positions; // by node
    node_t *nodes;
    preorder_t *ends;
};

static struct plain_tree find_tree(const struct digraph *graph)
{
    struct dominator_tree tree;
    assert_true(dominator_tree_init(&tree, graph, NULL));
    preorder_t count = tree.count;
    struct plain_tree plain = {count, memory_new(graph->node_count, sizeof(preorder_t)),
                               memory_new(count, sizeof(node_t)),
                               memory_new(count, sizeof(preorder_t))};
    // Backwards, since sections must not depend on the earlier ones.
    uint32_t descendants[TREE_SECTION];
    for (preorder_t position = count; position-- > 0;) {
        if (position + 1 == count || (position + 1) % TREE_SECTION == 0)
            dominator_tree_finish(&tree, position - position % TREE_SECTION, descendants);
        plain.ends[position] = position + 1 + descendants[position % TREE_SECTION];
    }
    for (preorder_t position = 1; position < count; position++) {
        node_t node = plain.nodes[position] = tree.nodes[position];
        assert_int_equal(plain.positions[node], 0);
        plain.positions[node] = position;
    }
    dominator_tree_deinit(&tree);
    return plain;
}

static void free_tree(struct plain_tree *tree)
{
    free(tree->positions);
    free(tree->nodes);
    free(tree->ends);
}

static void check_subtree(const struct digraph *graph, const struct plain_tree *tree, node_t top)
{
    preorder_t first = tree->positions[top], end = tree->ends[first];
    if (digraph_first_edge(graph, top) == digraph_first_edge(graph, top + 1)) {
        assert_int_equal(end, first + 1);
        return;
    }
    uint32_t *without = number_without(graph, top);
    for (preorder_t position = 1; position < tree->count; position++)
        if ((position >= first && position < end) != !without[tree->nodes[position]])
            fail_msg("node %u is misplaced against node %u", tree->nodes[position], top);
    free(without);
}

static void a_node_dominates_what_is_lost_without_it(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        parallel_set_workers(round % 50 ? 1 : 3);
        struct digraph graph =
            random_graph(round % 32 ? below(2) * below(MAX_NODES) : below(MAX_LEAVES));
        struct plain_tree tree = find_tree(&graph);
        uint32_t *numbers = number_without(&graph, NO_NODE);
        assert_int_equal(tree.ends[0], tree.count);
        for (node_t node = 0; node < graph.node_count; node++) {
            assert_int_equal(tree.positions[node] != 0, numbers[node] != 0);
            if (numbers[node])
                check_subtree(&graph, &tree, node);
        }
        // Siblings are in the order of the search.
        for (preorder_t parent = 0; parent < tree.count; parent++)
            for (preorder_t child = parent + 1;
                 child < tree.ends[parent] && tree.ends[child] < tree.ends[parent];
                 child = tree.ends[child])
                assert_true(numbers[tree.nodes[child]] < numbers[tree.nodes[tree.ends[child]]]);
        free(numbers);
        free_tree(&tree);
        free_graph(&graph);
    }
}

static void each_edge_knows_its_source(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS / 100; round++) {
        // Stretches without edges, with a few each, and with very many.
        node_t nodes = 1 + below(20000);
        edge_t *first_edge = memory_new(nodes + 1, sizeof *first_edge);
        for (node_t node = 0, degrees = 0; node < nodes; node++) {
            degrees = below(100) ? degrees : below(2) * below(12);
            first_edge[node + 1] = first_edge[node] + below(below(3000) ? degrees : 50000);
        }
        struct digraph graph = make_graph(nodes, first_edge, NULL);
        assert_true(round % 4 == 0 || digraph_list_sources(&graph, NULL));
        for (node_t node = 0; node < nodes; node++) {
            struct edges edges = digraph_edges(&graph, node);
            assert_int_equal(edges.first, digraph_first_edge(&graph, node));
            assert_int_equal(edges.end, digraph_first_edge(&graph, node + 1));
            EDGE_EACH(edge, &graph, node)
                assert_int_equal(digraph_source(&graph, edge), node);
        }
        free_graph(&graph);
    }
}

static void paths_towards_a_node_are_shortest(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct digraph graph = random_graph(0);
        node_t source = below(graph.node_count), target = below(graph.node_count);
        graph.roots.count = 0;
        vector_push(&graph.roots, source);
        uint32_t distances[MAX_NODES], length = 0;
        relax(&graph, distances);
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
    edge_t *first_edge = memory_new(2 * LONG_LENGTH + 1, sizeof *first_edge), edge = 0;
    node_t *targets = memory_new(4 * LONG_LENGTH, sizeof *targets);
    for (node_t node = 0; node < 2 * LONG_LENGTH; node++) {
        if (node + 1 < LONG_LENGTH)
            targets[edge++] = node + 1;
        if (node > 0 && node < LONG_LENGTH)
            targets[edge++] = node - 1;
        for (node_t leaf = 0; (node == 0 || node == LONG_LENGTH - 1) && leaf < LONG_LENGTH; leaf++)
            targets[edge++] = LONG_LENGTH + leaf;
        first_edge[node + 1] = edge;
    }
    struct digraph graph = make_graph(2 * LONG_LENGTH, first_edge, targets);
    vector_push(&graph.roots, 0);
    digraph_judge_scatter(&graph);
    assert_false(graph.is_scattered);
    struct plain_tree tree = find_tree(&graph);
    assert_int_equal(tree.ends[tree.positions[0]] - tree.positions[0], 2 * LONG_LENGTH);
    assert_int_equal(tree.ends[tree.positions[1]] - tree.positions[1], LONG_LENGTH - 1);
    free_tree(&tree);
    free_graph(&graph);
}

// Under one wide node, each inner node has a lone leaf and a few edges to any others.
static struct digraph scattered_graph(node_t inner)
{
    edge_t *first_edge = memory_new(2 * inner + 1, sizeof *first_edge);
    VECTOR(node_t) targets = {0};
    for (node_t node = 0; node < 2 * inner; node++) {
        for (uint32_t left = !node ? inner / 2 : node < inner ? below(3) : 0; left > 0; left--)
            vector_push(&targets, below(inner));
        if (node < inner)
            vector_push(&targets, inner + node);
        first_edge[node + 1] = targets.count;
    }
    struct digraph graph = make_graph(2 * inner, first_edge, targets.items);
    vector_push(&graph.roots, 0);
    return graph;
}

static void looking_ahead_changes_nothing(void **state)
{
    (void)state;
    struct digraph graph = scattered_graph(50000);
    struct plain_tree plain = find_tree(&graph);
    digraph_judge_scatter(&graph);
    assert_true(graph.is_scattered);
    struct plain_tree ahead = find_tree(&graph);
    assert_int_equal(ahead.count, plain.count);
    assert_memory_equal(ahead.nodes, plain.nodes, plain.count * sizeof *plain.nodes);
    assert_memory_equal(ahead.ends, plain.ends, plain.count * sizeof *plain.ends);
    free_tree(&plain);
    free_tree(&ahead);
    free_graph(&graph);
}

static void a_cancellation_ends_the_work_on_one_large_array(void **state)
{
    (void)state;
    edge_t *first_edge = memory_new(2, sizeof *first_edge);
    first_edge[1] = LONG_LENGTH;
    struct digraph graph = make_graph(1, first_edge, memory_new(LONG_LENGTH, sizeof(node_t)));
    vector_push(&graph.roots, 0);
    struct inverse *inverse = inverse_build(&graph, NULL);
    progress_set_cancelled(true);
    assert_null(inverse_build(&graph, NULL));
    assert_null(shortest_paths_towards(inverse, 0, NULL));
    struct dominator_tree tree;
    assert_false(dominator_tree_init(&tree, &graph, NULL));
    dominator_tree_deinit(&tree);
    progress_set_cancelled(false);
    assert_null(progress_read(&(unsigned){0}));
    inverse_destroy(inverse);
    free_graph(&graph);
}

struct stretches {
    VECTOR(struct range) list;
    const uint64_t *values;
    struct packer *packers;
};

static void pack_stretch(void *context, unsigned worker, size_t index)
{
    const struct stretches *stretches = context;
    struct range indices = stretches->list.items[index];
    const uint64_t *values = stretches->values;
    size_t equal = indices.start;
    while (equal < indices.end && values[equal] == values[indices.start])
        equal++;
    packer_fill(&stretches->packers[worker], (struct range){indices.start, equal},
                values[indices.start]);
    uint32_t small[5 * PACKED_GROUP];
    size_t count = 0;
    for (; index % 2 && equal + count < indices.end && values[equal + count] <= UINT32_MAX; count++)
        small[count] = values[equal + count];
    packer_put_many(&stretches->packers[worker], equal, small, count);
    for (size_t i = equal + count; i < indices.end; i++)
        packer_put(&stretches->packers[worker], i, values[i]);
}

// Stretches of any length and width, which several threads write in any order.
static void a_packed_array_gives_back_what_was_put_in(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS / 16; round++) {
        parallel_set_workers(1 + round % 3);
        size_t count = below(round % 2 ? 300 : 30000);
        uint64_t *values = memory_new(count, sizeof *values);
        struct stretches stretches = {.values = values};
        for (size_t start = 0, end; start < count; start = end) {
            end = min_u64(count, start + 1 + below(5 * PACKED_GROUP));
            uint64_t least = (uint64_t)below(1 << 24) << below(30), spread = below(2) * below(54);
            // Where 32 bits change their sign, and where they end.
            least = below(4) ? least : (UINT64_C(1) << (31 + below(2))) - below(300);
            for (size_t i = start; i < end; i++)
                values[i] =
                    least + (((uint64_t)below(1 << 28) << 28 | below(1 << 28)) >> (56 - spread));
            vector_push(&stretches.list, (struct range){start, end});
            struct range *other = &stretches.list.items[below(stretches.list.count)];
            stretches.list.items[stretches.list.count - 1] = *other;
            *other = (struct range){start, end};
        }
        struct packed array;
        stretches.packers = packers_create(&array, count);
        parallel_for(stretches.list.count, pack_stretch, &stretches, NULL);
        assert_true(packers_finish(stretches.packers, NULL));
        for (size_t i = 0; i < count; i++)
            assert_int_equal(packed_at(&array, i), values[i]);
        uint64_t read[PACKED_GROUP];
        uint32_t indices[PACKED_GROUP];
        for (size_t first = 0; first + PACKED_GROUP <= count; first += PACKED_GROUP) {
            packed_unpack(array.groups[first / PACKED_GROUP], read);
            assert_memory_equal(read, values + first, sizeof read);
            size_t start = below(count), reach = 1 + below(below(2) ? count : 3 * PACKED_GROUP);
            for (size_t i = 0; i < PACKED_GROUP; i++)
                indices[i] = (start + below(reach)) % count;
            packed_gather(&array, indices, PACKED_GROUP, read);
            for (size_t i = 0; i < PACKED_GROUP; i++)
                assert_int_equal(read[i], values[indices[i]]);
        }
        packed_free(&array);
        vector_free(&stretches.list);
        free(values);
    }
}

// The same patterns come again with other bases, some so high or low that 32 bits would wrap.
static void repeated_patterns_give_back_what_was_put_in(void **state)
{
    (void)state;
    enum {
        COUNT = 20000,
        LONGEST_PERIOD = 5
    };
    uint32_t *values = memory_new(COUNT, sizeof *values);
    for (int round = 0; round < ROUNDS / 16; round++) {
        uint32_t period = 1 + round % LONGEST_PERIOD, step = below(2) * below(1 << below(12));
        uint32_t pattern[LONGEST_PERIOD], raised[LONGEST_PERIOD];
        for (size_t i = 0; i < period; i++)
            pattern[i] = below(1 << below(20));
        struct packed array;
        struct packer *packers = packers_create(&array, COUNT);
        for (size_t start = 0, end; start < COUNT; start = end) {
            end = min_u64(COUNT, start + 1 + below(20 * PACKED_GROUP));
            bool wraps = !below(4);
            uint32_t base = wraps ? -below(1 << below(20)) : below(1 << below(31));
            for (size_t i = 0; i < period; i++)
                raised[i] = base + pattern[i];
            for (size_t i = 0; start + i < end; i++)
                values[start + i] = raised[i % period] + i / period * step;
            if (wraps || below(2))
                packer_put_many(packers, start, values + start, end - start);
            else
                packer_repeat(packers, (struct range){start, end}, raised, period, step);
        }
        assert_true(packers_finish(packers, NULL));
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(packed_at(&array, i), values[i]);
        packed_free(&array);
    }
    free(values);
}

int main(void)
{
    const char *given = getenv("SEED");
    seed = given ? strtoul(given, NULL, 10) : (unsigned)time(NULL);
    printf("SEED=%u\n", seed);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_dominates_what_is_lost_without_it),
        cmocka_unit_test(each_edge_knows_its_source),
        cmocka_unit_test(paths_towards_a_node_are_shortest),
        cmocka_unit_test(a_long_list_with_shared_leaves_is_ordinary),
        cmocka_unit_test(looking_ahead_changes_nothing),
        cmocka_unit_test(a_cancellation_ends_the_work_on_one_large_array),
        cmocka_unit_test(a_packed_array_gives_back_what_was_put_in),
        cmocka_unit_test(repeated_patterns_give_back_what_was_put_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
