#include "inspector/analysis/leaks/suspects.h"

#include "inspector/analysis/blame/co_holders.h"
#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/expressions/named_edges.h"

enum {
    // The runtime's own start-up data comes to less than this, and is never a suspect.
    LEAST_FRAMEWORK_BYTES = 1 << 20,
    LEAST_DOMAINS = 4,
    // A step of a path stands for the items if it has one object for every so many members.
    MEMBERS_PER_ITEM = 16,
};

struct search {
    const struct retention *retention;
    struct heap *heap;
    struct ownership *ownership;
    const struct cluster *cluster;
    struct suspect *suspect;
};

// The first object of the class under `top`, or 0.
static preorder_t first_of_class(const struct retention *retention, preorder_t top,
                                 const char *name)
{
    const char *const *names = retention->graph->heap->classes.names;
    for (preorder_t position = top + 1, end = retention_end(retention, top); position < end;
         position++)
        if (names[retention_type(retention, position)->class_index] == name)
            return position;
    return 0;
}

// Of the program's own classes under the members, the one that retains the most; or one with no
// name.
static struct class_tally find_users_class(const struct search *search)
{
    struct heap *heap = search->heap;
    struct map types = {0}; // by their class's name
    for (size_t i = 0; i < heap->types.count; i++) {
        struct heap_type *type = heap->types.items[i];
        if (type->layout.shape == SHAPE_PLAIN && type_is_users(heap, type))
            map_put_pointer(&types, (uintptr_t)heap->classes.names[type->class_index], type);
    }
    class_tally_list classes =
        retention_by_class_under(search->retention, &search->cluster->members, false);
    struct class_tally best = {0};
    uint64_t best_score = 0;
    VECTOR_EACH(class, &classes) {
        const struct heap_type *type = map_get_pointer(&types, (uintptr_t) class->name);
        // A few stray objects explain nothing: they must be heavy, or about as many as the members.
        if (!type || class->tally.count < 2 ||
            (4 * class->tally.bytes < search->cluster->retained &&
             MEMBERS_PER_ITEM * class->tally.count < search->suspect->objects))
            continue;
        // A lambda's class says where it was written, but a class with a name says more.
        uint64_t score = class->tally.bytes / (type_is_generated(type) ? 8 : 1);
        if (score > best_score) {
            best = *class;
            best_score = score;
        }
    }
    vector_free(&classes);
    map_free(&types);
    return best;
}

// An object of the suspect's `users_class`, or 0. It is under `owner` if it can be, so that one
// path leads through both.
static preorder_t find_example(const struct search *search, preorder_t owner)
{
    const char *name = search->suspect->users_class.name;
    preorder_t example = name ? first_of_class(search->retention, owner, name) : 0;
    VECTOR_EACH(member, &search->cluster->members)
        if (name && !example)
            example = first_of_class(search->retention, *member, name);
    return example;
}

// The member that is nearest to its root, of those whose shape of path retains the most.
static preorder_t commonest_member(const struct search *search, const struct path_tree *tree)
{
    const struct retention *retention = search->retention;
    uint64_t *by_shape = memory_new(tree->shapes.count, sizeof *by_shape);
    struct map roots = {0};
    uint32_t best = 0;
    struct subtree_window window = {0};
    VECTOR_EACH(member, &search->cluster->members) {
        uint32_t shape = path_tree_index(tree, retention_node(retention, *member));
        if (!by_shape[shape])
            map_add(&roots, tree->shapes.items[shape].root_name);
        by_shape[shape] += subtree_at(retention, &window, *member).bytes;
        best = by_shape[shape] > by_shape[best] ? shape : best;
    }
    search->suspect->root_count = roots.count;
    map_free(&roots);
    free(by_shape);
    VECTOR_EACH(member, &search->cluster->members)
        if (retention_node(retention, *member) == tree->shapes.items[best].nearest)
            return *member;
    VECTOR_EACH(member, &search->cluster->members)
        if (path_tree_index(tree, retention_node(retention, *member)) == best)
            return *member;
    return 0;
}

// Each domain has its own copy of every static, so the members are then about one to a domain.
static bool is_one_for_each_domain(const struct search *search)
{
    struct map domains = {0};
    const struct heap_type *latest = NULL;
    VECTOR_EACH(member, &search->cluster->members) {
        struct heap_type *type = retention_type(search->retention, *member);
        if (type == latest)
            continue;
        latest = type;
        heap_describe_ancestry(search->heap, type);
        map_add(&domains, type->domain);
    }
    size_t count = domains.count;
    map_free(&domains);
    return count >= LEAST_DOMAINS && MEMBERS_PER_ITEM * count >= search->cluster->members.count;
}

// The objects directly under a collection say what it is for, as timers in a list do.
static preorder_t first_item(const struct retention *retention, preorder_t cluster)
{
    return retention_end(retention, cluster) > cluster + 1 &&
                   retention_type(retention, cluster)->layout.element_references.count
               ? cluster + 1
               : cluster;
}

static size_t step_of(const struct path *path, node_t node)
{
    VECTOR_EACH(step, &path->steps)
        if (step->node == node)
            return step - path->steps.items;
    return path->steps.count;
}

static bool blame_object(const struct search *search, preorder_t cluster, preorder_t example,
                         struct error *error)
{
    const struct retention *retention = search->retention;
    node_t end = retention_node(retention, example ? example : first_item(retention, cluster));
    if (!ownership_extend(search->ownership, end, error))
        return false;
    struct path path = path_from_roots(retention->graph, search->ownership->paths, end);
    size_t cluster_step = step_of(&path, retention_node(retention, cluster));
    struct blame *blame = &search->suspect->blame;
    // The first link of a chain is an item itself.
    bool is_link = retention_type(retention, cluster)->layout.shape == SHAPE_PLAIN;
    *blame = blame_path(retention->graph, path, cluster_step + !is_link);
    if (is_link && step_is_named(retention->graph, &blame->path, cluster_step, NULL))
        blame->holder_step = cluster_step;
    if (!example)
        blame->path.steps.count = cluster_step + 1;
    if (is_link && blame->pattern == PATTERN_HANDLES)
        blame->pattern = PATTERN_UNKNOWN;
    return true;
}

// A few handles may lead to a whole structure, as they do to a MemoryCache.
static bool has_many_handles(const struct search *search, const struct path_tree *tree)
{
    const preorder_list *members = &search->cluster->members;
    uint64_t alike = path_tree_shape(tree, search->suspect->blame.path.steps.items->node)->count;
    uint64_t direct = 0;
    VECTOR_EACH(member, members)
        direct +=
            shortest_paths_edge(tree->paths, retention_node(search->retention, *member)) == NO_EDGE;
    return MEMBERS_PER_ITEM * max_u64(alike, direct) >= members->count;
}

static bool blame_group(const struct search *search, const struct path_tree *tree,
                        preorder_t member, preorder_t example, struct error *error)
{
    const struct retention *retention = search->retention;
    const struct graph *graph = retention->graph;
    const struct cluster *cluster = search->cluster;
    struct suspect *suspect = search->suspect;
    const struct shortest_paths *owners = search->ownership->paths;
    suspect->blame = blame_path_in_tree(tree, path_from_roots(graph, owners, suspect->node),
                                        cluster->members.count / MEMBERS_PER_ITEM + 2);
    if (example > member && example < retention_end(retention, member)) {
        vector_free(&suspect->blame.path.steps);
        suspect->blame.path = path_from_roots(graph, owners, retention_node(retention, example));
    }
    // A few objects of mixed classes share nothing but their root.
    if (!suspect->is_of_one_class && cluster->members.count < MEMBERS_PER_ITEM)
        suspect->blame = (struct blame){suspect->blame.path, 0, PATTERN_UNKNOWN};
    if (suspect->blame.pattern == PATTERN_HANDLES && !has_many_handles(search, tree))
        suspect->blame.pattern = PATTERN_UNKNOWN;
    if (cluster->kind == CLUSTER_THREAD)
        suspect->blame.pattern = PATTERN_THREAD;
    else if (!suspect->blame.holder_step && is_one_for_each_domain(search))
        suspect->blame.pattern = PATTERN_DOMAINS;
    // Each time that a plugin is loaded again, its statics are too.
    else if (!suspect->blame.pattern && suspect->blame.path.root->kind == ROOT_STATIC &&
             suspect->root_count == 1 && !suspect->blame.holder_step &&
             name_is_collection(graph_type(graph, suspect->node)->name))
        suspect->blame.pattern = PATTERN_COLLECTION;
    return cluster->kind != CLUSTER_SIBLINGS || !suspect->is_of_one_class ||
           co_holders_find(search->ownership, retention, &cluster->members, &suspect->blame,
                           &suspect->co_holders, error);
}

static const char *find_maker(const struct suspect *suspect, const class_tally_list *contents)
{
    const char *maker = NULL;
    size_t rank, best = SIZE_MAX;
    VECTOR_EACH(class, contents) {
        const char *source = MEMBERS_PER_ITEM * class->tally.count >= suspect->objects
                                 ? class_left_by(class->name, &rank)
                                 : NULL;
        if (source && rank < best) {
            best = rank;
            maker = source;
        }
    }
    return maker;
}

// Returns what calls have left the contents behind, or NULL.
static const char *count_contents(const struct search *search)
{
    const struct retention *retention = search->retention;
    const struct cluster *cluster = search->cluster;
    struct suspect *suspect = search->suspect;
    uint32_t class_index = graph_type(retention->graph, suspect->node)->class_index;
    suspect->kind = cluster->kind;
    suspect->count = cluster->members.count;
    suspect->retained = cluster->retained;
    suspect->of_other_classes = 0;
    suspect->is_of_one_class = true;
    for (size_t i = 0; suspect->is_of_one_class && i < cluster->members.count; i++)
        suspect->is_of_one_class =
            retention_type(retention, cluster->members.items[i])->class_index == class_index;
    // Members of a mixed group count among its contents, since no one class names them.
    class_tally_list contents =
        retention_contents(retention, &cluster->members, !suspect->is_of_one_class);
    suspect->objects =
        classes_total(&contents).count + (suspect->is_of_one_class ? suspect->count : 0);
    for (size_t i = 0; i < contents.count; i++) {
        if (i < CLASSES_INSIDE)
            suspect->inside[i] = contents.items[i];
        else
            suspect->of_other_classes += contents.items[i].tally.bytes;
    }
    const char *maker = find_maker(suspect, &contents);
    vector_free(&contents);
    return maker;
}

static bool fill_suspect(const struct search *search, struct error *error)
{
    const struct retention *retention = search->retention;
    const struct cluster *cluster = search->cluster;
    struct suspect *suspect = search->suspect;
    struct path_tree tree = {0};
    bool is_group = cluster->kind != CLUSTER_OBJECT;
    if (is_group && !clusters_trace(retention, search->ownership, &cluster->members, &tree, error))
        return false;
    preorder_t member = is_group ? commonest_member(search, &tree) : cluster->members.items[0];
    struct heap_type *type = retention_type(retention, member);
    suspect->node = retention_node(retention, member);
    const char *maker = count_contents(search);
    if (!type_is_users(search->heap, type) || type_is_generated(type))
        suspect->users_class = find_users_class(search);
    preorder_t example = find_example(search, member);

    bool succeeded = is_group ? blame_group(search, &tree, member, example, error)
                              : blame_object(search, member, example, error);
    suspect->node_step = step_of(&suspect->blame.path, suspect->node);
    if (cluster->is_chain && !suspect->blame.pattern)
        suspect->blame.pattern = PATTERN_CHAIN;
    enum leak_pattern pattern = suspect->blame.pattern;
    if (pattern == PATTERN_TIMERS || pattern == PATTERN_CANCELLATION ||
        pattern == PATTERN_CONTINUATIONS)
        suspect->made_by = maker;
    // A bare buffer cannot grow, though one inside a list or a stream can.
    if (!is_group && suspect->blame.pattern == PATTERN_COLLECTION &&
        !layout_has_references(&type->layout) && suspect->blame.holder_step == suspect->node_step)
        suspect->blame.pattern = PATTERN_UNKNOWN;
    path_tree_free(&tree);
    return succeeded;
}

static bool is_start_up_data(const struct inspection *inspection, const struct suspect *suspect)
{
    bool is_framework = suspect->retained < LEAST_FRAMEWORK_BYTES;
    VECTOR_EACH(step, &suspect->blame.path.steps)
        is_framework = is_framework &&
                       !type_is_users(inspection->heap, graph_type(inspection->graph, step->node));
    return is_framework;
}

static void suspect_free(struct suspect *suspect)
{
    vector_free(&suspect->blame.path.steps);
    blame_list_free(&suspect->co_holders);
}

COMPARATOR(compare_suspects, struct suspect, DESCENDING(retained) || ASCENDING(node))

static bool describe_cluster(struct inspection *inspection, const struct cluster *cluster,
                             struct suspect *suspect, struct error *error)
{
    *suspect = (struct suspect){.root_count = 1};
    const struct assembly_owners *assemblies = inspection_assembly_owners(inspection, error);
    if (!assemblies)
        return false;
    suspect->assembly =
        assembly_owner_of_most(assemblies, inspection->retention, &cluster->members);
    return fill_suspect(&(struct search){inspection->retention, inspection->heap,
                                         inspection->ownership, cluster, suspect},
                        error);
}

// A collection whose items are partly held elsewhere too is found twice: as itself, with the items
// that only it holds, and as a group of the others.
static bool is_same_collection(const struct suspect *siblings, const struct suspect *object)
{
    return siblings->kind == CLUSTER_SIBLINGS && object->kind == CLUSTER_OBJECT &&
           object->blame.path.root && object->node_step + 1 == siblings->node_step &&
           siblings->blame.path.steps.items[object->node_step].node == object->node;
}

// Each cluster has its suspect. One that is merged away loses its path's root.
static bool merge_collections(struct inspection *inspection, cluster_list *clusters,
                              suspect_list *suspects, struct error *error)
{
    for (size_t i = 0; i < suspects->count; i++) {
        for (size_t k = 0; k < suspects->count; k++) {
            if (!is_same_collection(&suspects->items[i], &suspects->items[k]))
                continue;
            cluster_take_children(&clusters->items[i], inspection->retention,
                                  clusters->items[k].members.items[0]);
            suspects->items[k].blame.path.root = NULL;
            if (clusters->items[i].members.count == suspects->items[i].count)
                continue;
            suspect_free(&suspects->items[i]);
            if (!describe_cluster(inspection, &clusters->items[i], &suspects->items[i], error))
                return false;
        }
    }
    return true;
}

// Whether the path passes `node`, and then an object that a stack or a register also points at.
static bool is_shared_with_stack_after(const struct graph *graph, const struct path *path,
                                       node_t node)
{
    for (size_t step = step_of(path, node) + 1; step < path->steps.count; step++) {
        const struct resolved_root *root = graph_root(graph, path->steps.items[step].node, NULL);
        if (root && root->kind >= ROOT_STACK)
            return true;
    }
    return false;
}

// And not merged away, nor spread over threads, handles or app domains.
static bool is_under_a_field(const struct suspect *suspect)
{
    return suspect->blame.path.root && suspect->blame.path.root->kind < ROOT_FINALIZER &&
           suspect->kind <= CLUSTER_SIBLINGS && suspect->blame.pattern < PATTERN_HANDLES;
}

// A local that points into a leak, even a stale one, makes a suspect of what lies behind it. So
// does each of a few objects that have the leaking field.
static bool is_part_of(const struct graph *graph, const struct suspect *part,
                       const struct suspect *whole)
{
    const struct blame *own = &part->blame, *other = &whole->blame;
    if (part == whole || !is_under_a_field(part) || !is_under_a_field(whole) || !other->pattern ||
        strcmp(own->path.root->name, other->path.root->name) != 0 ||
        part->assembly != whole->assembly)
        return false;
    if (is_shared_with_stack_after(graph, &own->path, whole->node))
        return true;
    // Groups of different classes are mostly a program's working data, which only one path enters.
    bool are_alike =
        part->kind == CLUSTER_OBJECT || whole->kind == CLUSTER_OBJECT ||
        graph_type(graph, part->node)->class_index == graph_type(graph, whole->node)->class_index;
    bool is_field = own->holder_step || own->path.root->kind <= ROOT_THREAD_STATIC;
    // Of one field in several objects, the whole is named by the field and by no one object.
    return are_alike && is_field && own->pattern == other->pattern &&
           blame_has_same_holder(graph, own, other) &&
           blame_is_expression(graph, own) >= blame_is_expression(graph, other);
}

// As merge_collections, but the whole keeps its blame.
static void merge_parts(struct inspection *inspection, cluster_list *clusters,
                        suspect_list *suspects)
{
    for (size_t i = 0; i < suspects->count; i++) {
        struct suspect *whole = &suspects->items[i];
        struct search search = {inspection->retention, inspection->heap, inspection->ownership,
                                &clusters->items[i], whole};
        for (size_t k = 0; k < suspects->count; k++) {
            if (!is_part_of(inspection->graph, &suspects->items[k], whole))
                continue;
            cluster_take_members(&clusters->items[i], &clusters->items[k]);
            suspects->items[k].blame.path.root = NULL;
        }
        if (!whole->blame.path.root || whole->count == search.cluster->members.count)
            continue;
        count_contents(&search);
        // Its path leads to an object of that class, so only the figures may change.
        struct class_tally users = find_users_class(&search);
        if (users.name == whole->users_class.name)
            whole->users_class = users;
    }
}

bool suspects_find(struct inspection *inspection, suspect_list *suspects, struct error *error)
{
    *suspects = (suspect_list){0};
    cluster_list clusters = {0};
    bool succeeded = inspection_prepare_blame(inspection, error) &&
                     clusters_find(inspection->retention, inspection->ownership, &clusters, error);
    for (size_t i = 0; succeeded && i < clusters.count; i++) {
        vector_push(suspects, (struct suspect){0});
        succeeded = describe_cluster(inspection, &clusters.items[i], &suspects->items[i], error);
    }
    succeeded = succeeded && merge_collections(inspection, &clusters, suspects, error);
    if (succeeded)
        merge_parts(inspection, &clusters, suspects);
    clusters_free(&clusters);

    size_t kept = 0;
    VECTOR_EACH(suspect, suspects) {
        if (succeeded && suspect->blame.path.root && !is_start_up_data(inspection, suspect))
            suspects->items[kept++] = *suspect;
        else
            suspect_free(suspect);
    }
    suspects->count = kept;
    vector_sort(suspects, compare_suspects);
    return succeeded;
}

static struct suspect suspect_of_destroyed(const struct destroyed_holder *holder)
{
    const step_list *steps = &holder->blame.path.steps;
    struct suspect suspect = {CLUSTER_SIBLINGS,
                              holder->count,
                              holder->kept.bytes,
                              holder->kept.count,
                              steps->items[steps->count - 1].node,
                              steps->count - 1,
                              .root_count = 1,
                              .blame = blame_copy(&holder->blame),
                              .assembly = holder->assembly,
                              .destroyed = holder};
    VECTOR_EACH(other, &holder->co_holders)
        vector_push(&suspect.co_holders, blame_copy(other));
    return suspect;
}

void suspects_add_destroyed(const struct graph *graph, const struct destroyed *destroyed,
                            suspect_list *suspects)
{
    VECTOR_EACH(holder, &destroyed->holders) {
        if (!destroyed_is_notable(holder))
            continue;
        struct suspect added = suspect_of_destroyed(holder);
        size_t kept = 0;
        VECTOR_EACH(suspect, suspects) {
            if (suspect->destroyed || !destroyed_explains(graph, holder, &suspect->blame,
                                                          suspect->assembly, suspect->retained)) {
                suspects->items[kept++] = *suspect;
                continue;
            }
            added.retained = max_u64(added.retained, suspect->retained);
            suspect_free(suspect);
        }
        suspects->count = kept;
        vector_push(suspects, added);
    }
    vector_sort(suspects, compare_suspects);
}

void suspects_free(suspect_list *suspects)
{
    VECTOR_EACH(suspect, suspects)
        suspect_free(suspect);
    vector_free(suspects);
}
