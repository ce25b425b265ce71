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

static void add_object(struct search *search, preorder_t position, bool is_chain)
{
    const struct retention *retention = search->retention;
    // Programs keep buffers for good reasons, so one is worth a look only if it is huge or most of
    // the heap.
    if (retention_end(retention, position) == position + 1 &&
        retained_bytes(retention, position) < HUGE_BUFFER &&
        2 * retained_bytes(retention, position) < retained_bytes(retention, 0))
        return;
    struct cluster cluster = {CLUSTER_OBJECT, .is_chain = is_chain};
    add_member(&cluster, retention, position);
    vector_push(search->clusters, cluster);
}

// The child that retains `least` bytes, which must be over half of what `parent` does; or 0.
static preorder_t main_child(const struct retention *retention, preorder_t parent, uint64_t least)
{
    uint64_t middle =
        retention_bytes_before(retention, parent) + retained_bytes(retention, parent) / 2;
    preorder_t position = retention_position_of_byte(retention, middle);
    if (position <= parent || position >= retention_end(retention, parent))
        return 0;
    preorder_t child = retention_child_over(retention, parent, position);
    return retained_bytes(retention, child) >= least ? child : 0;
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

_Static_assert(LEAST_SIBLINGS > CLUSTER_SHARE, "so many children come with their classes");

// The children of `parent` that are under `min_bytes`, and of the class that retains the most.
static struct cluster siblings_under(const struct search *search, preorder_t parent,
                                     const class_tally_list *classes)
{
    const struct retention retention = *search->retention;
    const char *const *names = retention.graph->heap->classes.names;
    struct cluster siblings = {.kind = CLUSTER_SIBLINGS};
    const char *name = NULL;
    VECTOR_EACH(class, classes)
        if (!name && class->tally.count >= LEAST_SIBLINGS)
            name = class->name;
    for (preorder_t child = parent + 1, end = retention_end(&retention, parent);
         name && child < end; child = retention_end(&retention, child))
        if (names[retention_type(&retention, child)->class_index] == name &&
            retained_bytes(&retention, child) < search->min_bytes)
            add_member(&siblings, &retention, child);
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
        add_object(search, position, is_chain && type->layout.shape == SHAPE_PLAIN);
        return;
    }
    struct children children = retention_children(retention, position, CLUSTER_SHARE);
    preorder_list large = children.top;
    while (large.count &&
           retained_bytes(retention, large.items[large.count - 1]) < search->min_bytes)
        large.count--;
    uint64_t rest = retained_bytes(retention, position);
    VECTOR_EACH(child, &large) {
        rest -= retained_bytes(retention, *child);
        is_chain |= retention_type(retention, *child) == type;
    }
    struct cluster siblings = is_table(retention, position)
                                  ? (struct cluster){0}
                                  : siblings_under(search, position, &children.classes);
    vector_free(&children.classes);
    bool has_siblings = siblings.retained >= search->min_bytes && 2 * siblings.retained >= rest;
    // A table holds an object's fields if a few elements have most of it, and is a map otherwise.
    if (is_table(retention, position)
            ? 2 * rest > retained_bytes(retention, position)
            : is_chain || (!has_siblings && (!large.count || rest >= search->min_bytes))) {
        add_object(search, position, false);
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
    *tree = (struct path_tree){0};
    node_t *nodes = pages_new_touched(positions->count, sizeof *nodes, error);
    if (!nodes)
        return false;
    for (size_t i = 0; i < positions->count; i++)
        nodes[i] = retention_node(retention, positions->items[i]);
    struct path_selection selection = {
        .nodes = nodes, .node_count = positions->count, .parts_threads = true};
    bool succeeded = ownership_extend(ownership, NO_NODE, error) &&
                     path_tree_build(tree, retention->graph, ownership->paths, selection, error);
    free(nodes);
    return succeeded;
}

// The positions at the top of the tree that no grouping can tell apart. There are few such sorts,
// however many the positions.
struct sort {
    const struct path_shape *shape;
    bool is_large;  // each is enough for a cluster of its own
    bool is_linked; // see spread_links
    uint64_t count, retained, largest;
    size_t cluster; // 1 + its index, once it has one
};

typedef VECTOR(struct sort) sort_list;

// What a sort is grouped by, or NO_GROUP.
typedef uint64_t grouping(const struct sort *sort);

static uint64_t by_thread(const struct sort *sort)
{
    return sort->shape->thread == NO_THREAD ? NO_GROUP : (uint64_t)sort->shape->thread;
}

static uint64_t by_root(const struct sort *sort)
{
    return sort->is_large ? NO_GROUP : sort->shape->root_name;
}

static uint64_t by_class(const struct sort *sort)
{
    return sort->is_large ? NO_GROUP : sort->shape->class_index;
}

static uint64_t root_and_class(const struct sort *sort)
{
    return (uint64_t)sort->shape->root_name << 32 | sort->shape->class_index;
}

static uint64_t by_root_and_class(const struct sort *sort)
{
    return sort->is_large && !sort->is_linked ? NO_GROUP : root_and_class(sort);
}

// A second way into a list or a tree, such as a local or a stale word, cuts it into parts that have
// no dominator. The paths to the later parts go round a loop. However large, those parts and the
// first belong together.
static void spread_links(sort_list *sorts)
{
    struct map linked = {0};
    VECTOR_EACH(sort, sorts)
        if (sort->is_linked)
            map_add(&linked, root_and_class(sort));
    VECTOR_EACH(sort, sorts)
        sort->is_linked = map_find(&linked, root_and_class(sort));
    map_free(&linked);
}

// Makes clusters of the groups that reach `min_bytes`. A group that is nearly all one object is
// left to be that object's cluster.
static void take_groups(struct search *search, sort_list *sorts, grouping *key_of,
                        enum cluster_kind kind)
{
    sort_list groups = {0};
    struct map numbers = {0};
    for (int pass = 0; pass < 2; pass++) {
        VECTOR_EACH(sort, sorts) {
            if (sort->cluster || key_of(sort) == NO_GROUP)
                continue;
            struct sort *group = vector_group(&groups, &numbers, key_of(sort));
            if (pass == 0) {
                group->retained += sort->retained;
                group->largest = max_u64(group->largest, sort->largest);
            } else if (group->retained >= search->min_bytes &&
                       100 * group->largest < FUNNEL_PERCENT * group->retained) {
                if (!group->cluster) {
                    vector_push(search->clusters,
                                (struct cluster){kind, .retained = group->retained,
                                                 .is_chain = key_of == by_root_and_class &&
                                                             sort->is_linked});
                    group->cluster = search->clusters->count;
                }
                sort->cluster = group->cluster;
            }
        }
    }
    vector_free(&groups);
    map_free(&numbers);
}

// Sets `numbers`, by top, to the index of its sort.
static sort_list sort_tops(const struct search *search, const struct path_tree *tree,
                           const preorder_list *tops, uint32_t *numbers)
{
    const struct retention retention = *search->retention;
    for (size_t i = 0; i < tops->count; i++)
        numbers[i] = path_tree_index(tree, retention_node(&retention, tops->items[i]));
    uint32_t *by_shape =
        memory_new(2 * tree->shapes.count, sizeof *by_shape); // small and large; 1 + an index
    sort_list sorts = {0};
    vector_reserve(&sorts, 1);
    struct subtree_window window = {0};
    for (size_t i = 0; i < tops->count; i++) {
        uint64_t bytes = subtree_at(&retention, &window, tops->items[i]).bytes;
        bool is_large = bytes >= search->min_bytes;
        uint32_t *known = &by_shape[2 * (size_t)numbers[i] + is_large];
        if (!*known) {
            vector_push(&sorts,
                        (struct sort){&tree->shapes.items[numbers[i]], .is_large = is_large});
            *known = sorts.count;
        }
        struct sort *sort = &sorts.items[numbers[i] = *known - 1];
        sort->count++;
        sort->retained += bytes;
        sort->largest = max_u64(sort->largest, bytes);
        sort->is_linked |= path_tree_is_chained(tree, retention_node(&retention, tops->items[i]));
    }
    free(by_shape);
    spread_links(&sorts);
    return sorts;
}

// Leaves in `tops` those that no group takes.
static bool find_groups(struct search *search, struct ownership *ownership, preorder_list *tops,
                        struct error *error)
{
    struct path_tree tree;
    uint32_t *numbers = clusters_trace(search->retention, ownership, tops, &tree, error)
                            ? pages_new_touched(tops->count, sizeof *numbers, error)
                            : NULL;
    if (!numbers) {
        path_tree_free(&tree);
        return false;
    }
    sort_list sorts = sort_tops(search, &tree, tops, numbers);
    take_groups(search, &sorts, by_thread, CLUSTER_THREAD);
    take_groups(search, &sorts, by_root_and_class, CLUSTER_SIBLINGS);
    take_groups(search, &sorts, by_root, CLUSTER_SIBLINGS);
    take_groups(search, &sorts, by_class, CLUSTER_SPREAD);
    path_tree_free(&tree);
    VECTOR_EACH(sort, &sorts)
        if (sort->cluster)
            vector_reserve(&search->clusters->items[sort->cluster - 1].members, sort->count);
    size_t kept = 0;
    for (size_t i = 0; i < tops->count; i++) {
        size_t cluster = sorts.items[numbers[i]].cluster;
        if (cluster)
            vector_push(&search->clusters->items[cluster - 1].members, tops->items[i]);
        else
            tops->items[kept++] = tops->items[i];
    }
    tops->count = kept;
    vector_free(&sorts);
    free(numbers);
    return true;
}

bool clusters_find(const struct retention *retention, struct ownership *ownership,
                   cluster_list *clusters, struct error *error)
{
    *clusters = (cluster_list){0};
    struct search search = {retention, retained_bytes(retention, 0) / CLUSTER_SHARE + 1, clusters};
    preorder_list tops = {0};
    uint64_t largest = 0;
    struct subtree_window window = {0};
    for (size_t top = 1; top < retention->count;) {
        struct subtree subtree = subtree_at(retention, &window, top);
        vector_push(&tops, top);
        largest = max_u64(largest, subtree.bytes);
        top = subtree.end;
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
    if (retention_end(retention, parent) == parent + 1)
        return;
    while (members->count && members->items[members->count - 1] > parent)
        vector_push(&later, members->items[--members->count]);
    for (preorder_t child = parent + 1; child < retention_end(retention, parent);
         child = retention_end(retention, child))
        add_member(siblings, retention, child);
    while (later.count)
        vector_push(members, later.items[--later.count]);
    vector_free(&later);
}

static int compare_positions(const void *a, const void *b)
{
    return compare_u64(load_u32(a), load_u32(b));
}

void cluster_take_members(struct cluster *cluster, const struct cluster *other)
{
    cluster->kind = CLUSTER_SIBLINGS;
    cluster->retained += other->retained;
    vector_append(&cluster->members, &other->members);
    vector_sort(&cluster->members, compare_positions);
}

void clusters_free(cluster_list *clusters)
{
    VECTOR_EACH(cluster, clusters)
        vector_free(&cluster->members);
    vector_free(clusters);
}
