#include "inspector/analysis/threads/wait_graph.h"

void wait_graph_link(wait_graph *graph, size_t waiter, size_t needed)
{
    vector_push(&graph->items[waiter].needs, (uint32_t)needed);
    vector_push(&graph->items[needed].needed_by, (uint32_t)waiter);
}

void wait_graph_free(wait_graph *graph)
{
    VECTOR_EACH(waiter, graph) {
        vector_free(&waiter->needs);
        vector_free(&waiter->needed_by);
    }
    vector_free(graph);
}

// Lets everybody go on who can, and then those who waited for them. The rest are stuck.
bool *wait_graph_stuck(const wait_graph *graph)
{
    bool *is_stuck = memory_new(graph->count + 1, sizeof *is_stuck);
    size_t *missing = memory_new(graph->count + 1, sizeof *missing);
    waiter_list freed = {0};
    for (uint32_t i = 0; i < graph->count; i++) {
        const struct waiter *waiter = &graph->items[i];
        size_t count = waiter->needs.count;
        missing[i] = (waiter->needs_any ? min_u64(count, 1) : count) + waiter->is_abandoned;
        is_stuck[i] = missing[i] && !waiter->has_way_out;
        if (!is_stuck[i])
            vector_push(&freed, i);
    }
    while (freed.count) {
        const struct waiter *waiter = &graph->items[freed.items[--freed.count]];
        VECTOR_EACH(other, &waiter->needed_by) {
            if (is_stuck[*other] && !--missing[*other]) {
                is_stuck[*other] = false;
                vector_push(&freed, *other);
            }
        }
    }
    vector_free(&freed);
    free(missing);
    return is_stuck;
}

// Each comes after all that it needs, except within a cycle.
static waiter_list finishing_order(const wait_graph *graph, const bool *is_stuck)
{
    waiter_list order = {0}, path = {0};
    size_t *steps = memory_new(graph->count + 1, sizeof *steps); // 1 + the needs that were followed
    for (uint32_t start = 0; start < graph->count; start++) {
        if (!is_stuck[start] || steps[start])
            continue;
        steps[start] = 1;
        vector_push(&path, start);
        while (path.count) {
            uint32_t at = path.items[path.count - 1];
            const waiter_list *needs = &graph->items[at].needs;
            if (steps[at] > needs->count) {
                vector_push(&order, at);
                path.count--;
                continue;
            }
            uint32_t next = needs->items[steps[at]++ - 1];
            if (is_stuck[next] && !steps[next]) {
                steps[next] = 1;
                vector_push(&path, next);
            }
        }
    }
    vector_free(&path);
    free(steps);
    return order;
}

// Kosaraju's algorithm for strongly connected components.
uint32_t *wait_graph_cycles(const wait_graph *graph, const bool *is_stuck)
{
    uint32_t *cycles = memory_new(graph->count + 1, sizeof *cycles);
    waiter_list order = finishing_order(graph, is_stuck), pending = {0};
    while (order.count) {
        uint32_t start = order.items[--order.count];
        if (cycles[start])
            continue;
        cycles[start] = start + 1;
        vector_push(&pending, start);
        while (pending.count) {
            const struct waiter *waiter = &graph->items[pending.items[--pending.count]];
            VECTOR_EACH(other, &waiter->needed_by) {
                if (is_stuck[*other] && !cycles[*other]) {
                    cycles[*other] = start + 1;
                    vector_push(&pending, *other);
                }
            }
        }
    }
    vector_free(&order);
    vector_free(&pending);
    return cycles;
}
