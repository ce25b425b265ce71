#include "inspector/analysis/threads/stalls.h"

#include "inspector/analysis/dotnet/locks/pending.h"
#include "inspector/analysis/dotnet/methods.h"
#include "support/group.h"

enum {
    MOST_QUEUES = 64 // that are followed
};

struct search {
    const struct wait_analysis *analysis;
    const struct graph *graph;
    struct values *values;
    struct stalls stalls;
    struct map deadlocked; // threads, by their number
    wait_graph needs;      // with no ways out, since a wait that keeps timing out is stuck too
    uint8_t *ends;         // by waiter
    uint32_t *queue_of;    // by waiter, 1 + the index of the stall that it waits in
};

static enum stall_end end_of_thread(const struct search *search, const struct wait *wait)
{
    enum blocked_call call = blocked_call_of(wait->thread);
    if (wait->is_abandoned)
        return END_NOBODY;
    if (call == CALL_WRITE)
        return END_OUTPUT;
    enum wait_duration duration = wait_own_duration(search->graph->heap, wait);
    if (call || duration == DURATION_UNTIL_INPUT)
        return END_INPUT;
    // A task that leads nowhere is a promise that somebody outside may keep.
    return duration == DURATION_SHORT    ? END_AT_WORK
           : wait->limit != WAIT_FOREVER ? END_LONG_WAIT
           : wait->kind == WAIT_TASK     ? END_PENDING
                                         : END_FOREVER;
}

static enum stall_end end_of_await(const struct search *search, const struct await *await)
{
    if (await->state == AWAIT_DELAY && !await->method) {
        struct value delay = instance_value(search->graph, search->values, await->node);
        uint64_t due = delay_milliseconds(search->values, delay);
        return due == UINT64_MAX               ? END_FOREVER
               : due >= LONG_WAIT_MILLISECONDS ? END_LONG_WAIT
                                               : END_AT_WORK;
    }
    return await->thread || await->state == AWAIT_COMPLETION || await->state == AWAIT_OTHER ||
                   await->state == AWAIT_SEMAPHORE
               ? END_PENDING
               : END_AT_WORK;
}

static enum stall_end own_end(const struct search *search, size_t waiter)
{
    const struct wait_analysis *analysis = search->analysis;
    const struct synchronizer *at = search->stalls.synchronizer_of[waiter];
    if (at)
        return at->are_releasers_known && !synchronizer_is_open(at) ? END_NOBODY : END_AT_WORK;
    return waiter < analysis->waits.count
               ? end_of_thread(search, &analysis->waits.items[waiter])
               : end_of_await(search,
                              &analysis->awaits.items.items[waiter - analysis->waits.count]);
}

// The waiters of a synchronizer all need the same, so only the first is linked to its releasers.
static void link_needs(struct search *search)
{
    const wait_graph *known = &search->analysis->needs;
    for (size_t i = 0; i < known->count; i++)
        vector_push(&search->needs, (struct waiter){.needs_any = known->items[i].needs_any});
    for (size_t i = 0; i < known->count; i++) {
        const struct synchronizer *at = search->stalls.synchronizer_of[i];
        if (at && at->waiters.items[0] != i) {
            wait_graph_link(&search->needs, i, at->waiters.items[0]);
        } else if (at) {
            search->needs.items[i].needs_any = true;
            for (size_t k = 0; own_end(search, i) == END_NOBODY && k < at->releasers.count; k++)
                wait_graph_link(&search->needs, i, at->releasers.items[k]);
        } else if (i >= search->analysis->waits.count ||
                   !search->analysis->waits.items[i].is_abandoned) {
            VECTOR_EACH(needed, &known->items[i].needs)
                wait_graph_link(&search->needs, i, *needed);
        }
    }
}

// A waiter's end is the worst of those that it needs, or the best if any one will do. So it is at
// least as bad as a given one if the waiter is stuck when only such ends count as stuck.
static void find_ends(struct search *search)
{
    wait_graph *needs = &search->needs;
    uint8_t *own = memory_new(needs->count + 1, sizeof *own);
    for (size_t i = 0; i < needs->count; i++)
        own[i] = needs->items[i].needs.count ? END_AT_WORK : own_end(search, i);
    for (enum stall_end end = END_PENDING; end <= END_CYCLE; end++) {
        for (size_t i = 0; i < needs->count; i++)
            needs->items[i].is_abandoned = own[i] >= end;
        bool *is_stuck = wait_graph_stuck(needs);
        for (size_t i = 0; i < needs->count; i++)
            search->ends[i] += is_stuck[i];
        free(is_stuck);
    }
    free(own);
}

// NULL at the end.
static const uint32_t *next_step(const struct search *search, uint32_t waiter)
{
    const struct synchronizer *at = search->stalls.synchronizer_of[waiter];
    const waiter_list *needs = &search->needs.items[at ? at->waiters.items[0] : waiter].needs;
    VECTOR_EACH(needed, needs)
        if (search->ends[*needed] == search->ends[waiter])
            return needed;
    return NULL;
}

// In a cycle the steps begin at its first queue, if it has one.
static void keep_cycle(const struct search *search, waiter_list *steps, size_t start)
{
    size_t first = 0;
    for (size_t i = start; i < steps->count; i++) {
        uint32_t queue = search->queue_of[steps->items[i]];
        if (queue && (!first || queue < search->queue_of[steps->items[first - 1]]))
            first = i + 1;
    }
    if (!first)
        return;
    waiter_list cycle = {0};
    for (size_t i = 0, length = steps->count - start; i < length; i++)
        vector_push(&cycle, steps->items[start + (first - 1 - start + i) % length]);
    vector_free(steps);
    *steps = cycle;
}

static void follow(const struct search *search, struct stall *stall)
{
    const uint32_t *at = stall->waiters.items;
    VECTOR_EACH(waiter, &stall->waiters)
        if (search->ends[*waiter] > search->ends[*at])
            at = waiter;
    stall->end = search->ends[*at];
    struct map places = {0};
    for (; at && !map_find(&places, *at); at = next_step(search, *at)) {
        *map_at(&places, *at) = stall->steps.count;
        vector_push(&stall->steps, *at);
    }
    if (at && stall->end == END_CYCLE)
        keep_cycle(search, &stall->steps, *map_at(&places, *at));
    map_free(&places);
}

// The runtime's own mutexes are never held for long.
static bool is_locked_out(const struct heap *heap, const struct wait *wait)
{
    if (wait->kind == WAIT_NATIVE_MUTEX)
        return wait->holder &&
               (!heap->execution.has_class_library || foreign_call(wait->thread, 0));
    return wait_is_for_a_lock(wait) || wait->kind == WAIT_STATIC_CONSTRUCTOR;
}

static int compare_queues(const void *a, const void *b)
{
    const struct stall *left = a, *right = b;
    int order =
        compare_u64(right->waiters.count + right->behind, left->waiters.count + left->behind);
    return order ? order : compare_u64(left->waiters.items[0], right->waiters.items[0]);
}

static void free_stall(struct stall *stall)
{
    vector_free(&stall->steps);
    vector_free(&stall->waiters);
    vector_free(&stall->threads);
}

// A thread that is blocked in a write is a queue of one.
static void list_queues(struct search *search)
{
    const struct wait_analysis *analysis = search->analysis;
    struct map numbers = {0};
    for (uint32_t i = 0; i < analysis->needs.count; i++) {
        const struct synchronizer *at = search->stalls.synchronizer_of[i];
        const struct wait *wait = i < analysis->waits.count ? &analysis->waits.items[i] : NULL;
        uint64_t key = at ? ~at->object.address : 0;
        if (!at && wait && is_locked_out(search->graph->heap, wait))
            key = wait->object.address ? wait->object.address + wait->mode
                  : wait->holder       ? (uint64_t)wait->holder->tid << 8 | wait->kind
                                       : 0;
        else if (!at && wait && wait->caller && blocked_call_of(wait->thread) == CALL_WRITE)
            key = (uint64_t)wait->thread->tid << 8;
        if (!key || map_find(&search->deadlocked, i))
            continue;
        struct stall *stall = vector_group(&search->stalls.items, &numbers, key);
        stall->synchronizer = at;
        vector_push(&stall->waiters, i);
        if (wait)
            vector_push(&stall->threads, wait->thread);
    }
    map_free(&numbers);
    vector_sort(&search->stalls.items, compare_queues);
    while (search->stalls.items.count > MOST_QUEUES)
        free_stall(&search->stalls.items.items[--search->stalls.items.count]);
}

// The queue nearest to the end tells the cause, so the others only add to it. NULL if a deadlock
// does that.
static struct stall *cause_of(const struct search *search, struct stall *stall)
{
    struct stall *cause = stall;
    for (size_t i = 0; i < stall->steps.count; i++) {
        uint32_t waiter = stall->steps.items[i], queue = search->queue_of[waiter];
        if (map_find(&search->deadlocked, waiter))
            return NULL;
        if (!queue || (i && stall->end == END_CYCLE))
            continue;
        struct stall *other = &search->stalls.items.items[queue - 1];
        // A throttle at work is no cause, and a lone writer says less than the queue behind it.
        if (other->synchronizer ? other->end >= END_OUTPUT : other->steps.count > 1 || !i)
            cause = other;
    }
    return cause;
}

// As in a cycle, where it is told already.
static bool is_step_of(const struct search *search, const struct stall *cause,
                       const struct stall *stall)
{
    VECTOR_EACH(step, &cause->steps)
        if (search->queue_of[*step] == stall - search->stalls.items.items + 1)
            return true;
    return false;
}

static void merge_queues(struct search *search)
{
    struct stalls *stalls = &search->stalls;
    bool *is_told = memory_new(stalls->items.count + 1, sizeof *is_told);
    VECTOR_EACH(stall, &stalls->items) {
        struct stall *cause = cause_of(search, stall);
        is_told[stall - stalls->items.items] |= cause != stall;
        if (cause && cause != stall)
            cause->behind += stall->waiters.count - is_step_of(search, cause, stall);
        uint32_t last = search->queue_of[stall->steps.items[stall->steps.count - 1]];
        if (last && stall->steps.count > 1 && stall->end == END_OUTPUT)
            is_told[last - 1] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < stalls->items.count; i++) {
        if (is_told[i])
            free_stall(&stalls->items.items[i]);
        else
            stalls->items.items[kept++] = stalls->items.items[i];
    }
    stalls->items.count = kept;
    vector_sort(&stalls->items, compare_queues);
    free(is_told);
}

static void mark_deadlocked(struct search *search, const thread_list *threads)
{
    VECTOR_EACH(thread, threads)
        map_add(&search->deadlocked, *thread - search->graph->heap->threads.items);
}

struct stalls stalls_find(const struct wait_analysis *wait_analysis, const struct graph *graph,
                          struct values *values)
{
    size_t count = wait_analysis->needs.count + 1;
    struct search search = {wait_analysis,
                            graph,
                            values,
                            .stalls.synchronizer_of =
                                (const struct synchronizer **)memory_new(count, sizeof(void *)),
                            .ends = memory_new(count, sizeof(uint8_t)),
                            .queue_of = memory_new(count, sizeof(uint32_t))};
    VECTOR_EACH(at, &wait_analysis->synchronizers)
        for (size_t i = 0; at->kind >= SYNCHRONIZER_PERMITS && i < at->waiters.count; i++)
            search.stalls.synchronizer_of[at->waiters.items[i]] = at;
    VECTOR_EACH(deadlock, &wait_analysis->deadlocks) {
        mark_deadlocked(&search, &deadlock->threads);
        mark_deadlocked(&search, &deadlock->behind);
    }
    list_queues(&search);
    if (search.stalls.items.count) {
        link_needs(&search);
        find_ends(&search);
    }
    VECTOR_EACH(stall, &search.stalls.items)
        VECTOR_EACH(waiter, &stall->waiters)
            search.queue_of[*waiter] = stall - search.stalls.items.items + 1;
    VECTOR_EACH(stall, &search.stalls.items)
        follow(&search, stall);
    merge_queues(&search);
    wait_graph_free(&search.needs);
    map_free(&search.deadlocked);
    free(search.ends);
    free(search.queue_of);
    return search.stalls;
}

void stalls_free(struct stalls *stalls)
{
    VECTOR_EACH(stall, &stalls->items)
        free_stall(stall);
    vector_free(&stalls->items);
    free((void *)stalls->synchronizer_of);
}
