// The owners' paths will not do here. They may lead through one destroyed object to a live service,
// and they show only one of the fields that must let go.
#include "inspector/analysis/leaks/destroyed_references.h"

#include "inspector/analysis/dotnet/unity.h"
#include "inspector/analysis/graph/slots.h"
#include "support/group.h"
#include "support/parallel.h"

enum {
    // A step of a path stands for the items if it has one object for every so many references.
    REFERENCES_PER_ITEM = 16,
};

// Of a root, `source` is NO_NODE and `edge` its number.
struct reference {
    node_t source, target;
    edge_t edge;
    uint32_t group;
};

// The references whose paths have one shape.
struct group {
    struct reference example;
    const char *assembly;
    uint64_t count;
    uint32_t field;
};

struct search {
    const struct graph *graph;
    struct destroyed_references *found;
    uint32_t *pointers; // by type, as type_engine_pointer
    VECTOR(struct reference) references;
    node_t followed; // how many of `paths->order`
    struct path_tree tree;
    VECTOR(struct group) groups;
};

// Returns whether there are any.
static bool mark_destroyed(struct search *search)
{
    const struct graph *graph = search->graph;
    bool *is_engines = memory_new(graph->heap->types.count, sizeof *is_engines), has_any = false;
    for (size_t i = 0; i < graph->heap->types.count; i++)
        is_engines[i] = search->pointers[i];
    NODE_OF_TYPES_EACH(node, graph, is_engines) {
        struct object object = graph_object(graph, node);
        if (!object.bytes ||
            load_u64(object.bytes + search->pointers[graph_type_index(graph, node)]))
            continue;
        search->found->is_destroyed[node / 64] |= UINT64_C(1) << node % 64;
        has_any = true;
    }
    free(is_engines);
    return has_any;
}

static inline void reach(struct search *search, struct reference reference, bool holds)
{
    struct shortest_paths *paths = search->found->paths;
    if (shortest_paths_reach(paths, reference.target))
        return;
    if (!node_is_destroyed(search->found, reference.target))
        shortest_paths_add(paths, reference.target,
                           reference.source == NO_NODE ? WAY_START : WAY_EDGE + reference.edge);
    else if (holds)
        vector_push(&search->references, reference);
}

// From the roots that hold, or else from the stacks and the finalizer queue.
static bool trace(struct search *search, bool holds, struct error *error)
{
    const struct digraph *digraph = &search->graph->digraph;
    const struct shortest_paths *paths = search->found->paths;
    for (size_t number = 0; number < digraph->roots.count; number++)
        if ((graph_root_kind(search->graph, number) < ROOT_FINALIZER) == holds)
            reach(search, (struct reference){NO_NODE, digraph->roots.items[number], .edge = number},
                  holds);
    while (search->followed < paths->reached) {
        node_t node = paths->order[search->followed++];
        EDGE_EACH(edge, digraph, node)
            reach(search, (struct reference){node, digraph->targets[edge], .edge = edge}, holds);
        if (search->followed % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
            return false;
    }
    return true;
}

static bool merge_paths(struct search *search, struct error *error)
{
    VECTOR(node_t) sources = {0};
    vector_reserve(&sources, 1); // a selection without nodes would be of all
    VECTOR_EACH(reference, &search->references)
        if (reference->source != NO_NODE &&
            (!sources.count || sources.items[sources.count - 1] != reference->source))
            vector_push(&sources, reference->source);
    bool succeeded = path_tree_build(
        &search->tree, search->graph, search->found->paths,
        (struct path_selection){.nodes = sources.items, .node_count = sources.count}, error);
    vector_free(&sources);
    return succeeded;
}

static void group_references(struct search *search, const struct assembly_owners *assemblies)
{
    const struct graph *graph = search->graph;
    struct map numbers = {0};
    VECTOR_EACH(reference, &search->references) {
        node_t source = reference->source;
        const char *assembly =
            assembly_owner_through(assemblies, source, reference->edge, reference->target);
        const uint64_t key[] = {
            source == NO_NODE ? NO_SHAPE : path_tree_index(&search->tree, source),
            source == NO_NODE ? hash_text(graph_root_name(graph, reference->edge))
                              : edge_field(graph, graph_type(graph, source), reference->edge),
            graph_type(graph, reference->target)->class_index, (uintptr_t)assembly};
        struct group *group = vector_group(&search->groups, &numbers, hash_bytes(key, sizeof key));
        if (!group->count++) {
            group->example = *reference;
            group->assembly = assembly;
        }
        reference->group = group - search->groups.items;
    }
    map_free(&numbers);
}

// A live object of the engine's is no item that leaks, however many there are, so the field to fix
// lies after the last of those. Sets `owners` to the shape of that one, if there is one.
static struct blame blame_group(const struct search *search, const struct group *group,
                                uint32_t *owners)
{
    const struct graph *graph = search->graph;
    struct reference example = group->example;
    *owners = NO_SHAPE;
    if (example.source == NO_NODE) {
        struct path path = {.root = graph_root_at(graph, example.edge)};
        vector_push(&path.steps, (struct step){example.target, NO_EDGE});
        return blame_path(graph, path, 0);
    }
    struct path path = path_from_roots(graph, search->found->paths, example.source);
    size_t after_live = path.steps.count;
    while (after_live &&
           !search->pointers[graph_type_index(graph, path.steps.items[after_live - 1].node)])
        after_live--;
    vector_push(&path.steps, (struct step){example.target, example.edge});
    struct blame blame =
        blame_path_in_tree(&search->tree, path, group->count / REFERENCES_PER_ITEM + 2);
    if (!after_live)
        return blame;
    *owners = path_tree_index(&search->tree, path.steps.items[after_live - 1].node);
    if (blame.holder_step >= after_live)
        return blame;
    size_t items = after_live;
    while (items + 1 < path.steps.count &&
           type_is_container(graph->heap, path_type(graph, &path, items)))
        items++;
    blame = blame_path(graph, path, items);
    if (items == after_live)
        blame.pattern = PATTERN_UNKNOWN;
    blame.holder_step = after_live;
    return blame;
}

static void name_fields(struct search *search)
{
    struct map numbers = {0}, counted_owners = {0};
    VECTOR_EACH(group, &search->groups) {
        uint32_t owners;
        struct blame blame = blame_group(search, group, &owners);
        char *name = blame_holder_name(search->graph, &blame);
        struct destroyed_field *field = vector_group(&search->found->fields, &numbers,
                                                     hash_text(name) + (uintptr_t)group->assembly);
        group->field = field - search->found->fields.items;
        if (owners && map_add(&counted_owners, (uint64_t)group->field << 32 | owners))
            field->owners += search->tree.shapes.items[owners].count;
        free(field->name);
        field->name = name;
        field->assembly = group->assembly;
        if (group->count > field->like_example) {
            vector_free(&field->blame.path.steps);
            field->blame = blame;
            field->like_example = group->count;
        } else {
            vector_free(&blame.path.steps);
        }
    }
    map_free(&numbers);
    map_free(&counted_owners);
}

COMPARATOR(compare_fields, struct destroyed_field,
           DESCENDING(targets.count) || ASCENDING(owners) || BY_TEXT(name))

static bool find_fields(struct search *search, struct inspection *inspection, struct error *error)
{
    struct destroyed_references *found = search->found;
    const struct assembly_owners *assemblies = inspection_assembly_owners(inspection, error);
    if (!assemblies || !merge_paths(search, error))
        return false;
    group_references(search, assemblies);
    name_fields(search);
    VECTOR_EACH(reference, &search->references) {
        struct destroyed_field *field =
            &found->fields.items[search->groups.items[reference->group].field];
        vector_push(&field->targets, reference->target);
    }
    VECTOR_EACH(field, &found->fields)
        addresses_sort_unique(&field->targets);
    vector_sort(&found->fields, compare_fields);
    return true;
}

static bool find_references(struct search *search, struct error *error)
{
    struct destroyed_references *found = search->found;
    node_t count = search->graph->digraph.node_count;
    found->is_destroyed = memory_new(count / 64 + 1, sizeof *found->is_destroyed);
    if (!mark_destroyed(search))
        return true;
    found->paths = shortest_paths_create(count, error);
    if (!found->paths)
        return false;
    parallel_touch(found->paths->order, count * sizeof *found->paths->order);
    parallel_touch(found->paths->ways, count * sizeof *found->paths->ways);
    progress_begin("looking for destroyed objects", count);
    bool succeeded = trace(search, true, error) && trace(search, false, error);
    progress_end();
    return succeeded;
}

bool destroyed_references_find(struct inspection *inspection, struct destroyed_references *found,
                               struct error *error)
{
    *found = (struct destroyed_references){0};
    const struct graph *graph = inspection_graph(inspection, error);
    if (!graph || !heap_has_engine(graph->heap))
        return graph;
    size_t type_count = graph->heap->types.count;
    struct search search = {graph, found, .pointers = memory_new(type_count, sizeof(uint32_t))};
    for (size_t i = 0; i < type_count; i++)
        search.pointers[i] = type_engine_pointer(graph->heap, graph->heap->types.items[i]);
    bool succeeded = find_references(&search, error) &&
                     (!search.references.count || find_fields(&search, inspection, error));
    path_tree_free(&search.tree);
    vector_free(&search.groups);
    vector_free(&search.references);
    free(search.pointers);
    return succeeded;
}

void destroyed_references_free(struct destroyed_references *found)
{
    VECTOR_EACH(field, &found->fields) {
        free(field->name);
        vector_free(&field->blame.path.steps);
        vector_free(&field->targets);
    }
    vector_free(&found->fields);
    free(found->is_destroyed);
    shortest_paths_destroy(found->paths);
}
