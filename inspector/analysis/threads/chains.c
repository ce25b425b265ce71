#include "inspector/analysis/threads/chains.h"

#include "support/group.h"

// The tasks between two methods are passed over, but no more than this many from one method.
enum {
    MAX_TASKS_PASSED = 64
};

typedef VECTOR(int32_t) index_list;

// An async method's nearest neighbours that are no plain tasks.
struct neighbours {
    size_t first_outer, outer_count; // in `outers`: methods and threads
    int32_t inner;                   // the first method that it awaits
    int32_t outer;                   // the first method that awaits it
    uint64_t visit;                  // the last search or chain that met it; 0 for none
    bool is_in_a_chain;
};

struct finder {
    const struct awaits *awaits;
    const struct shortest_paths *reachable;
    struct neighbours *of;
    index_list outers, path;
    uint64_t visits;
    chain_list chains;
    struct map numbers, listed_threads;
};

static const struct await *await_at(const struct finder *finder, int32_t index)
{
    return &finder->awaits->items.items[index];
}

static bool is_first_visit(struct finder *finder, int32_t index)
{
    bool is_first = finder->of[index].visit != finder->visits;
    finder->of[index].visit = finder->visits;
    return is_first;
}

static void note_outer(struct finder *finder, int32_t method, int32_t outer)
{
    vector_push(&finder->outers, outer);
    finder->of[method].outer_count++;
    if (!await_at(finder, outer)->method)
        return;
    if (finder->of[method].outer == NO_AWAIT)
        finder->of[method].outer = outer;
    if (finder->of[outer].inner == NO_AWAIT)
        finder->of[outer].inner = method;
}

static void find_outers(struct finder *finder, int32_t method)
{
    int32_t passed[MAX_TASKS_PASSED] = {method};
    finder->of[method].first_outer = finder->outers.count;
    finder->visits++;
    for (size_t next = 0, count = 1; next < count; next++) {
        AWAIT_EACH_LINK(link, finder->awaits, passed[next])
        {
            const struct await *outer = await_at(finder, link->outer);
            if (!is_first_visit(finder, link->outer))
                continue;
            if (outer->method || outer->thread)
                note_outer(finder, method, link->outer);
            else if (count < COUNT_OF(passed))
                passed[count++] = link->outer;
        }
    }
}

// Fills `path` with the chain that leads from `inner` to `outer`, by first neighbours otherwise.
static struct chain trace_path(struct finder *finder, int32_t inner, int32_t outer)
{
    index_list *path = &finder->path;
    vector_reserve(path, 1);
    path->items[0] = inner;
    path->count = 0;
    finder->visits++;
    int32_t at = inner;
    for (; at != NO_AWAIT && path->count < MAX_CHAIN_LENGTH && is_first_visit(finder, at);
         at = finder->of[at].inner)
        vector_push(path, at);
    for (size_t i = 0; i < path->count / 2; i++) {
        int32_t swapped = path->items[i];
        path->items[i] = path->items[path->count - 1 - i];
        path->items[path->count - 1 - i] = swapped;
    }
    bool is_cut = at != NO_AWAIT && path->count == MAX_CHAIN_LENGTH;
    for (at = outer; at != NO_AWAIT && path->count < MAX_CHAIN_LENGTH && is_first_visit(finder, at);
         at = finder->of[at].outer)
        vector_push(path, at);
    VECTOR_EACH(index, path)
        finder->of[*index].is_in_a_chain = true;
    is_cut |= at != NO_AWAIT && path->count == MAX_CHAIN_LENGTH;
    bool is_circular = at != NO_AWAIT && !is_cut;
    for (; at != NO_AWAIT && !finder->of[at].is_in_a_chain; at = finder->of[at].outer)
        finder->of[at].is_in_a_chain = true;
    const struct await *innermost = await_at(finder, path->items[0]);
    return (struct chain){.is_cut = is_cut,
                          .is_circular = is_circular,
                          .innermost = innermost,
                          .is_abandoned =
                              !shortest_paths_reach(finder->reachable, innermost->node)};
}

static uint64_t hash_chain(const struct finder *finder, const struct chain *chain)
{
    const struct await *innermost = chain->innermost;
    uint64_t hash = innermost->awaited_class ? hash_text(innermost->awaited_class) : 0;
    hash +=
        innermost->state << 3 | chain->is_cut << 2 | chain->is_circular << 1 | chain->is_abandoned;
    VECTOR_EACH(index, &finder->path)
        hash = hash * UINT64_C(0x9e3779b97f4a7c15) + hash_text(await_at(finder, *index)->method);
    return hash;
}

static void add_chain(struct finder *finder, int32_t inner, int32_t outer)
{
    struct chain found = trace_path(finder, inner, outer);
    uint64_t key = hash_chain(finder, &found);
    struct chain *chain = vector_group(&finder->chains, &finder->numbers, key);
    if (!chain->count) {
        *chain = found;
        VECTOR_EACH(index, &finder->path)
            vector_push(&chain->methods, await_at(finder, *index)->method);
    }
    chain->count++;
    VECTOR_EACH(index, &finder->path) {
        const struct neighbours *neighbours = &finder->of[*index];
        // A method that thousands await has had its threads listed with the first of them.
        if (neighbours->outer_count > 1 && !map_add(&finder->listed_threads, key + *index))
            continue;
        for (size_t i = 0; i < neighbours->outer_count; i++) {
            int32_t waiter = finder->outers.items[neighbours->first_outer + i];
            const struct heap_thread *thread = await_at(finder, waiter)->thread;
            if (thread && map_add(&finder->listed_threads, key + waiter))
                vector_push(&chain->blocked, thread);
        }
    }
}

static void add_branches(struct finder *finder, int32_t method)
{
    const struct neighbours *neighbours = &finder->of[method];
    for (size_t i = 0; i < neighbours->outer_count; i++) {
        int32_t outer = finder->outers.items[neighbours->first_outer + i];
        if (outer != neighbours->outer && await_at(finder, outer)->method)
            add_chain(finder, method, outer);
    }
}

static int compare_chains(const void *a, const void *b)
{
    const struct chain *left = a, *right = b;
    int order = compare_u64(right->blocked.count, left->blocked.count);
    order = order ? order : compare_u64(right->count, left->count);
    return order ? order : compare_u64(left->innermost->node, right->innermost->node);
}

chain_list chains_find(const struct awaits *awaits, const struct shortest_paths *reachable)
{
    int32_t count = (int32_t)awaits->items.count;
    struct finder finder = {.awaits = awaits,
                            .reachable = reachable,
                            .of = memory_new(awaits->items.count + 1, sizeof(struct neighbours))};
    index_list methods = {0};
    for (int32_t i = 0; i < count; i++) {
        finder.of[i].inner = finder.of[i].outer = NO_AWAIT;
        if (await_at(&finder, i)->method)
            vector_push(&methods, i);
    }
    VECTOR_EACH(method, &methods)
        find_outers(&finder, *method);
    VECTOR_EACH(method, &methods) {
        if (finder.of[*method].inner == NO_AWAIT)
            add_chain(&finder, *method, finder.of[*method].outer);
        add_branches(&finder, *method);
    }
    // What is left awaits itself.
    VECTOR_EACH(method, &methods)
        if (!finder.of[*method].is_in_a_chain)
            add_chain(&finder, *method, finder.of[*method].outer);
    vector_sort(&finder.chains, compare_chains);
    vector_free(&methods);
    vector_free(&finder.outers);
    vector_free(&finder.path);
    map_free(&finder.numbers);
    map_free(&finder.listed_threads);
    free(finder.of);
    return finder.chains;
}

void chains_free(chain_list *chains)
{
    VECTOR_EACH(chain, chains) {
        vector_free(&chain->methods);
        vector_free(&chain->blocked);
    }
    vector_free(chains);
}
