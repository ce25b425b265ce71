#include "inspector/analysis/roots/root_groups.h"

#include "support/group.h"

static int compare_groups(const void *a, const void *b)
{
    const struct root_group *left = a, *right = b;
    int order = compare_u64(right->tally.bytes, left->tally.bytes);
    return order ? order : (left->largest > right->largest) - (left->largest < right->largest);
}

root_group_list root_groups_of_kind(const resolved_root_list *roots, enum root_kind kind)
{
    root_group_list groups = {0};
    struct name_set names = {0};
    struct map numbers = {0};
    VECTOR_EACH(root, roots) {
        if (root->kind != kind)
            continue;
        struct root_group *group =
            vector_group(&groups, &numbers, name_set_add(&names, root->name));
        tally_add(&group->tally, (struct tally){1, root->object.size});
        if (!group->largest || root->object.size > group->largest->object.size)
            group->largest = root;
    }
    map_free(&numbers);
    name_set_free(&names);
    vector_sort(&groups, compare_groups);
    return groups;
}
