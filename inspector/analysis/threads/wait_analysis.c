#include "inspector/analysis/threads/wait_analysis.h"

#include "inspector/analysis/dotnet/locks/releasers.h"
#include "inspector/analysis/dotnet/locks/wait_handles.h"

enum {
    MOST_LINKED_HOLDERS = 16 // of a semaphore, since each waiter is linked to each
};

static void link_await(struct wait_analysis *wait_analysis, const struct graph *graph, size_t index)
{
    const struct awaits *awaits = &wait_analysis->awaits;
    const struct await *await = &awaits->items.items[index];
    const struct heap_thread *threads = graph->heap->threads.items;
    size_t first = wait_analysis->waits.count;
    const struct heap_thread *needed =
        await->runner ? await->runner : wait_analysis->postings[index].thread;
    if (needed)
        wait_graph_link(&wait_analysis->needs, first + index, needed - threads);
    if (await->thread)
        wait_graph_link(&wait_analysis->needs, await->thread - threads, first + index);
    AWAIT_EACH_LINK(link, awaits, index)
    {
        wait_graph_link(&wait_analysis->needs, first + link->outer, first + index);
        wait_analysis->needs.items[first + link->outer].needs_any |= link->is_optional;
    }
}

static void link_to_holders(wait_graph *needs, size_t waiter, const struct synchronizer *semaphore)
{
    if (!semaphore || semaphore->kind != SYNCHRONIZER_PERMITS || semaphore->count ||
        !semaphore->are_releasers_known || semaphore->releasers.count > MOST_LINKED_HOLDERS)
        return;
    needs->items[waiter].needs_any = true;
    VECTOR_EACH(holder, &semaphore->releasers)
        wait_graph_link(needs, waiter, *holder);
}

static void link_semaphores(struct wait_analysis *wait_analysis)
{
    const wait_list *waits = &wait_analysis->waits;
    struct map by_address = {0};
    VECTOR_EACH(each, &wait_analysis->synchronizers) {
        map_put_pointer(&by_address, each->object.address, each);
        VECTOR_EACH(thread, &each->threads)
            link_to_holders(&wait_analysis->needs, wait_of(waits, *thread) - waits->items, each);
    }
    for (size_t i = 0; i < wait_analysis->awaits.items.count; i++) {
        const struct await *await = &wait_analysis->awaits.items.items[i];
        if (await->semaphore && !await->awaits_another)
            link_to_holders(&wait_analysis->needs, waits->count + i,
                            map_get_pointer(&by_address, await->semaphore));
    }
    map_free(&by_address);
}

static void link_all(struct wait_analysis *wait_analysis, const struct graph *graph)
{
    wait_graph *needs = &wait_analysis->needs;
    for (size_t i = 0; i < wait_analysis->waits.count + wait_analysis->awaits.items.count; i++)
        vector_push(needs, (struct waiter){.has_way_out = wait_analysis->tokens[i].is_timed});
    for (size_t i = 0; i < wait_analysis->waits.count; i++) {
        struct wait *wait = &wait_analysis->waits.items[i];
        if (wait_analysis->tokens[i].is_timed)
            wait->limit = WAIT_TIMED;
        needs->items[i].needs_any = wait->needs_any;
        needs->items[i].has_way_out = wait->limit != WAIT_FOREVER;
        needs->items[i].is_abandoned = wait->is_abandoned || wait->may_be_abandoned;
        VECTOR_EACH(holder, &wait->holders)
            wait_graph_link(needs, i, holder->thread - graph->heap->threads.items);
    }
    for (size_t i = 0; i < wait_analysis->awaits.items.count; i++)
        link_await(wait_analysis, graph, i);
    link_semaphores(wait_analysis);
}

// Where a task needs several threads, the one that its cause runs on is named.
static void name_runners(struct wait_analysis *wait_analysis)
{
    VECTOR_EACH(wait, &wait_analysis->waits) {
        const struct await *cause = awaits_cause_of(&wait_analysis->awaits, wait->thread);
        if (!cause)
            continue;
        const struct posting *posting =
            &wait_analysis->postings[cause - wait_analysis->awaits.items.items];
        if (posting->thread == wait->thread)
            wait_analysis->contexts[wait - wait_analysis->waits.items] = posting->context_class;
        if (cause->runner != wait->thread)
            wait->holder = cause->runner;
    }
}

struct wait_analysis wait_analysis_find(const struct graph *graph, struct values *values,
                                        bool wants_awaits)
{
    struct wait_analysis wait_analysis = {.waits = waits_list(graph->heap_bytes),
                                          .pool = pool_read(graph, values),
                                          .ids = thread_ids_read(graph, values)};
    wait_list *waits = &wait_analysis.waits;
    waits_check_owners(waits, graph->heap, graph, &wait_analysis.ids);
    wait_analysis.reader_writer_locks =
        reader_writer_locks_find(graph, values, &wait_analysis.ids, waits);
    wait_handles_find_holders(graph, values, waits);
    tasks_recognise_waits(graph, values, waits);
    wait_analysis.synchronizers = synchronizers_find(graph, values, waits);
    wants_awaits |= synchronizers_classify(graph->heap, &wait_analysis.synchronizers);
    if (wants_awaits || waits_include(waits, WAIT_TASK))
        wait_analysis.awaits = awaits_find(graph, values, waits, &wait_analysis.pool, wants_awaits);
    releasers_find(graph, values, waits, &wait_analysis.awaits, &wait_analysis.pool,
                   &wait_analysis.synchronizers);
    wait_analysis.tokens = tokens_find(graph, values, waits, &wait_analysis.awaits);
    wait_analysis.postings = tasks_find_postings(graph, values, &wait_analysis.awaits);
    wait_analysis.contexts = memory_new(waits->count + 1, sizeof *wait_analysis.contexts);
    name_runners(&wait_analysis);
    link_all(&wait_analysis, graph);
    wait_analysis.deadlocks = deadlocks_find(&wait_analysis, graph);
    return wait_analysis;
}

void wait_analysis_free(struct wait_analysis *wait_analysis)
{
    deadlocks_free(&wait_analysis->deadlocks);
    reader_writer_locks_free(&wait_analysis->reader_writer_locks);
    synchronizers_free(&wait_analysis->synchronizers);
    thread_ids_free(&wait_analysis->ids);
    free((void *)wait_analysis->contexts);
    free(wait_analysis->postings);
    free(wait_analysis->tokens);
    wait_graph_free(&wait_analysis->needs);
    awaits_free(&wait_analysis->awaits);
    pool_free(&wait_analysis->pool);
    waits_free(&wait_analysis->waits);
}
