#include "inspector/analysis/leaks/descriptors.h"

#include "inspector/analysis/blame/blame.h"
#include "inspector/analysis/dotnet/descriptor_owners.h"
#include "inspector/analysis/graph/slots.h"
#include "support/group.h"

const char *descriptor_kind_name(unsigned kind)
{
    static const char *const NAMES[DESCRIPTOR_KIND_COUNT] = {
        "other", "file", "device", "pipe", "inotify", "socket", "tcp", "udp", "unix"};
    return NAMES[kind];
}

static int compare_claims(const void *a, const void *b, void *paths)
{
    const struct descriptor_claim *left = a, *right = b;
    int order = compare_u64(left->fd, right->fd);
    if (!order)
        order = compare_u64(right->strength, left->strength);
    if (!order)
        order = shortest_paths_reach(paths, right->node) - shortest_paths_reach(paths, left->node);
    return order ? order : compare_u64(left->node, right->node);
}

// Leaves the best claim to each descriptor. One that closed about the time of the pause gets none,
// since its number may have been another file's by then.
static void settle_claims(const struct heap *heap, const struct shortest_paths *paths,
                          descriptor_claim_list *claims)
{
    qsort_r(claims->items, claims->count, sizeof *claims->items, compare_claims, (void *)paths);
    size_t kept = 0;
    VECTOR_EACH(claim, claims) {
        const struct descriptor *open = descriptor_numbered(&heap->descriptors, claim->fd);
        if ((!kept || claims->items[kept - 1].fd != claim->fd) &&
            ((heap->lacks & PART_DESCRIPTORS) ||
             (open && !open->has_closed && claim_fits(claim, open))))
            claims->items[kept++] = *claim;
    }
    claims->count = kept;
}

// The last step up to `step` that a field of the program's own leads to, or 0.
static size_t last_own_field(const struct graph *graph, const struct path *path, size_t step)
{
    for (; step; step--) {
        const struct step *held = &path->steps.items[step];
        if (edge_outer_field(graph, held[-1].node, held->edge) &&
            type_is_users(graph->heap, path_type(graph, path, step - 1)) &&
            !name_is_framework(edge_declarer(graph, held[-1].node, held->edge)))
            break;
    }
    return step;
}

static const char *name_holder(const struct graph *graph, const struct path *path, size_t step)
{
    struct arena *arena = &graph->heap->arena;
    if (!step)
        return path->root->kind >= ROOT_STACK && path->root->thread
                   ? arena_format(arena, "thread %s", path->root->thread->name)
                   : path->root->name;
    const struct step *held = &path->steps.items[step];
    const char *name;
    size_t length = field_source_name(edge_outer_field(graph, held[-1].node, held->edge), &name);
    return arena_format(arena, "%s.%.*s", edge_declarer(graph, held[-1].node, held->edge),
                        (int)length, name);
}

// `count` owners have a path of the same shape as that to `node`.
static struct keeper find_keeper(const struct path_tree *tree, node_t node, uint64_t count)
{
    const struct graph *graph = tree->graph;
    struct blame blame = blame_path_in_tree(tree, path_from_roots(graph, tree->paths, node),
                                            max_u64(2, (count + 1) / 2));
    const struct path *path = &blame.path;
    size_t last = path->steps.count - 1, field = last_own_field(graph, path, last);
    size_t holder = last_own_field(graph, path, count > 1 ? blame.holder_step : last);
    bool is_own_root =
        path->root->kind <= ROOT_THREAD_STATIC && !name_is_framework(path->root->name);
    holder = holder || is_own_root ? holder : field;
    struct keeper keeper = {graph_type(graph, node)->name,
                            .is_reachable = path->root->kind != ROOT_FINALIZER};
    if (keeper.is_reachable) {
        keeper.holder = name_holder(graph, path, holder);
        keeper.field = field > holder ? name_holder(graph, path, field) : NULL;
        size_t wrapper = field;
        while (wrapper < last && type_is_container(graph->heap, path_type(graph, path, wrapper)))
            wrapper++;
        if (wrapper < last && (field || is_own_root))
            keeper.wrapper = path_type(graph, path, wrapper)->name;
    }
    vector_free(&blame.path.steps);
    return keeper;
}

// Fills `keepers`, by claim. One path is read for each shape, however many objects have it.
static bool find_keepers(const struct graph *graph, const struct shortest_paths *paths,
                         const descriptor_claim_list *claims, struct keeper *keepers,
                         struct error *error)
{
    instance_list nodes = {0};
    for (size_t i = 0; i < claims->count; i++) {
        keepers[i].class_name = graph_type(graph, claims->items[i].node)->name;
        if (shortest_paths_reach(paths, claims->items[i].node))
            vector_push(&nodes, claims->items[i].node);
    }
    if (!nodes.count)
        return true;
    struct path_tree tree;
    bool succeeded = path_tree_build(
        &tree, graph, paths,
        (struct path_selection){.nodes = nodes.items, .node_count = nodes.count}, error);
    struct map counts = {0}, first = {0};
    for (size_t i = 0; succeeded && i < nodes.count; i++)
        map_add(&counts, path_tree_index(&tree, nodes.items[i]));
    for (size_t i = 0; succeeded && i < claims->count; i++) {
        node_t node = claims->items[i].node;
        if (!shortest_paths_reach(paths, node))
            continue;
        uint32_t shape = path_tree_index(&tree, node);
        const struct keeper *known = map_get_pointer(&first, shape);
        keepers[i] = known ? *known : find_keeper(&tree, node, *map_at(&counts, shape));
        map_put_pointer(&first, shape, &keepers[i]);
    }
    map_free(&counts);
    map_free(&first);
    path_tree_free(&tree);
    vector_free(&nodes);
    return succeeded;
}

static bool list_with_owners(struct inspection *inspection, struct descriptor_survey *survey,
                             struct error *error)
{
    struct heap *heap = inspection->heap;
    const struct graph *graph = inspection->graph;
    VECTOR_EACH(descriptor, &heap->descriptors)
        vector_push(&survey->descriptors, (struct owned_descriptor){.descriptor = *descriptor});
    struct values *values = values_create(inspection->heap_bytes);
    descriptor_claim_list claims = descriptor_claims_find(graph, values);
    const struct shortest_paths *paths =
        claims.count ? inspection_shortest_paths(inspection, error) : NULL;
    if (paths)
        settle_claims(heap, paths, &claims);
    struct keeper *keepers = memory_new(claims.count + 1, sizeof *keepers);
    bool succeeded = paths ? find_keepers(graph, paths, &claims, keepers, error) : !claims.count;
    for (size_t i = 0; succeeded && i < claims.count; i++) {
        const struct descriptor_claim *claim = &claims.items[i];
        struct value owner = instance_value(graph, values, claim->node);
        const struct descriptor *open = descriptor_numbered(&heap->descriptors, claim->fd);
        if (!open)
            vector_push(&survey->descriptors,
                        (struct owned_descriptor){
                            .descriptor = {claim->fd, claim->kind,
                                           .name = owner_path(values, owner, &heap->arena)}});
        size_t row =
            open ? (size_t)(open - heap->descriptors.items) : survey->descriptors.count - 1;
        survey->descriptors.items[row].address = owner.object.address;
        survey->descriptors.items[row].keeper = keepers[i];
    }
    free(keepers);
    vector_free(&claims);
    values_destroy(values);
    return succeeded;
}

static uint64_t group_key(const struct owned_descriptor *row)
{
    const uint64_t parts[] = {row->descriptor.kind, row->address != 0,
                              row->descriptor.state ? hash_text(row->descriptor.state) : 0,
                              row->keeper.holder ? hash_text(row->keeper.holder) : 0};
    return hash_bytes(parts, sizeof parts);
}

// The length of the text that it may share with others, which starts at `*start`; 0 for none.
static size_t feature(const struct descriptor *descriptor, enum likeness likeness,
                      const char **start)
{
    const char *name = *start = likeness == LIKE_PEER ? descriptor->peer : descriptor->name;
    if (!name || descriptor->kind == DESCRIPTOR_INOTIFY)
        return 0;
    if (likeness == LIKE_LOCAL_ADDRESS)
        return descriptor->peer ? strcspn(name, " ") : 0;
    if (likeness == LIKE_DIRECTORY)
        return name[0] == '/' ? (size_t)(strrchr(name, '/') - name) : 0;
    return strlen(name);
}

static void find_likeness(struct arena *arena, const struct owned_descriptor *rows,
                          struct descriptor_group *group)
{
    for (enum likeness likeness = LIKE_NAME; likeness <= LIKE_DIRECTORY; likeness++) {
        struct map counts = {0};
        const char *best = NULL, *start;
        size_t best_length = 0;
        for (size_t i = 0; i < group->count; i++) {
            size_t length = feature(&rows[i].descriptor, likeness, &start);
            uint64_t alike = length ? ++*map_at(&counts, hash_bytes(start, length)) : 0;
            if (2 * alike > group->count) {
                group->alike = alike;
                best = start;
                best_length = length;
            }
        }
        map_free(&counts);
        if (best) {
            group->likeness = likeness;
            group->common = arena_format(arena, "%.*s", (int)best_length, best);
            return;
        }
    }
}

COMPARATOR(compare_groups, struct descriptor_group, DESCENDING(count) || ASCENDING(first))

COMPARATOR(compare_rows, struct owned_descriptor, ASCENDING(group) || ASCENDING(descriptor.fd))

static void make_groups(struct arena *arena, struct descriptor_survey *survey)
{
    struct map numbers = {0};
    VECTOR_EACH(row, &survey->descriptors) {
        struct descriptor_group *group = vector_group(&survey->groups, &numbers, group_key(row));
        if (!group->count)
            *group =
                (struct descriptor_group){row->descriptor.kind, row->descriptor.state, row->keeper,
                                          .first = row - survey->descriptors.items};
        group->count++;
    }
    vector_sort(&survey->groups, compare_groups);
    VECTOR_EACH(group, &survey->groups)
        *map_at(&numbers, group_key(&survey->descriptors.items[group->first])) =
            group - survey->groups.items;
    VECTOR_EACH(row, &survey->descriptors)
        row->group = *map_at(&numbers, group_key(row));
    vector_sort(&survey->descriptors, compare_rows);
    size_t first = 0;
    VECTOR_EACH(group, &survey->groups) {
        group->first = first;
        find_likeness(arena, survey->descriptors.items + first, group);
        first += group->count;
    }
    map_free(&numbers);
}

bool descriptors_survey(struct inspection *inspection, struct descriptor_survey *survey,
                        struct error *error)
{
    *survey = (struct descriptor_survey){0};
    if (!inspection_graph(inspection, error) || !list_with_owners(inspection, survey, error))
        return false;
    make_groups(&inspection->heap->arena, survey);
    return true;
}

void descriptor_survey_free(struct descriptor_survey *survey)
{
    vector_free(&survey->descriptors);
    vector_free(&survey->groups);
}
