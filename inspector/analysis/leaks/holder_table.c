#include "inspector/analysis/leaks/holder_table.h"

#include "inspector/analysis/blame/blame.h"
#include "inspector/analysis/expressions/named_edges.h"
#include "inspector/analysis/graph/slots.h"

enum {
    MAX_DEPTH = 256,
    RECENT_LEAVES = 1024,
    ROUND = 64 * NODE_BATCH,
    ARRIVALS_AHEAD = 16,
    MAX_OF_RARE_CLASS = 256,
    MAX_ELEMENT_NAMES = 1 << 16,
    MAX_ELEMENTS_OF_ANY_TABLE = 256, // beyond this, only globals and objects' fields are holders
};

_Static_assert((MAX_ASSEMBLIES + 2ULL) * MAX_TYPES <= UINT32_MAX,
               "both are in half of a leaf's key");

// In the order in which rare objects are tried as owners of what they share.
enum role {
    ROLE_USERS,
    ROLE_FRAMEWORK,
    ROLE_GENERATED,
    ROLE_PLUMBING,
};

struct type_facts {
    enum role role;
    uint32_t name;
    uint64_t live; // objects of its class
};

struct reducer {
    const struct graph *graph;
    struct holder_names *names;
    struct holder_table *table;
    const struct assembly_owners *assemblies;
    struct type_facts *types;
    struct map holder_by_field, root_branches, leaves;
    struct map shared_branches, own_branches; // by the owner's leaf, or its node, and the slot
    struct map element_branches;              // by the table's branch and the holder
    struct values *values;                    // NULL if the names of elements are withheld
    text_buffer text;
    struct recent_leaf {
        uint32_t from, slot, kind, leaf;
    } recent[RECENT_LEAVES];
};

static uint32_t number_name(struct holder_names *names, const char *text)
{
    size_t number = name_set_add(&names->set, text);
    if (number == names->list.count) {
        text = names->set.names[number] = arena_format(&names->arena, "%s", text);
        vector_push(&names->list, (struct holder_name){text, .is_passing = true});
    }
    return number;
}

static enum role role_of(struct heap *heap, struct heap_type *type)
{
    if (type->layout.shape != SHAPE_PLAIN || type_is_container(heap, type))
        return ROLE_PLUMBING;
    return !type_is_users(heap, type) ? ROLE_FRAMEWORK
           : type_is_generated(type)  ? ROLE_GENERATED
                                      : ROLE_USERS;
}

static void learn_types(struct reducer *reducer, const tally_list *live)
{
    struct heap *heap = reducer->graph->heap;
    uint64_t *by_class = memory_new(heap->classes.count, sizeof *by_class);
    for (size_t i = 0; i < live->count; i++)
        by_class[heap->types.items[i]->class_index] += live->items[i].count;
    reducer->types = memory_new(live->count, sizeof *reducer->types);
    for (size_t i = 0; i < live->count; i++) {
        struct heap_type *type = heap->types.items[i];
        if (live->items[i].count)
            reducer->types[i] =
                (struct type_facts){role_of(heap, type), number_name(reducer->names, type->name),
                                    by_class[type->class_index]};
    }
    free(by_class);
}

static int compare_rare(const void *a, const void *b, void *context)
{
    const struct reducer *reducer = context;
    const struct graph *graph = reducer->graph;
    node_t first = load_u32(a), second = load_u32(b);
    const struct type_facts *left = &reducer->types[graph_type_index(graph, first)],
                            *right = &reducer->types[graph_type_index(graph, second)];
    int order = compare_u64(left->role, right->role);
    if (!order)
        order = compare_u64(left->live, right->live);
    if (!order)
        order = strcmp(graph_type(graph, first)->name, graph_type(graph, second)->name);
    return order ? order : compare_u64(first, second);
}

// A service is reached by a timer in one inspection and by a stack in the next, and a stack may
// also point straight at its list. So objects of rare classes are tried as owners before any such
// root, in an order that is the same in every inspection.
static bool find_steady_owners(struct reducer *reducer, struct ownership *ownership,
                               size_t type_count, struct error *error)
{
    bool *is_rare = memory_new(type_count, sizeof *is_rare);
    for (size_t i = 0; i < type_count; i++)
        is_rare[i] = reducer->types[i].live && reducer->types[i].live <= MAX_OF_RARE_CLASS &&
                     reducer->types[i].role != ROLE_PLUMBING;
    VECTOR(node_t) rare = {0};
    NODE_OF_TYPES_EACH(node, reducer->graph, is_rare)
        if (shortest_paths_reach(ownership->paths, node))
            vector_push(&rare, node);
    free(is_rare);
    sort_items_with(rare.items, rare.count, sizeof(node_t), compare_rare, reducer);
    bool succeeded = ownership_prefer(ownership, rare.items, rare.count, error);
    vector_free(&rare);
    return succeeded;
}

static uint32_t add_branch(struct reducer *reducer, uint32_t parent, uint32_t holder, uint32_t root)
{
    struct holder_table *table = reducer->table;
    struct branch before = table->branches.items[parent];
    const uint64_t route[] = {
        reducer->names->list.items[before.holder].is_passing ? 0 : before.route, holder};
    vector_push(&table->branches, (struct branch){parent, holder, root, before.depth + 1,
                                                  .route = hash_bytes(route, sizeof route)});
    return table->branches.count - 1;
}

static uint32_t branch_of_root(struct reducer *reducer, node_t node)
{
    const struct graph *graph = reducer->graph;
    size_t number = graph_root_number(graph, node);
    const char *text = graph_root_name(graph, number);
    uint64_t *branch = map_at(&reducer->root_branches, (uintptr_t)text);
    if (*branch)
        return *branch;
    struct holder_names *names = reducer->names;
    const struct resolved_root *root = graph_root_at(graph, number);
    uint32_t name = number_name(names, text), holder = name;
    // A thread's locals are one holder, whichever method has them now.
    if (root->kind >= ROOT_STACK && root->thread) {
        char *thread = memory_format("thread %s", root->thread->name);
        holder = number_name(names, thread);
        free(thread);
    } else if (root->kind <= ROOT_THREAD_STATIC && !name_is_framework(text)) {
        names->list.items[name].is_users = true;
        names->list.items[name].is_passing = false;
    }
    return *branch = add_branch(reducer, 0, holder, name);
}

// 0 if the program's class has only inherited the field, as it does a collection's array.
static uint32_t name_field(struct reducer *reducer, node_t owner, edge_t edge)
{
    const struct graph *graph = reducer->graph;
    struct heap_type *type = graph_type(graph, owner);
    const struct type_facts *facts = &reducer->types[type->index];
    const char *declarer = edge_declarer(graph, owner, edge);
    if (facts->role != ROLE_FRAMEWORK && declarer != type->name && name_is_framework(declarer))
        return 0;
    char *text = edge_holder_name(graph, owner, edge);
    struct holder_names *names = reducer->names;
    uint32_t holder = number_name(names, text);
    names->list.items[holder].is_users = facts->role != ROLE_FRAMEWORK;
    names->list.items[holder].is_passing = facts->role != ROLE_USERS;
    if (map_add(&names->class_fields, (uint64_t)facts->name << 32 | holder))
        vector_push(&names->list.items[facts->name].fields, holder);
    free(text);
    return holder;
}

static uint32_t enter_holder(struct reducer *reducer, uint32_t from, uint32_t holder)
{
    const struct branch *branches = reducer->table->branches.items;
    for (uint32_t earlier = from; earlier; earlier = branches[earlier].parent)
        if (branches[earlier].holder == holder)
            return earlier;
    return add_branch(reducer, from, holder, branches[from].root);
}

static uint32_t branch_of_field(struct reducer *reducer, uint32_t from, node_t owner, edge_t edge)
{
    const struct graph *graph = reducer->graph;
    const struct branch *branches = reducer->table->branches.items;
    // The framework's fields are not the program's to fix, so they count only if nothing else does.
    if (branches[from].depth == MAX_DEPTH ||
        (reducer->types[graph_type_index(graph, owner)].role == ROLE_FRAMEWORK &&
         reducer->names->list.items[branches[from].holder].is_users))
        return from;
    uint64_t *known =
        map_at(&reducer->holder_by_field,
               (uint64_t)graph_type_index(graph, owner) << 32 | graph_slot(graph, edge));
    if (!*known)
        *known = 1 + name_field(reducer, owner, edge);
    uint32_t holder = *known - 1;
    return holder ? enter_holder(reducer, from, holder) : from;
}

// An element is named after the object whose table this is, or else the root or the table's class.
static uint32_t branch_of_element(struct reducer *reducer, uint32_t from, node_t parent,
                                  node_t table, edge_t edge)
{
    const struct graph *graph = reducer->graph;
    struct holder_names *names = reducer->names;
    const struct branch *branch = &reducer->table->branches.items[from];
    bool has_fields = parent == NO_NODE || graph_type(graph, parent)->is_guest;
    uint64_t most = has_fields ? MOST_NAMED_FIELDS : MAX_ELEMENTS_OF_ANY_TABLE;
    const struct type_layout *layout = &graph_type(graph, table)->layout;
    if (branch->depth == MAX_DEPTH || reducer->element_branches.count == MAX_ELEMENT_NAMES ||
        graph_size(graph, table) > layout->base_size + most * layout->element_size)
        return from;
    reducer->text.count = 0;
    size_t edges = edge_append_way(reducer->values, graph, parent, table, edge, &reducer->text);
    if (!edges)
        return from;
    uint32_t class_name = reducer->types[graph_type_index(graph, edges == 2 ? parent : table)].name;
    char *text =
        memory_format("%s%s", names->list.items[parent == NO_NODE ? branch->root : class_name].text,
                      reducer->text.items);
    uint32_t holder = number_name(names, text);
    free(text);
    struct holder_name *name = &names->list.items[holder];
    name->is_users = name->is_element = true;
    name->is_passing = false;
    if (parent != NO_NODE && map_add(&names->class_fields, (uint64_t)class_name << 32 | holder))
        vector_push(&names->list.items[class_name].fields, holder);
    uint64_t *known = map_at(&reducer->element_branches, (uint64_t)from << 32 | holder);
    if (!*known)
        *known = enter_holder(reducer, from, holder);
    return *known;
}

// How the search reached a node. For a root, only the first three are set.
struct arrival {
    node_t node;
    uint32_t type;
    edge_t edge;
    node_t owner;
    uint32_t owner_type, slot;
};

// In short loops, so that the cache misses of a scattered heap overlap.
static void list_arrivals(const struct graph *graph, const struct shortest_paths *owners,
                          const node_t *nodes, size_t count, struct arrival *arrivals)
{
    struct arrival *end = arrivals + count;
    for (size_t i = 0; i < count; i++)
        arrivals[i] = (struct arrival){nodes[i], packed_at(&graph->types, nodes[i]),
                                       .edge = shortest_paths_edge(owners, nodes[i])};
    for (struct arrival *each = arrivals; each < end; each++) {
        if (each->edge != NO_EDGE) {
            each->owner = digraph_source(&graph->digraph, each->edge);
            each->slot = graph_slot(graph, each->edge);
        }
    }
    for (struct arrival *each = arrivals; each < end; each++)
        each->owner_type = packed_at(&graph->types, each->owner);
}

// `leaf` is the owner's.
static uint32_t branch_after(struct reducer *reducer, uint32_t leaf, const struct arrival *arrival)
{
    const struct graph *graph = reducer->graph;
    const struct type_facts *type = &reducer->types[arrival->owner_type];
    uint32_t from = reducer->table->leaves.items[leaf].branch;
    node_t owner = arrival->owner;
    if (type->role == ROLE_PLUMBING || arrival->type == arrival->owner_type)
        return from;
    if (reducer->element_branches.count &&
        reducer->names->list.items[reducer->table->branches.items[from].holder].is_element &&
        edge_leads_to_storage(graph, owner, arrival->node))
        return from;
    bool is_few = type->live <= FEW_OWNERS;
    uint64_t *branch = map_at(is_few ? &reducer->own_branches : &reducer->shared_branches,
                              (uint64_t)(is_few ? owner : leaf) << 32 | arrival->slot);
    if (!*branch)
        *branch = branch_of_field(reducer, from, owner, arrival->edge);
    return *branch;
}

// A program may load its second assembly later, so the sums are kept for one too.
static const char *assembly_of_leaf(const struct reducer *reducer, uint32_t branch, node_t node)
{
    const struct heap *heap = reducer->graph->heap;
    if (reducer->assemblies->by_node || !heap->program_assemblies.count)
        return assembly_owner_name(reducer->assemblies, node);
    enum role role = reducer->types[graph_type_index(reducer->graph, node)].role;
    bool is_users = role == ROLE_USERS || role == ROLE_GENERATED;
    const struct branch *branches = reducer->table->branches.items;
    for (; branch && !is_users; branch = branches[branch].parent)
        is_users = reducer->names->list.items[branches[branch].holder].is_users;
    return is_users ? heap->program_assemblies.items->name : NULL;
}

// Its type and its assembly.
static inline uint32_t kind_of(const struct reducer *reducer, const struct arrival *arrival)
{
    const struct assembly_owners *assemblies = reducer->assemblies;
    return (assemblies->by_node ? assemblies->by_node[arrival->node] : 0) * MAX_TYPES +
           arrival->type;
}

__attribute__((noinline)) static uint32_t find_leaf(struct reducer *reducer,
                                                    const struct shortest_paths *owners,
                                                    const uint32_t *leaf_by_node,
                                                    const struct arrival *arrival)
{
    const struct graph *graph = reducer->graph;
    node_t node = arrival->node, owner = arrival->owner;
    bool is_root = arrival->edge == NO_EDGE;
    uint32_t branch = is_root ? branch_of_root(reducer, node)
                              : branch_after(reducer, leaf_by_node[owner], arrival);
    if (reducer->values && !is_root && graph_type(graph, owner)->layout.element_name_path)
        branch = branch_of_element(reducer, branch,
                                   shortest_paths_parent(owners, &graph->digraph, owner), owner,
                                   arrival->edge);
    uint64_t *leaf = map_at(&reducer->leaves, (uint64_t)branch << 32 | kind_of(reducer, arrival));
    if (!*leaf) {
        const char *name = assembly_of_leaf(reducer, branch, node);
        *leaf = reducer->table->leaves.count;
        vector_push(&reducer->table->leaves,
                    (struct leaf){branch, reducer->types[arrival->type].name,
                                  .assembly = number_name(reducer->names, name ? name : ""),
                                  .nearest = node});
    }
    // A stack slot that points at one of a collection's items says nothing of the others.
    node_t *nearest = &reducer->table->leaves.items[*leaf].nearest;
    if (!is_root && shortest_paths_edge(owners, *nearest) == NO_EDGE)
        *nearest = node;
    return *leaf;
}

// Most nodes come by the same step as some node a little earlier, and then share its leaf.
static inline uint32_t leaf_of(struct reducer *reducer, const struct shortest_paths *owners,
                               const uint32_t *leaf_by_node, const struct arrival *arrival)
{
    const struct type_facts *owner = &reducer->types[arrival->owner_type];
    bool is_plumbing = owner->role == ROLE_PLUMBING;
    if (arrival->edge == NO_EDGE || reducer->values || (!is_plumbing && owner->live <= FEW_OWNERS))
        return find_leaf(reducer, owners, leaf_by_node, arrival);
    uint32_t from = leaf_by_node[arrival->owner], slot = is_plumbing ? 0 : arrival->slot,
             kind = kind_of(reducer, arrival);
    struct recent_leaf *recent = &reducer->recent[(from * 257 + slot * 33 + kind) % RECENT_LEAVES];
    if (recent->from != from || recent->slot != slot || recent->kind != kind)
        *recent = (struct recent_leaf){from, slot, kind,
                                       find_leaf(reducer, owners, leaf_by_node, arrival)};
    return recent->leaf;
}

// One core takes a round of arrivals in order, while the others list the next round.
struct leaf_search {
    struct reducer *reducer;
    const struct shortest_paths *owners;
    uint32_t *leaf_by_node;
    struct arrival *arrivals;     // of two rounds, by their place in the order of the search
    struct range listing, taking; // places
};

static struct arrival *arrival_at(const struct leaf_search *search, size_t place)
{
    return &search->arrivals[place % (2 * ROUND)];
}

static void take_arrivals(const struct leaf_search *search)
{
    uint32_t *leaf_by_node = search->leaf_by_node;
    const struct arrival *each = arrival_at(search, search->taking.start);
    for (const struct arrival *end = each + range_size(search->taking); each < end; each++) {
        if (end - each > ARRIVALS_AHEAD) {
            __builtin_prefetch(&leaf_by_node[each[ARRIVALS_AHEAD].owner]);
            __builtin_prefetch(&leaf_by_node[each[ARRIVALS_AHEAD].node], 1);
        }
        leaf_by_node[each->node] = leaf_of(search->reducer, search->owners, leaf_by_node, each);
    }
}

static void take_or_list(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct leaf_search *search = context;
    if (index == 0) {
        take_arrivals(search);
        return;
    }
    size_t first = search->listing.start + (index - 1) * NODE_BATCH;
    if (first < search->listing.end)
        list_arrivals(search->reducer->graph, search->owners, search->owners->order + first,
                      min_u64(search->listing.end - first, NODE_BATCH), arrival_at(search, first));
}

static bool find_leaves(struct leaf_search search, struct error *error)
{
    size_t count = search.owners->reached;
    search.arrivals = memory_new(min_u64(count, 2 * ROUND) + 1, sizeof *search.arrivals);
    bool succeeded = true;
    progress_begin("finding holders", count);
    while (succeeded && search.taking.end < count) {
        search.taking = search.listing;
        search.listing =
            (struct range){search.taking.end, min_u64(search.taking.end + ROUND, count)};
        succeeded = parallel_step(1 + ROUND / NODE_BATCH, take_or_list, &search, error) &&
                    progress_advance(range_size(search.taking), error);
    }
    progress_end();
    free(search.arrivals);
    return succeeded;
}

static uint32_t leaf_if_live(const void *leaf_by_node, node_t node)
{
    uint32_t leaf = ((const uint32_t *)leaf_by_node)[node];
    return leaf ? leaf : NO_GROUP;
}

static bool add_up(struct holder_table *table, const struct graph *graph,
                   const uint32_t *leaf_by_node, struct error *error)
{
    tally_list tallies;
    if (!graph_tally(graph, leaf_if_live, leaf_by_node, table->leaves.count, &tallies, error))
        return false;
    struct branch *branches = table->branches.items;
    for (size_t i = 0; i < tallies.count; i++) {
        table->leaves.items[i].tally = tallies.items[i];
        branches[table->leaves.items[i].branch].bytes_below += tallies.items[i].bytes;
    }
    for (size_t i = table->branches.count; i-- > 1;)
        branches[branches[i].parent].bytes_below += branches[i].bytes_below;
    vector_free(&tallies);
    return true;
}

// The leaves are found in no order, and packed afterwards, since they are kept beside dominators.
static bool fill_table(struct reducer *reducer, struct holder_paths *paths, struct error *error)
{
    node_t count = reducer->graph->digraph.node_count;
    uint32_t *leaf_by_node = pages_new_touched(count, sizeof *leaf_by_node, error);
    bool succeeded = leaf_by_node &&
                     find_leaves((struct leaf_search){reducer, paths->ownership->paths,
                                                      .leaf_by_node = leaf_by_node},
                                 error) &&
                     add_up(reducer->table, reducer->graph, leaf_by_node, error);
    if (succeeded) {
        struct packer *packers = packers_create(&paths->leaf_by_node, count);
        for (node_t node = 0; node < count; node++)
            packer_put(packers, node, leaf_by_node[node]);
        succeeded = packers_finish(packers, error);
    }
    free(leaf_by_node);
    return succeeded;
}

bool holder_table_take(struct inspection *inspection, struct holder_names *names,
                       struct holder_table *table, struct holder_paths *paths, struct error *error)
{
    *table = (struct holder_table){0};
    *paths = (struct holder_paths){0};
    tally_list live;
    const struct shortest_paths *usual = inspection_shortest_paths(inspection, error);
    const struct assembly_owners *assemblies =
        usual ? inspection_assembly_owners(inspection, error) : NULL;
    if (!assemblies || !inspection_types(inspection, true, &live, error))
        return false;
    // So that 0 is no name, no branch and no leaf.
    number_name(names, "");
    vector_push(&table->branches, (struct branch){0});
    vector_push(&table->leaves, (struct leaf){0});

    struct reducer reducer = {inspection->graph, names, table, .assemblies = assemblies};
    table->has_assemblies = inspection->heap->program_assemblies.count;
    table->has_several_assemblies = assemblies->by_node;
    learn_types(&reducer, &live);
    VECTOR_EACH(type, &inspection->heap->types)
        if ((*type)->layout.element_name_path && !reducer.values && !named_edges_are_withheld())
            reducer.values = values_create(inspection->heap_bytes);
    *paths =
        (struct holder_paths){reducer.graph, .ownership = inspection_take_ownership(inspection)};
    bool succeeded = find_steady_owners(&reducer, paths->ownership, live.count, error) &&
                     fill_table(&reducer, paths, error);
    vector_free(&live);
    free(reducer.types);
    map_free(&reducer.holder_by_field);
    map_free(&reducer.root_branches);
    map_free(&reducer.leaves);
    map_free(&reducer.shared_branches);
    map_free(&reducer.own_branches);
    map_free(&reducer.element_branches);
    vector_free(&reducer.text);
    if (reducer.values)
        values_destroy(reducer.values);
    return succeeded;
}

void holder_table_free(struct holder_table *table)
{
    vector_free(&table->branches);
    vector_free(&table->leaves);
}

void holder_paths_free(struct holder_paths *paths)
{
    ownership_destroy(paths->ownership);
    packed_free(&paths->leaf_by_node);
    *paths = (struct holder_paths){0};
}

void holder_names_free(struct holder_names *names)
{
    VECTOR_EACH(name, &names->list)
        vector_free(&name->fields);
    vector_free(&names->list);
    name_set_free(&names->set);
    map_free(&names->class_fields);
    arena_free(&names->arena);
}
