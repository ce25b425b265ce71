// Chains are grown from the inside out, in one pass. Those that read the same so far are merged at
// each await, so a thousand methods that await a thousand others take no million steps.
#include "inspector/analysis/dotnet/tasks/chains.h"

#include "support/group.h"
#include "support/sort.h"

enum {
    NO_WAY = -1
};

typedef VECTOR(int32_t) index_list;

// The inner part of `count` chains, with one example.
struct way {
    uint64_t hash, count;
    int32_t method, innermost; // of the example
    int32_t inner;             // the same way without `method`
    int32_t last_blocking;     // the outermost part of it that ends in a method which blocks
    int32_t next;              // that has arrived at the same await
};

struct place {
    int32_t first_way;
    uint32_t rank;           // every link leads to a lower one, unless it closes a circle
    uint32_t optional_links; // between the start of the search and here
    bool is_met;
    bool leads_on; // to another method, or round in a circle
    bool blocks;   // a thread, with no other method between them
};

struct finder {
    const struct awaits *awaits;
    const struct shortest_paths *reachable;
    struct place *at;
    index_list order, pending;
    VECTOR(struct way) ways;
    size_t steps_left, methods_left;
    bool is_whole;
    chain_list chains;
    struct map numbers, listed;
};

static const struct await *await_at(const struct finder *finder, int32_t index)
{
    return &finder->awaits->items.items[index];
}

enum link_role {
    LINK_IGNORED,
    LINK_LEADS_ON,
    LINK_CLOSES_CIRCLE
};

// A circle through Task.WhenAny can still be left. `inner` must have its rank.
static enum link_role role_of(const struct finder *finder, int32_t inner,
                              const struct await_link *link)
{
    const struct place *from = &finder->at[inner], *to = &finder->at[link->outer];
    if (!to->rank || to->rank >= from->rank)
        return from->optional_links + link->is_optional == to->optional_links ? LINK_CLOSES_CIRCLE
                                                                              : LINK_IGNORED;
    return await_at(finder, link->outer)->method || to->leads_on ? LINK_LEADS_ON : LINK_IGNORED;
}

static void give_rank(struct finder *finder, int32_t index)
{
    struct place *place = &finder->at[index];
    vector_push(&finder->order, index);
    place->rank = finder->order.count;
    AWAIT_EACH_LINK(link, finder->awaits, index)
    {
        const struct await *outer = await_at(finder, link->outer);
        place->leads_on |= role_of(finder, index, link) != LINK_IGNORED;
        place->blocks |= outer->thread || (!outer->method && finder->at[link->outer].blocks);
    }
}

// A depth-first search outwards.
static void rank_from(struct finder *finder, int32_t start)
{
    struct visit {
        int32_t index, link;
    };
    VECTOR(struct visit) stack = {0};
    finder->at[start].is_met = true;
    vector_push(&stack, (struct visit){start, await_at(finder, start)->first_link});
    while (stack.count) {
        struct visit *visit = &stack.items[stack.count - 1];
        const struct await_link *link = await_link_at(finder->awaits, visit->link);
        if (!link) {
            give_rank(finder, stack.items[--stack.count].index);
            continue;
        }
        visit->link = link->next;
        struct place *outer = &finder->at[link->outer];
        if (outer->is_met)
            continue;
        outer->is_met = true;
        outer->optional_links = finder->at[visit->index].optional_links + link->is_optional;
        vector_push(&stack, (struct visit){link->outer, await_at(finder, link->outer)->first_link});
    }
    vector_free(&stack);
}

static bool take_one(struct finder *finder, size_t *left)
{
    finder->is_whole &= *left > 0;
    return *left && (*left)--;
}

static void add_count(struct finder *finder, uint64_t *count, uint64_t more)
{
    finder->is_whole &= more <= INT64_MAX - *count;
    *count = min_u64(*count + more, INT64_MAX);
}

static uint64_t mixed(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static bool is_abandoned(const struct finder *finder, int32_t innermost)
{
    return !shortest_paths_reach(finder->reachable, await_at(finder, innermost)->node);
}

static void send(struct finder *finder, struct way way, int32_t outer)
{
    way.next = finder->at[outer].first_way;
    finder->at[outer].first_way = (int32_t)finder->ways.count;
    vector_push(&finder->ways, way);
}

static void begin_way(struct finder *finder, int32_t method)
{
    const struct await *await = await_at(finder, method);
    uint64_t hash = await->awaited_class ? hash_text(await->awaited_class) : 0;
    hash += await->field ? hash_text(await->field) : 0;
    send(finder,
         (struct way){.hash = mixed(hash, await->state << 1 | is_abandoned(finder, method)),
                      .count = 1,
                      .method = NO_AWAIT,
                      .innermost = method,
                      .inner = NO_WAY,
                      .last_blocking = NO_WAY},
         method);
}

// Ways that block different threads stay apart, since they may yet part.
static void merge_ways(struct finder *finder, int32_t first)
{
    struct map kept = {0};
    struct way *ways = finder->ways.items;
    for (int32_t at = first, before = NO_WAY; at != NO_WAY; at = ways[at].next) {
        uint64_t *number = map_at(&kept, mixed(ways[at].hash, ways[at].last_blocking));
        if (!*number) {
            *number = 1 + (before = at);
            continue;
        }
        add_count(finder, &ways[*number - 1].count, ways[at].count);
        ways[before].next = ways[at].next;
    }
    map_free(&kept);
}

static void list_blocked(struct finder *finder, struct chain *chain, int32_t method)
{
    uint64_t number = (uint64_t)(chain - finder->chains.items) << 32;
    if (map_add(&finder->listed, number | method))
        vector_push(&finder->pending, method);
    while (finder->pending.count) {
        int32_t inner = finder->pending.items[--finder->pending.count];
        AWAIT_EACH_LINK(link, finder->awaits, inner)
        {
            const struct await *outer = await_at(finder, link->outer);
            if (outer->method || !(outer->thread || finder->at[link->outer].blocks) ||
                !map_add(&finder->listed, number | link->outer))
                continue;
            if (outer->thread)
                vector_push(&chain->blocked, outer->thread);
            else
                vector_push(&finder->pending, link->outer);
        }
    }
}

static bool fill_methods(struct finder *finder, const struct way *last, struct chain *chain)
{
    const struct way *ways = finder->ways.items;
    size_t count = 1;
    for (const struct way *way = last; way->inner != NO_WAY; way = &ways[way->inner], count++)
        if (!take_one(finder, &finder->methods_left))
            return false;
    vector_reserve(&chain->methods, count);
    chain->methods.count = count;
    for (const struct way *way = last; count; way = count ? &ways[way->inner] : NULL)
        chain->methods.items[--count] = await_at(finder, way->method);
    return true;
}

static void end_way(struct finder *finder, const struct way *way, bool is_circular)
{
    uint64_t key = mixed(way->hash, is_circular);
    struct chain found = {.is_circular = is_circular,
                          .is_abandoned = is_abandoned(finder, way->innermost)};
    if (!map_find(&finder->numbers, key) && !fill_methods(finder, way, &found))
        return;
    struct chain *chain = vector_group(&finder->chains, &finder->numbers, key);
    if (!chain->count)
        *chain = found;
    add_count(finder, &chain->count, way->count);
    const struct way *ways = finder->ways.items;
    for (int32_t at = way->last_blocking; at != NO_WAY && take_one(finder, &finder->methods_left);
         at = ways[at].inner == NO_WAY ? NO_WAY : ways[ways[at].inner].last_blocking)
        list_blocked(finder, chain, ways[at].method);
}

static void pass_on(struct finder *finder, int32_t index, int32_t at)
{
    const struct await *await = await_at(finder, index);
    struct way *way = &finder->ways.items[at];
    if (await->method) {
        way->hash = mixed(way->hash, hash_text(await->method) + source_place_hash(&await->source));
        way->method = index;
        way->last_blocking = finder->at[index].blocks ? at : way->last_blocking;
    }
    // A plain task adds nothing, so behind it the way still ends in the last method.
    struct way onward = *way;
    if (await->method)
        onward.inner = at;
    if (await->method && !finder->at[index].leads_on)
        end_way(finder, way, false);
    AWAIT_EACH_LINK(link, finder->awaits, index)
    {
        enum link_role role = role_of(finder, index, link);
        // Past the limit one way still goes on from each await, so that some chains are found.
        if (at != finder->at[index].first_way && !take_one(finder, &finder->steps_left))
            break;
        if (role == LINK_LEADS_ON) {
            send(finder, onward, link->outer);
        } else if (role == LINK_CLOSES_CIRCLE) {
            struct way whole = finder->ways.items[onward.inner];
            whole.count = onward.count;
            end_way(finder, &whole, true);
        }
    }
}

static void grow_ways(struct finder *finder, int32_t index)
{
    const struct place *place = &finder->at[index];
    if (place->first_way == NO_WAY && await_at(finder, index)->method)
        begin_way(finder, index);
    if (place->first_way != NO_WAY && finder->ways.items[place->first_way].next != NO_WAY)
        merge_ways(finder, place->first_way);
    for (int32_t at = place->first_way; at != NO_WAY; at = finder->ways.items[at].next)
        pass_on(finder, index, at);
}

static int compare_chains(const void *a, const void *b)
{
    const struct chain *left = a, *right = b;
    int order = compare_u64(right->blocked.count, left->blocked.count);
    order = order ? order : compare_u64(right->count, left->count);
    order = order ? order : compare_u64(left->methods.count, right->methods.count);
    for (size_t i = 0; !order && i < left->methods.count; i++)
        order = strcmp(left->methods.items[i]->method, right->methods.items[i]->method);
    return order ? order : compare_u64(left->methods.items[0]->node, right->methods.items[0]->node);
}

chain_list chains_find(const struct awaits *awaits, const struct shortest_paths *reachable,
                       bool *is_whole)
{
    int32_t count = (int32_t)awaits->items.count;
    struct finder finder = {.awaits = awaits,
                            .reachable = reachable,
                            .at = memory_new(awaits->items.count + 1, sizeof(struct place)),
                            .steps_left = MAX_CHAIN_STEPS + awaits->links.count,
                            .methods_left = MAX_CHAIN_METHODS + awaits->items.count,
                            .is_whole = true};
    for (int32_t i = 0; i < count; i++)
        finder.at[i].first_way = NO_WAY;
    // What the first round leaves is in a circle, or awaits one.
    for (int round = 0; round < 2; round++)
        for (int32_t i = 0; i < count; i++)
            if (!finder.at[i].is_met && (round || !await_at(&finder, i)->awaits_another))
                rank_from(&finder, i);
    for (size_t i = finder.order.count; i-- > 0;)
        grow_ways(&finder, finder.order.items[i]);
    vector_sort(&finder.chains, compare_chains);
    vector_free(&finder.order);
    vector_free(&finder.pending);
    vector_free(&finder.ways);
    map_free(&finder.numbers);
    map_free(&finder.listed);
    free(finder.at);
    *is_whole = finder.is_whole;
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
