#include "inspector/analysis/blame/assembly_owners.h"

#include "support/parallel.h"

enum {
    SAMPLES = 1000,
    // Work is shared among the cores in pieces of so many edges of an array, or waiting nodes.
    PIECE = 1024,
    LEAST_SHARED = 16 * PIECE,
};

typedef VECTOR(node_t) node_list;

struct span {
    edge_t edge, end;
};

struct follower {
    _Alignas(128) VECTOR(struct span) spans; // what is left of each node on the way down
    node_list left; // for the main thread: delegates, and what goes to another assembly
    size_t steps;
};

// The holder's objects are all found before another assembly's are, and which those are does not
// depend on the order. So two cores may both claim one.
struct search {
    const struct assembly_rule *rule;
    assembly_t *by_node;
    node_list *waiting;      // by assembly: its nodes whose references are still to be followed
    assembly_t lowest;       // no earlier assembly has any
    bool spares_weak_values; // they wait until the owners of their tables are known

    assembly_t holder;
    node_list batch;
    struct span shared;
    struct follower followers[MAX_WORKERS + 1];
};

static void claim(struct search *search, assembly_t assembly, node_t node)
{
    search->by_node[node] = assembly;
    vector_push(&search->waiting[assembly], node);
    if (assembly < search->lowest)
        search->lowest = assembly;
}

static void reach(struct search *search, assembly_t holder, node_t node)
{
    if (!search->by_node[node])
        claim(search, assembly_after(search->rule, holder, node), node);
}

static inline struct span span_of(const struct digraph *digraph, node_t node)
{
    return (struct span){digraph_first_edge(digraph, node), digraph_first_edge(digraph, node + 1)};
}

// Depth first, until it is done or cancelled. A span of `most` edges or more is returned, and the
// rest then stays with the follower.
static struct span descend(const struct search *search, struct follower *follower, struct span span,
                           edge_t most)
{
    const struct graph *graph = search->rule->graph;
    const struct type_origin *types = search->rule->types;
    const node_t *targets = graph->digraph.targets;
    assembly_t *by_node = search->by_node, holder = search->holder;
    for (;;) {
        if (span.edge == span.end) {
            if (!follower->spans.count)
                return span;
            span = follower->spans.items[--follower->spans.count];
        }
        edge_t edge = span.edge++;
        node_t node = targets[edge];
        if (__atomic_load_n(&by_node[node], __ATOMIC_RELAXED) ||
            (search->spares_weak_values && graph_slot(graph, edge) == SLOT_EPHEMERON))
            continue;
        const struct type_origin *type = &types[graph_type_index(graph, node)];
        assembly_t assembly =
            type->has_handler ? 0 : assembly_of_held(search->rule, holder, type, type->assembly);
        __atomic_store_n(&by_node[node], assembly, __ATOMIC_RELAXED);
        if (assembly != holder) {
            vector_push(&follower->left, node);
            continue;
        }
        struct span own = span_of(&graph->digraph, node);
        if (own.edge == own.end)
            continue;
        if (span.edge < span.end)
            vector_push(&follower->spans, span);
        span = own;
        if (span.end - span.edge >= most)
            return span;
        if (++follower->steps % PROGRESS_STEP == 0 && progress_is_cancelled())
            return (struct span){0};
    }
}

static void follow_piece_of_span(void *context, unsigned worker, size_t piece)
{
    struct search *search = context;
    uint64_t first = search->shared.edge + piece * PIECE;
    descend(search, &search->followers[worker],
            (struct span){first, min_u64(first + PIECE, search->shared.end)}, NO_EDGE);
}

static void follow_piece_of_batch(void *context, unsigned worker, size_t piece)
{
    struct search *search = context;
    size_t end = min_u64((piece + 1) * PIECE, search->batch.count);
    for (size_t i = piece * PIECE; i < end && !progress_is_cancelled(); i++)
        descend(search, &search->followers[worker],
                span_of(&search->rule->graph->digraph, search->batch.items[i]), NO_EDGE);
}

static bool follow_node(struct search *search, struct follower *follower, node_t node,
                        struct error *error)
{
    struct span span = span_of(&search->rule->graph->digraph, node);
    do {
        if (span.end - span.edge >= LEAST_SHARED) {
            search->shared = span;
            if (!parallel_for((span.end - span.edge - 1) / PIECE + 1, follow_piece_of_span, search,
                              error))
                return false;
            span = (struct span){0};
        }
        span = descend(search, follower, span, LEAST_SHARED);
    } while (span.edge < span.end);
    return !progress_is_cancelled() || progress_advance(0, error);
}

static bool follow_batch(struct search *search, struct error *error)
{
    // The main thread's is apart, since it may be in the middle of a descent when the others start.
    struct follower *own = &search->followers[parallel_workers()];
    bool succeeded = true;
    if (search->batch.count >= LEAST_SHARED)
        succeeded = parallel_for((search->batch.count - 1) / PIECE + 1, follow_piece_of_batch,
                                 search, error);
    else
        VECTOR_EACH(node, &search->batch)
            succeeded = succeeded && follow_node(search, own, *node, error);
    for (struct follower *follower = search->followers; follower <= own; follower++) {
        VECTOR_EACH(node, &follower->left)
            claim(search, assembly_after(search->rule, search->holder, *node), *node);
        follower->left.count = 0;
    }
    return succeeded && progress_advance(0, error);
}

// Follows what waits in the assemblies up to `last`, always in the earliest first.
static bool follow(struct search *search, assembly_t last, struct error *error)
{
    while (search->lowest <= last) {
        node_list batch = search->waiting[search->lowest];
        if (!batch.count) {
            search->lowest++;
            continue;
        }
        search->holder = search->lowest;
        search->batch.count = 0;
        search->waiting[search->holder] = search->batch;
        search->batch = batch;
        if (!follow_batch(search, error))
            return false;
    }
    return true;
}

static assembly_t assembly_of_root(const struct assembly_rule *rule, size_t number)
{
    return assembly_numbered(rule, graph_root_kind(rule->graph, number) <= ROOT_THREAD_STATIC
                                       ? graph_root_at(rule->graph, number)->assembly
                                       : NULL);
}

// The engine keeps each of its scripts by a handle, and Main may keep the game in a local. Any
// other word on a stack may be stale, so it comes last.
static void claim_held_from_outside(struct search *search)
{
    const struct assembly_rule *rule = search->rule;
    const struct graph *graph = rule->graph;
    for (size_t number = 0; number < graph->digraph.roots.count; number++) {
        node_t node = graph->digraph.roots.items[number];
        const struct type_origin *type = &rule->types[graph_type_index(graph, node)];
        if (search->by_node[node] || type->assembly == rule->none)
            continue;
        enum root_kind kind = graph_root_kind(graph, number);
        if (kind == ROOT_HANDLE ||
            (kind >= ROOT_STACK && type->is_single && rule->is_host[type->assembly]))
            claim(search, type->assembly, node);
    }
}

// A mod attaches its data to the game's objects by a weak table, so a value is the table's.
static bool follow_weak_values(struct search *search, struct error *error)
{
    search->spares_weak_values = false;
    VECTOR_EACH(entry, &search->rule->graph->ephemerons) {
        assembly_t of_table = search->by_node[entry->table], of_key = search->by_node[entry->key];
        if (of_key)
            reach(search, of_table ? of_table : of_key, entry->value);
    }
    return follow(search, search->rule->none, error);
}

static bool search_all(struct search *search, struct error *error)
{
    const struct assembly_rule *rule = search->rule;
    const struct digraph *digraph = &rule->graph->digraph;
    node_list *statics = memory_new(rule->none + 1, sizeof *statics);
    for (size_t number = 0; number < digraph->roots.count &&
                            graph_root_kind(rule->graph, number) <= ROOT_THREAD_STATIC;
         number++) {
        node_list *own = &statics[assembly_of_root(rule, number)];
        vector_push(own, digraph->roots.items[number]);
    }
    claim_held_from_outside(search);
    bool succeeded = true;
    for (assembly_t assembly = 1; assembly <= rule->none; assembly++) {
        VECTOR_EACH(node, &statics[assembly])
            reach(search, assembly, *node);
        succeeded = succeeded && follow(search, assembly, error);
        vector_free(&statics[assembly]);
    }
    for (size_t number = 0; succeeded && number < digraph->roots.count; number++) {
        reach(search, rule->none, digraph->roots.items[number]);
        succeeded = follow(search, rule->none, error);
    }
    free(statics);
    return succeeded && follow_weak_values(search, error);
}

struct assembly_owners *assembly_owners_find(const struct graph *graph, struct error *error)
{
    struct assembly_owners *owners = memory_new(1, sizeof *owners);
    if (!assembly_rule_init(&owners->rule, graph))
        return owners;
    assembly_t none = owners->rule.none;
    owners->by_node = pages_new_touched(graph->digraph.node_count, sizeof(assembly_t), error);
    struct search search = {&owners->rule, owners->by_node, memory_new(none + 1, sizeof(node_list)),
                            none, .spares_weak_values = graph->ephemerons.count};
    progress_begin("dividing among assemblies", 0);
    bool succeeded = owners->by_node && search_all(&search, error);
    progress_end();
    for (size_t assembly = 0; assembly <= none; assembly++)
        vector_free(&search.waiting[assembly]);
    for (size_t i = 0; i < COUNT_OF(search.followers); i++) {
        vector_free(&search.followers[i].spans);
        vector_free(&search.followers[i].left);
    }
    vector_free(&search.batch);
    free(search.waiting);
    if (succeeded)
        return owners;
    assembly_owners_destroy(owners);
    return NULL;
}

void assembly_owners_destroy(struct assembly_owners *owners)
{
    if (!owners)
        return;
    free(owners->by_node);
    assembly_rule_free(&owners->rule);
    free(owners);
}

const char *assembly_owner_through(const struct assembly_owners *owners, node_t source, size_t root,
                                   node_t node)
{
    const struct assembly_rule *rule = &owners->rule;
    if (!owners->by_node)
        return NULL;
    assembly_t holder = source == NO_NODE ? assembly_of_root(rule, root) : owners->by_node[source];
    return rule->names[assembly_after(rule, holder, node)];
}

const char *assembly_owner_of_most(const struct assembly_owners *owners,
                                   const struct retention *retention, const preorder_list *tops)
{
    if (!owners->by_node)
        return NULL;
    uint64_t bytes = 0, passed = 0, taken = 0;
    VECTOR_EACH(top, tops)
        bytes += retained_bytes(retention, *top);
    // Each sample is a byte, so a large object weighs as much as it should.
    uint32_t *hits = memory_new(owners->rule.none + 1, sizeof *hits);
    assembly_t best = 0;
    VECTOR_EACH(top, tops) {
        uint64_t end = passed + retained_bytes(retention, *top);
        for (uint64_t byte; (byte = (2 * taken + 1) * bytes / 2 / SAMPLES) < end; taken++) {
            preorder_t position = retention_position_of_byte(
                retention, retention_bytes_before(retention, *top) + byte - passed);
            assembly_t assembly = owners->by_node[retention_node(retention, position)];
            if (++hits[assembly] > hits[best])
                best = assembly;
        }
        passed = end;
    }
    bool is_most = 2 * (uint64_t)hits[best] > taken;
    free(hits);
    return is_most ? owners->rule.names[best] : NULL;
}

static uint32_t assembly_if_live(const void *by_node, node_t node)
{
    assembly_t assembly = ((const assembly_t *)by_node)[node];
    return assembly ? assembly : NO_GROUP;
}

COMPARATOR(compare_shares, struct class_tally, DESCENDING(tally.bytes) || BY_TEXT(name))

bool assembly_owners_tally(const struct assembly_owners *owners, class_tally_list *shares,
                           struct error *error)
{
    const struct assembly_rule *rule = &owners->rule;
    tally_list tallies;
    *shares = (class_tally_list){0};
    if (!owners->by_node)
        return true;
    if (!graph_tally(rule->graph, assembly_if_live, owners->by_node, rule->none + 1, &tallies,
                     error))
        return false;
    for (assembly_t assembly = 1; assembly < rule->none; assembly++)
        if (tallies.items[assembly].count)
            vector_push(shares,
                        (struct class_tally){rule->names[assembly], tallies.items[assembly]});
    vector_sort(shares, compare_shares);
    vector_push(shares, (struct class_tally){NULL, tallies.items[rule->none]});
    vector_free(&tallies);
    return true;
}
