#include "inspector/analysis/blame/growth.h"

#include "inspector/analysis/blame/class_roles.h"
#include "inspector/analysis/blame/ownership.h"
#include "inspector/analysis/spaces/residency.h"

enum {
    ROOTS_EXPLAINED = 10
};

static int compare_growth(const void *a, const void *b)
{
    int64_t left = growth_in_bytes(a), right = growth_in_bytes(b);
    if (left != right)
        return left > right ? -1 : 1;
    return strcmp(((const struct growth *)a)->name, ((const struct growth *)b)->name);
}

// Frees both lists.
static growth_list subtract(class_tally_list *before, class_tally_list *after)
{
    growth_list all = {0}, changed = {0};
    struct name_set names = {0};
    VECTOR_EACH(entry, before) {
        name_set_add(&names, entry->name);
        vector_push(&all, (struct growth){.name = entry->name, .before = entry->tally});
    }
    VECTOR_EACH(entry, after) {
        size_t index = name_set_add(&names, entry->name);
        if (index >= all.count)
            vector_push(&all, (struct growth){.name = entry->name, .after = entry->tally});
        else
            all.items[index].after = entry->tally;
    }
    VECTOR_EACH(growth, &all)
        if (growth_in_count(growth) || growth_in_bytes(growth))
            vector_push(&changed, *growth);
    vector_sort(&changed, compare_growth);
    name_set_free(&names);
    vector_free(&all);
    vector_free(before);
    vector_free(after);
    return changed;
}

bool growth_by_class(struct inspection *before, struct inspection *after, bool only_live,
                     growth_list *growth, struct error *error)
{
    class_tally_list earlier = {0}, later = {0};
    bool succeeded = inspection_classes(before, only_live, &earlier, error) &&
                     inspection_classes(after, only_live, &later, error);
    *growth = subtract(&earlier, &later);
    return succeeded;
}

// Merges the owners' paths to the whole live heap.
static bool tally_by_root(struct inspection *inspection, struct path_tree *tree,
                          class_tally_list *by_root, struct error *error)
{
    const struct shortest_paths *owners = inspection_owners(inspection, error);
    if (!owners || !path_tree_build(tree, inspection->graph, owners,
                                    (struct path_selection){.takes_all = true}, error))
        return false;
    for (size_t i = 0; i < tree->root_names.count; i++)
        vector_push(by_root, (struct class_tally){.name = tree->root_names.names[i]});
    for (size_t i = FIRST_SHAPE; by_root->count && i < tree->shapes.count; i++)
        tally_add(&by_root->items[tree->shapes.items[i].root_name].tally,
                  tree->shapes.items[i].tally);
    return true;
}

struct change {
    int64_t count, bytes;
    int64_t bytes_below; // of this shape and all that lie after it
};

// By shape of the later heap.
static struct change *find_changes(const struct path_tree *earlier, const struct path_tree *later)
{
    struct map earlier_indices = {0};
    for (size_t i = FIRST_SHAPE; i < earlier->shapes.count; i++)
        *map_at(&earlier_indices, earlier->shapes.items[i].hash) = i;
    struct change *changes = memory_new(later->shapes.count, sizeof *changes);
    for (size_t i = later->shapes.count; i-- > FIRST_SHAPE;) {
        const struct path_shape *shape = &later->shapes.items[i];
        const uint64_t *index = map_find(&earlier_indices, shape->hash);
        struct tally before = index ? earlier->shapes.items[*index].tally : (struct tally){0};
        changes[i].count = (int64_t)(shape->tally.count - before.count);
        changes[i].bytes = (int64_t)(shape->tally.bytes - before.bytes);
        changes[i].bytes_below += changes[i].bytes;
        changes[shape->parent].bytes_below += changes[i].bytes_below;
    }
    map_free(&earlier_indices);
    return changes;
}

// The program's own class, if its new objects account for half of the growth; or else whatever
// grew the most.
static uint32_t find_grown_shape(const struct path_tree *tree, const struct change *changes,
                                 const struct growth *root)
{
    uint32_t heaviest = 0, users = 0;
    for (uint32_t i = FIRST_SHAPE; i < tree->shapes.count; i++) {
        const struct path_shape *shape = &tree->shapes.items[i];
        if (changes[i].bytes <= 0 ||
            strcmp(tree->root_names.names[shape->root_name], root->name) != 0)
            continue;
        if (!heaviest || changes[i].bytes > changes[heaviest].bytes)
            heaviest = i;
        struct heap_type *type = graph_type(tree->graph, shape->nearest);
        if (changes[i].count > 0 && shape->count > 1 &&
            2 * changes[i].bytes_below >= growth_in_bytes(root) &&
            (!users || changes[i].bytes_below > changes[users].bytes_below) &&
            type->layout.shape == SHAPE_PLAIN && !type_is_generated(type) &&
            type_is_users(tree->graph->heap, type))
            users = i;
    }
    return users ? users : heaviest;
}

// The items are the first step that has more objects than it had. If none has, an array grew.
static struct blame blame_growth(const struct path_tree *tree, const struct change *changes,
                                 uint32_t shape)
{
    struct path path = path_from_roots(tree->graph, tree->paths, tree->shapes.items[shape].nearest);
    size_t step = 0;
    for (; step < path.steps.count; step++) {
        uint32_t index = path_tree_index(tree, path.steps.items[step].node);
        if (changes[index].count > 0 && tree->shapes.items[index].count > 1)
            break;
    }
    return blame_path(tree->graph, path, step);
}

static void explain_roots(const struct path_tree *earlier, const struct path_tree *later,
                          growth_list *roots)
{
    struct change *changes = find_changes(earlier, later);
    for (size_t i = 0; i < min_u64(roots->count, ROOTS_EXPLAINED); i++) {
        struct growth *root = &roots->items[i];
        uint32_t shape =
            growth_in_bytes(root) > 0 ? find_grown_shape(later, changes, root) : NO_SHAPE;
        if (shape)
            root->blame = blame_growth(later, changes, shape);
    }
    free(changes);
}

bool growth_by_root(struct inspection *before, struct inspection *after, growth_list *growth,
                    struct error *error)
{
    struct path_tree earlier_tree = {0}, later_tree = {0};
    class_tally_list earlier = {0}, later = {0};
    bool succeeded = tally_by_root(before, &earlier_tree, &earlier, error) &&
                     tally_by_root(after, &later_tree, &later, error);
    *growth = subtract(&earlier, &later);
    if (succeeded)
        explain_roots(&earlier_tree, &later_tree, growth);
    path_tree_free(&earlier_tree);
    path_tree_free(&later_tree);
    return succeeded;
}

struct memory_growth growth_of_memory(struct inspection *before, struct inspection *after)
{
    const struct residency *earlier = residency_measure(before->heap),
                           *later = residency_measure(after->heap);
    bool has_files = earlier->has_files && later->has_files;
    return (struct memory_growth){
        .resident = (int64_t)(later->total - earlier->total),
        .managed = (int64_t)(residency_managed(later) - residency_managed(earlier)),
        .native = (int64_t)(residency_native_like(later, earlier) -
                            residency_native_like(earlier, later)),
        .files = has_files ? (int64_t)(later->files - earlier->files) : 0,
        .has_files = has_files,
        .mixes_files = residency_mixes_files(earlier) || residency_mixes_files(later),
        .is_comparable = earlier->is_from_core == later->is_from_core,
    };
}

void growth_list_free(growth_list *growth)
{
    VECTOR_EACH(entry, growth)
        vector_free(&entry->blame.path.steps);
    vector_free(growth);
}

struct growth growth_total(const growth_list *growth)
{
    struct growth total = {0};
    VECTOR_EACH(entry, growth) {
        tally_add(&total.before, entry->before);
        tally_add(&total.after, entry->after);
    }
    return total;
}
