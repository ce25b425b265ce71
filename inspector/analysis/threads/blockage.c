#include "inspector/analysis/threads/blockage.h"

#include "inspector/analysis/dotnet/locks/wait_handles.h"

static void link_await(struct blockage *blockage, const struct graph *graph, size_t index)
{
    const struct awaits *awaits = &blockage->awaits;
    const struct await *await = &awaits->items.items[index];
    const struct heap_thread *threads = graph->heap->threads.items;
    size_t first = blockage->waits.count;
    const struct heap_thread *needed =
        await->runner ? await->runner : blockage->postings[index].thread;
    if (needed)
        wait_graph_link(&blockage->needs, first + index, needed - threads);
    if (await->thread)
        wait_graph_link(&blockage->needs, await->thread - threads, first + index);
    AWAIT_EACH_LINK(link, awaits, index)
    {
        wait_graph_link(&blockage->needs, first + link->outer, first + index);
        blockage->needs.items[first + link->outer].needs_any |= link->is_optional;
    }
}

static void link_all(struct blockage *blockage, const struct graph *graph)
{
    wait_graph *needs = &blockage->needs;
    for (size_t i = 0; i < blockage->waits.count + blockage->awaits.items.count; i++)
        vector_push(needs, (struct waiter){.has_way_out = blockage->tokens[i].is_timed});
    for (size_t i = 0; i < blockage->waits.count; i++) {
        struct wait *wait = &blockage->waits.items[i];
        if (blockage->tokens[i].is_timed)
            wait->limit = WAIT_TIMED;
        needs->items[i].needs_any = wait->needs_any;
        needs->items[i].has_way_out = wait->limit != WAIT_FOREVER;
        needs->items[i].is_abandoned = wait->is_abandoned || wait->may_be_abandoned;
        VECTOR_EACH(holder, &wait->holders)
            wait_graph_link(needs, i, holder->thread - graph->heap->threads.items);
    }
    for (size_t i = 0; i < blockage->awaits.items.count; i++)
        link_await(blockage, graph, i);
}

// Where a task needs several threads, the one that its cause runs on is named.
static void name_runners(struct blockage *blockage)
{
    VECTOR_EACH(wait, &blockage->waits) {
        const struct await *cause = awaits_cause_of(&blockage->awaits, wait->thread);
        if (!cause)
            continue;
        const struct posting *posting = &blockage->postings[cause - blockage->awaits.items.items];
        if (posting->thread == wait->thread)
            blockage->contexts[wait - blockage->waits.items] = posting->context_class;
        if (cause->runner != wait->thread)
            wait->holder = cause->runner;
    }
}

struct blockage blockage_find(const struct graph *graph, struct values *values, bool wants_awaits)
{
    struct blockage blockage = {.waits = waits_list(graph->heap_bytes),
                                .pool = pool_read(graph, values),
                                .ids = thread_ids_read(graph, values)};
    wait_list *waits = &blockage.waits;
    waits_check_owners(waits, graph->heap, graph, &blockage.ids);
    blockage.reader_writer_locks = reader_writer_locks_find(graph, values, &blockage.ids, waits);
    wait_handles_find_holders(graph, values, waits);
    tasks_recognise_waits(graph, values, waits);
    if (wants_awaits || waits_include(waits, WAIT_TASK))
        blockage.awaits = awaits_find(graph, values, waits, &blockage.pool, wants_awaits);
    blockage.tokens = tokens_find(graph, values, waits, &blockage.awaits);
    blockage.postings = tasks_find_postings(graph, values, &blockage.awaits);
    blockage.contexts = memory_new(waits->count + 1, sizeof *blockage.contexts);
    name_runners(&blockage);
    link_all(&blockage, graph);
    blockage.deadlocks = deadlocks_find(&blockage, graph);
    return blockage;
}

void blockage_free(struct blockage *blockage)
{
    deadlocks_free(&blockage->deadlocks);
    reader_writer_locks_free(&blockage->reader_writer_locks);
    thread_ids_free(&blockage->ids);
    free((void *)blockage->contexts);
    free(blockage->postings);
    free(blockage->tokens);
    wait_graph_free(&blockage->needs);
    awaits_free(&blockage->awaits);
    pool_free(&blockage->pool);
    waits_free(&blockage->waits);
}
