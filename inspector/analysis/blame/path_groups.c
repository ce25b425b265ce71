#include "inspector/analysis/blame/path_groups.h"

enum {
    LEAST_CHAIN = 16, // a shorter one hides too little to be worth a longer path
    // A stack that holds as much as either of these is worth a look even if its slot is stale.
    MANY_OBJECTS = 100,
    MANY_BYTES = 1 << 20,
};

static bool may_be_stale(const struct path_group *group)
{
    return group->is_from_stack && group->tally.count < MANY_OBJECTS &&
           group->tally.bytes < MANY_BYTES;
}

static int compare_groups(const void *a, const void *b)
{
    const struct path_group *left = a, *right = b;
    if (left->gain != right->gain)
        return left->gain > right->gain ? -1 : 1;
    int order = may_be_stale(left) - may_be_stale(right);
    if (!order)
        order = compare_u64(right->tally.bytes, left->tally.bytes);
    return order ? order : compare_u64(left->example, right->example);
}

struct path_group path_group_of_shape(const struct path_shape *shape)
{
    bool is_chain = shape->chained >= LEAST_CHAIN && 2 * shape->chained > shape->tally.count;
    return (struct path_group){shape->tally, is_chain ? shape->chained : 0,
                               is_chain ? shape->nearest_chained : shape->nearest,
                               .is_from_stack = shape->is_from_stack};
}

bool path_groups_find(const struct graph *graph, const struct shortest_paths *paths,
                      struct class_pattern pattern, struct path_groups *path_groups,
                      struct error *error)
{
    *path_groups = (struct path_groups){.paths = paths};
    bool *matches = types_matching(graph->heap, pattern);
    struct path_tree tree;
    bool succeeded =
        path_tree_build(&tree, graph, paths, (struct path_selection){.types = matches}, error);
    VECTOR_EACH(shape, &tree.shapes) {
        bool is_live = shape > tree.shapes.items;
        tally_add(is_live ? &path_groups->live : &path_groups->unreachable, shape->tally);
        if (is_live && shape->tally.count)
            vector_push(&path_groups->groups, path_group_of_shape(shape));
    }
    path_groups_sort(path_groups);
    path_tree_free(&tree);
    free(matches);
    return succeeded;
}

void path_groups_sort(struct path_groups *path_groups)
{
    vector_sort(&path_groups->groups, compare_groups);
}
