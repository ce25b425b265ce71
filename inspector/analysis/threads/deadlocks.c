#include "inspector/analysis/threads/wait_analysis.h"
#include "support/group.h"

struct search {
    struct wait_analysis *wait_analysis;
    const struct graph *graph;
    bool *is_stuck, *is_surely_stuck; // by waiter, as are the next three
    uint32_t *cycles;
    size_t *numbers;   // 1 + the index of the deadlock that it is in or behind
    uint32_t *nearest; // 1 + the first thread of its cycle that it needs
    deadlock_list deadlocks;
};

bool *reach_without_threads(const struct graph *graph, const bool *is_left_out)
{
    const struct digraph *digraph = &graph->digraph;
    bool *is_reached = memory_new((size_t)digraph->node_count + 1, sizeof *is_reached);
    instance_list pending = {0};
    for (size_t i = 0; i < digraph->roots.count; i++) {
        enum root_kind kind = graph_root_kind(graph, i);
        const struct heap_thread *thread = kind >= ROOT_STACK || kind == ROOT_THREAD_STATIC
                                               ? graph_root_at(graph, i)->thread
                                               : NULL;
        if (!thread || !is_left_out[thread - graph->heap->threads.items]) {
            is_reached[digraph->roots.items[i]] = true;
            vector_push(&pending, digraph->roots.items[i]);
        }
    }
    while (pending.count) {
        node_t node = pending.items[--pending.count];
        EDGE_EACH(edge, digraph, node) {
            if (!is_reached[digraph->targets[edge]])
                vector_push(&pending, digraph->targets[edge]);
            is_reached[digraph->targets[edge]] = true;
        }
    }
    vector_free(&pending);
    return is_reached;
}

static void drop_unreachable_tokens(const struct search *search)
{
    struct wait_analysis *wait_analysis = search->wait_analysis;
    bool *is_reached = NULL;
    for (size_t i = 0; i < wait_analysis->needs.count; i++) {
        struct token *token = &wait_analysis->tokens[i];
        node_t source = token->source ? graph_node(search->graph, token->source) : NO_NODE;
        if (!search->is_stuck[i] || source == NO_NODE)
            continue;
        is_reached =
            is_reached ? is_reached : reach_without_threads(search->graph, search->is_stuck);
        if (!is_reached[source])
            token->source = 0;
        if (i < wait_analysis->waits.count)
            wait_analysis->waits.items[i].token_source = token->source;
    }
    free(is_reached);
}

// Those that stay stuck if every doubt turns out well.
static bool *find_surely_stuck(const struct wait_analysis *wait_analysis)
{
    wait_graph hopeful = {0};
    vector_append(&hopeful, &wait_analysis->needs);
    for (size_t i = 0; i < hopeful.count; i++)
        hopeful.items[i].has_way_out |=
            wait_analysis->tokens[i].source ||
            (i < wait_analysis->waits.count && wait_analysis->waits.items[i].may_be_abandoned);
    bool *is_stuck = wait_graph_stuck(&hopeful);
    vector_free(&hopeful);
    return is_stuck;
}

// Sets what a wait should say of the tasks between it and the next thread of its cycle.
static void describe_path(struct search *search, const uint32_t *steps, size_t thread)
{
    struct wait_analysis *wait_analysis = search->wait_analysis;
    size_t threads = wait_analysis->waits.count;
    struct wait *wait = &wait_analysis->waits.items[thread];
    wait->holder = wait_analysis->waits.items[search->nearest[thread] - 1].thread;
    for (uint32_t at = steps[thread]; at >= threads; at = steps[at]) {
        if (!wait->token_source)
            wait->token_source = wait_analysis->tokens[at].source;
        if (steps[at] < threads && wait_analysis->postings[at - threads].thread) {
            wait->posted_method = wait_analysis->awaits.items.items[at - threads].method;
            wait->context_class = wait_analysis->postings[at - threads].context_class;
        }
    }
}

// Goes backwards from each thread through the tasks of its cycle, as far as the next threads.
static void find_nearest_threads(struct search *search)
{
    const struct wait_analysis *wait_analysis = search->wait_analysis;
    size_t threads = wait_analysis->waits.count;
    uint32_t *steps =
        memory_new(wait_analysis->needs.count + 1, sizeof *steps); // towards the nearest
    waiter_list met = {0};
    for (uint32_t i = 0; i < threads; i++)
        if (search->cycles[i])
            vector_push(&met, i);
    for (size_t next = 0; next < met.count; next++) {
        uint32_t at = met.items[next];
        VECTOR_EACH(other, &wait_analysis->needs.items[at].needed_by) {
            if (search->cycles[*other] != search->cycles[at] || search->nearest[*other])
                continue;
            search->nearest[*other] = at < threads ? at + 1 : search->nearest[at];
            steps[*other] = at;
            if (*other >= threads)
                vector_push(&met, *other);
        }
    }
    for (size_t i = 0; i < threads; i++)
        if (search->nearest[i])
            describe_path(search, steps, i);
    vector_free(&met);
    free(steps);
}

static void add_member(struct search *search, struct deadlock *deadlock, size_t thread)
{
    const struct wait *wait = &search->wait_analysis->waits.items[thread];
    deadlock->is_certain =
        (!deadlock->threads.count || deadlock->is_certain) && search->is_surely_stuck[thread];
    vector_push(&deadlock->threads, wait->thread);
    search->numbers[thread] = deadlock - search->deadlocks.items + 1;
}

static void add_cycles(struct search *search, struct map *by_cause)
{
    for (size_t first = 0; first < search->wait_analysis->waits.count; first++)
        for (size_t i = first; search->nearest[i] && !search->numbers[i];
             i = search->nearest[i] - 1)
            add_member(search, vector_group(&search->deadlocks, by_cause, search->cycles[i]), i);
}

// The first thread that waits for such a lock stands for it, and the others are behind.
static void add_abandoned_locks(struct search *search, struct map *by_cause)
{
    const wait_list *waits = &search->wait_analysis->waits;
    for (size_t i = 0; i < waits->count; i++) {
        const struct wait *wait = &waits->items[i];
        bool is_cause =
            wait->is_abandoned || (wait->may_be_abandoned &&
                                   !search->is_stuck[wait_of(waits, wait->holder) - waits->items]);
        if (!is_cause || !search->is_stuck[i] || search->numbers[i])
            continue;
        struct deadlock *deadlock =
            vector_group(&search->deadlocks, by_cause, ~wait->object.address);
        deadlock->is_abandoned = true;
        if (!deadlock->threads.count)
            add_member(search, deadlock, i);
        search->numbers[i] = deadlock - search->deadlocks.items + 1;
    }
}

static void add_those_behind(struct search *search)
{
    const struct wait_analysis *wait_analysis = search->wait_analysis;
    waiter_list met = {0};
    for (uint32_t i = 0; i < wait_analysis->waits.count; i++)
        if (search->numbers[i])
            vector_push(&met, i);
    for (size_t next = 0; next < met.count; next++) {
        VECTOR_EACH(other, &wait_analysis->needs.items[met.items[next]].needed_by) {
            if (search->is_stuck[*other] && !search->numbers[*other]) {
                search->numbers[*other] = search->numbers[met.items[next]];
                vector_push(&met, *other);
            }
        }
    }
    for (size_t i = 0; search->deadlocks.count && i < wait_analysis->waits.count; i++) {
        if (!search->numbers[i] || search->nearest[i])
            continue;
        struct deadlock *deadlock = &search->deadlocks.items[search->numbers[i] - 1];
        if (deadlock->threads.items[0] != wait_analysis->waits.items[i].thread)
            vector_push(&deadlock->behind, wait_analysis->waits.items[i].thread);
    }
    vector_free(&met);
}

deadlock_list deadlocks_find(struct wait_analysis *wait_analysis, const struct graph *graph)
{
    size_t count = wait_analysis->needs.count + 1;
    struct search search = {wait_analysis, graph,
                            .is_stuck = wait_graph_stuck(&wait_analysis->needs),
                            .numbers = memory_new(count, sizeof(size_t)),
                            .nearest = memory_new(count, sizeof(uint32_t))};
    struct map by_cause = {0};
    drop_unreachable_tokens(&search);
    search.is_surely_stuck = find_surely_stuck(wait_analysis);
    search.cycles = wait_graph_cycles(&wait_analysis->needs, search.is_stuck);
    find_nearest_threads(&search);
    add_cycles(&search, &by_cause);
    add_abandoned_locks(&search, &by_cause);
    add_those_behind(&search);
    map_free(&by_cause);
    free(search.is_stuck);
    free(search.is_surely_stuck);
    free(search.cycles);
    free(search.numbers);
    free(search.nearest);
    return search.deadlocks;
}

void deadlocks_free(deadlock_list *deadlocks)
{
    VECTOR_EACH(deadlock, deadlocks) {
        vector_free(&deadlock->threads);
        vector_free(&deadlock->behind);
    }
    vector_free(deadlocks);
}
