#include "inspector/analysis/dotnet/tasks/linked_tasks.h"

#include "inspector/analysis/dotnet/tasks/state_machines.h"

// Schedulers and the program's own arrays of tasks are left out, since they would join all tasks.
static bool can_link_tasks(struct heap *heap, struct heap_type *type)
{
    static const char *const PATTERNS[] = {
        "System.Threading.Tasks.*", "System.Runtime.CompilerServices.*",
        "System.Collections.Generic.*List*<System.Object>", "System.Delegate"};
    if (type->layout.shape != SHAPE_PLAIN)
        return strcmp(type->name, "System.Object[]") == 0;
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        if (type_is_a(heap, type, PATTERNS[i]))
            return !type_is_a(heap, type, "System.Threading.Tasks.TaskScheduler");
    return type_is_state_machine(heap, type);
}

// Sets of nodes. `parents` has 1 + a node's parent, or 0 if the node stands for its set.
static node_t set_of(node_t *parents, node_t node)
{
    while (parents[node]) {
        node_t parent = parents[node] - 1;
        if (parents[parent])
            parents[node] = parents[parent];
        node = parent;
    }
    return node;
}

static void join(node_t *parents, node_t a, node_t b)
{
    a = set_of(parents, a);
    b = set_of(parents, b);
    if (a != b)
        parents[max_u64(a, b)] = min_u64(a, b) + 1;
}

static void keep_set(node_t *parents, node_t set, instance_list *nodes)
{
    vector_filter(node, nodes, set_of(parents, *node) == set);
}

void keep_tasks_linked_to_threads(const struct graph *graph, const wait_list *waits,
                                  instance_list *machines, instance_list *tasks)
{
    const struct digraph *digraph = &graph->digraph;
    // One more node stands for all the blocked threads.
    node_t threads = digraph->node_count;
    node_t *parents = memory_new((size_t)threads + 1, sizeof *parents);
    bool *is_link = types_passing(graph->heap, can_link_tasks);
    struct map locks = {0}; // the objects whose monitors the threads' events wait on
    VECTOR_EACH(wait, waits) {
        node_t lock =
            wait->kind == WAIT_TASK ? graph_node(graph, wait->thread->wait.object) : NO_NODE;
        if (lock != NO_NODE && map_add(&locks, lock))
            join(parents, lock, threads);
    }
    NODE_OF_TYPES_EACH(node, graph, is_link) {
        EDGE_EACH(edge, digraph, node) {
            node_t target = digraph->targets[edge];
            if (is_link[graph_type_index(graph, target)] || map_find(&locks, target))
                join(parents, node, target);
        }
    }
    keep_set(parents, set_of(parents, threads), machines);
    keep_set(parents, set_of(parents, threads), tasks);
    map_free(&locks);
    free(is_link);
    free(parents);
}
