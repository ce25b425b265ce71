#include "inspector/analysis/blame/clusters.h"

#include "support/group.h"

enum {
    CLUSTER_SHARE = 10,  // a cluster retains at least one part in this many of the live heap
    FUNNEL_PERCENT = 80, // a child that retains this much of its parent is where the memory goes
    MAX_FUNNEL_LENGTH = 64,
    CHAIN_REPEATS = 3,   // a class that a funnel passes this often makes it a chain
    LEAST_SIBLINGS = 16, // under one object
    HUGE_BUFFER = 32 << 20,
};

struct search {
    const struct retention *retention;
    uint64_t min_bytes;
    cluster_list *clusters;
};

static inline void add_member(struct cluster *cluster, const struct retention *retention,
                              preorder_t position)
{
    vector_push(&cluster->members, position);
    cluster->retained += retained_bytes(retention, position);
}

static void add_object(struct search *search, preorder_t position)
{
    const struct retention *retention = search->retention;
    // Programs keep buffers for good reasons, so one is worth a look only if it is huge or most of
    // the heap.
    if (retention_end(retention, position) == position + 1 &&
        retained_bytes(retention, position) < HUGE_BUFFER &&
        2 * retained_bytes(retention, position) < retained_bytes(retention, 0))
        return;
    struct cluster cluster = {.kind = CLUSTER_OBJECT};
    add_member(&cluster, retention, position);
    vector_push(search->clusters, cluster);
}

// The child that retains `least` bytes, which must be over half of what `parent` does; or 0.
static preorder_t main_child(const struct retention *retention, preorder_t parent, uint64_t least)
{
    uint64_t end = retention_bytes_before(retention, retention_end(retention, parent));
    for (preorder_t child = parent + 1; child < retention_end(retention, parent) &&
                                        end - retention_bytes_before(retention, child) >= least;
         child = retention_end(retention, child))
        if (retained_bytes(retention, child) >= least)
            return child;
    return 0;
}

static bool is_table(const struct retention *retention, preorder_t position)
{
    return retention_type(retention, position)->layout.element_name_path;
}

// Goes down through owners and wrappers to the collection, or to the head of a chain.
static preorder_t descend(const struct retention *retention, preorder_t top, bool *is_chain)
{
    preorder_t funnel[MAX_FUNNEL_LENGTH] = {top};
    uint64_t least = (FUNNEL_PERCENT * retained_bytes(retention, top) + 99) / 100;
    for (size_t length = 1;; length++) {
        preorder_t parent = funnel[length - 1], first = 0;
        preorder_t child = length < MAX_FUNNEL_LENGTH ? main_child(retention, parent, least) : 0;
        size_t repeats = 0;
        // Every object of a guest language has a table, so tables make no chain.
        for (size_t i = is_table(retention, parent) ? 0 : length; i-- > 0;) {
            if (retention_type(retention, funnel[i]) == retention_type(retention, parent)) {
                first = funnel[i];
                repeats++;
            }
        }
        *is_chain = repeats >= CHAIN_REPEATS ||
                    (!child && repeats > 1 &&
                     retention_type(retention, parent)->layout.shape == SHAPE_PLAIN);
        if (*is_chain || !child)
            return *is_chain ? first : parent;
        funnel[length] = child;
    }
}

// The children of `parent` that are under `min_bytes`, and of the class that retains the most.
static struct cluster siblings_under(const struct search *search, preorder_t parent)
{
    const struct retention *retention = search->retention;
    class_tally_list classes = retention_children_by_class(retention, parent);
    struct cluster siblings = {.kind = CLUSTER_SIBLINGS};
    const char *name = NULL;
    VECTOR_EACH(class, &classes)
        if (!name && class->tally.count >= LEAST_SIBLINGS)
            name = class->name;
    for (preorder_t child = parent + 1; name && child < retention_end(retention, parent);
         child = retention_end(retention, child))
        if (retained_bytes(retention, child) < search->min_bytes &&
            retention->graph->heap->classes.names[retention_type(retention, child)->class_index] ==
                name)
            add_member(&siblings, retention, child);
    vector_free(&classes);
    return siblings;
}

// An ordinary object with several collections in it is split into those. Each level retains less
// than FUNNEL_PERCENT of the one above, which bounds the recursion.
static void examine(struct search *search, preorder_t top)
{
    const struct retention *retention = search->retention;
    bool is_chain;
    preorder_t position = descend(retention, top, &is_chain);
    const struct heap_type *type = retention_type(retention, position);
    if (is_chain || (type->layout.shape != SHAPE_PLAIN && !is_table(retention, position))) {
        add_object(search, position);
        return;
    }
    preorder_list large = retention_top_children(retention, position, CLUSTER_SHARE);
    while (large.count &&
           retained_bytes(retention, large.items[large.count - 1]) < search->min_bytes)
        large.count--;
    uint64_t rest = retained_bytes(retention, position);
    VECTOR_EACH(child, &large) {
        rest -= retained_bytes(retention, *child);
        is_chain |= retention_type(retention, *child) == type;
    }
    struct cluster siblings =
        is_table(retention, position) ? (struct cluster){0} : siblings_under(search, position);
    bool has_siblings = siblings.retained >= search->min_bytes && 2 * siblings.retained >= rest;
    // A table holds an object's fields if a few elements have most of it, and is a map otherwise.
    if (is_table(retention, position)
            ? 2 * rest > retained_bytes(retention, position)
            : is_chain || (!has_siblings && (!large.count || rest >= search->min_bytes))) {
        add_object(search, position);
        has_siblings = false;
    } else {
        VECTOR_EACH(child, &large)
            examine(search, *child);
    }
    if (has_siblings)
        vector_push(search->clusters, siblings);
    else
        vector_free(&siblings.members);
    vector_free(&large);
}

bool clusters_trace(const struct retention *retention, struct ownership *ownership,
                    const preorder_list *positions, struct path_tree *tree, struct error *error)
{
    node_t *nodes = memory_new(positions->count, sizeof *nodes);
    for (size_t i = 0; i < positions->count; i++)
        nodes[i] = retention_node(retention, positions->items[i]);
    *tree = (struct path_tree){0};
    struct path_selection selection = {
        .nodes = nodes, .node_count = positions->count, .parts_threads = true};
    bool succeeded = ownership_extend(ownership, NO_NODE, error) &&
                     path_tree_build(tree, retention->graph, ownership->paths, selection, error);
    free(nodes);
    return succeeded;
}

// A position at the top of the tree, with what would be a cache miss in each pass over them.
struct top {
    preorder_t position;
    uint32_t shape, class_index;
};

typedef VECTOR(struct top) top_list;

// What a top that retains `bytes` is grouped by, or NO_GROUP.
typedef uint64_t grouping(const struct search *search, const struct path_shape *shape,
                          const struct top *top, uint64_t bytes);

static inline uint64_t by_thread(const struct search *search, const struct path_shape *shape,
                                 const struct top *top, uint64_t bytes)
{
    (void)search, (void)top, (void)bytes;
    return shape->thread == NO_THREAD ? NO_GROUP : (uint64_t)shape->thread;
}

static inline uint64_t by_root(const struct search *search, const struct path_shape *shape,
                               const struct top *top, uint64_t bytes)
{
    (void)top;
    return bytes < search->min_bytes ? shape->root_name : NO_GROUP;
}

static inline uint64_t by_class(const struct search *search, const struct path_shape *shape,
                                const struct top *top, uint64_t bytes)
{
    (void)shape;
    return bytes < search->min_bytes ? top->class_index : NO_GROUP;
}

static inline uint64_t by_root_and_class(const struct search *search,
                                         const struct path_shape *shape, const struct top *top,
                                         uint64_t bytes)
{
    return bytes < search->min_bytes ? (uint64_t)shape->root_name << 32 | top->class_index
                                     : NO_GROUP;
}

struct group {
    uint64_t retained, largest;
    size_t cluster; // 1 + its index, once it has one
};

struct groups {
    VECTOR(struct group) list;
    struct map numbers;
    uint64_t latest_key; // neighbours are mostly of one group
    struct group *latest;
};

static inline struct group *group_of(struct groups *groups, uint64_t key)
{
    if (!groups->latest || groups->latest_key != key)
        groups->latest = vector_group(&groups->list, &groups->numbers, key);
    groups->latest_key = key;
    return groups->latest;
}

// A group that is nearly all one object is left to be that object's cluster.
static bool is_taken(const struct search *search, const struct group *group)
{
    return group->retained >= search->min_bytes &&
           100 * group->largest < FUNNEL_PERCENT * group->retained;
}

// Moves the groups that reach `min_bytes` from `tops` into clusters. Inlined, so that `key_of` is
// too.
static ALWAYS_INLINE void take_groups(struct search *search, const struct path_tree *tree,
                                      top_list *tops, grouping *key_of, enum cluster_kind kind)
{
    struct groups groups = {0};
    VECTOR_EACH(top, tops) {
        uint64_t bytes = retained_bytes(search->retention, top->position),
                 key = key_of(search, &tree->shapes.items[top->shape], top, bytes);
        if (key == NO_GROUP)
            continue;
        struct group *group = group_of(&groups, key);
        group->retained += bytes;
        group->largest = max_u64(group->largest, bytes);
    }
    bool is_any_taken = false;
    VECTOR_EACH(group, &groups.list)
        is_any_taken |= is_taken(search, group);
    size_t kept = is_any_taken ? 0 : tops->count;
    for (const struct top *top = tops->items + kept; top < tops->items + tops->count; top++) {
        uint64_t key = key_of(search, &tree->shapes.items[top->shape], top,
                              retained_bytes(search->retention, top->position));
        struct group *group = key == NO_GROUP ? NULL : group_of(&groups, key);
        if (!group || !is_taken(search, group)) {
            tops->items[kept++] = *top;
            continue;
        }
        if (!group->cluster) {
            vector_push(search->clusters, (struct cluster){.kind = kind});
            group->cluster = search->clusters->count;
        }
        add_member(&search->clusters->items[group->cluster - 1], search->retention, top->position);
    }
    tops->count = kept;
    vector_free(&groups.list);
    map_free(&groups.numbers);
}

// Leaves in `positions` those that no group takes.
static bool find_groups(struct search *search, struct ownership *ownership,
                        preorder_list *positions, struct error *error)
{
    const struct retention *retention = search->retention;
    struct path_tree tree;
    if (!clusters_trace(retention, ownership, positions, &tree, error)) {
        path_tree_free(&tree);
        return false;
    }
    top_list tops = {memory_new(positions->count, sizeof(struct top)), positions->count,
                     positions->count};
    for (size_t i = 0; i < tops.count; i++) {
        node_t node = retention_node(retention, positions->items[i]);
        tops.items[i] = (struct top){positions->items[i], path_tree_index(&tree, node),
                                     graph_type(retention->graph, node)->class_index};
    }
    vector_free(positions);
    take_groups(search, &tree, &tops, by_thread, CLUSTER_THREAD);
    take_groups(search, &tree, &tops, by_root_and_class, CLUSTER_SIBLINGS);
    take_groups(search, &tree, &tops, by_root, CLUSTER_SIBLINGS);
    take_groups(search, &tree, &tops, by_class, CLUSTER_SPREAD);
    VECTOR_EACH(top, &tops)
        vector_push(positions, top->position);
    vector_free(&tops);
    path_tree_free(&tree);
    return true;
}

bool clusters_find(const struct retention *retention, struct ownership *ownership,
                   cluster_list *clusters, struct error *error)
{
    *clusters = (cluster_list){0};
    struct search search = {retention, retained_bytes(retention, 0) / CLUSTER_SHARE + 1, clusters};
    preorder_list tops = {0};
    uint64_t largest = 0;
    for (preorder_t top = 1; top < retention->count; top = retention_end(retention, top)) {
        vector_push(&tops, top);
        largest = max_u64(largest, retained_bytes(retention, top));
    }
    // If one object has nearly all of the heap, no group can matter, and nobody's owner is needed.
    bool succeeded = retained_bytes(retention, 0) - largest < search.min_bytes ||
                     find_groups(&search, ownership, &tops, error);
    VECTOR_EACH(top, &tops)
        if (succeeded && retained_bytes(retention, *top) >= search.min_bytes)
            examine(&search, *top);
    vector_free(&tops);
    return succeeded;
}

// The members lie apart from `parent`, so its children go in at one place.
void cluster_take_children(struct cluster *siblings, const struct retention *retention,
                           preorder_t parent)
{
    preorder_list *members = &siblings->members, later = {0};
    while (members->count && members->items[members->count - 1] > parent)
        vector_push(&later, members->items[--members->count]);
    for (preorder_t child = parent + 1; child < retention_end(retention, parent);
         child = retention_end(retention, child))
        add_member(siblings, retention, child);
    while (later.count)
        vector_push(members, later.items[--later.count]);
    vector_free(&later);
}

void clusters_free(cluster_list *clusters)
{
    VECTOR_EACH(cluster, clusters)
        vector_free(&cluster->members);
    vector_free(clusters);
}
