#include "inspector/analysis/graph/outline.h"

struct outliner {
    const struct retention *retention;
    struct outline_limits limits;
    outline rows;
};

// In a tangled heap, the children that are not shown are most of it.
static void add_rest(struct outliner *outliner, const struct children *children, uint32_t depth)
{
    const struct retention *retention = outliner->retention;
    class_tally_list classes = children->classes;
    VECTOR_EACH(class, &classes) {
        VECTOR_EACH(child, &children->top) {
            if (strcmp(retention_type(retention, *child)->name, class->name) == 0)
                class->tally = (struct tally){
                    class->tally.count - 1, class->tally.bytes - retained_bytes(retention, *child)};
        }
    }
    vector_sort(&classes, compare_class_tallies);
    struct tally rest = classes_total(&classes);
    if (rest.count)
        vector_push(&outliner->rows,
                    (struct outline_row){0, depth, rest.bytes, rest.count, classes.items[0].name,
                                         classes.items[0].tally.count == rest.count});
}

static void add_children(struct outliner *outliner, preorder_t parent, uint32_t depth);

// These two recurse as deep as the limit.
static void add_branch(struct outliner *outliner, preorder_t position, uint32_t depth)
{
    const struct retention *retention = outliner->retention;
    uint64_t retained = retained_bytes(retention, position);
    vector_push(&outliner->rows,
                (struct outline_row){position, depth, retained,
                                     retention_end(retention, position) - position,
                                     retention_type(retention, position)->name, true});
    if (depth + 1 < outliner->limits.depth && retained >= outliner->limits.least_opened)
        add_children(outliner, position, depth + 1);
}

static void add_children(struct outliner *outliner, preorder_t parent, uint32_t depth)
{
    struct children children = retention_children(
        outliner->retention, parent, depth ? outliner->limits.children : outliner->limits.tops);
    VECTOR_EACH(child, &children.top)
        add_branch(outliner, *child, depth);
    add_rest(outliner, &children, depth);
    vector_free(&children.top);
    vector_free(&children.classes);
}

outline outline_make(const struct retention *retention, const preorder_list *tops,
                     struct outline_limits limits)
{
    struct outliner outliner = {retention, .limits = limits};
    if (!tops)
        add_children(&outliner, 0, 0);
    for (size_t i = 0; tops && i < min_u64(tops->count, limits.tops); i++)
        add_branch(&outliner, tops->items[i], 0);
    return outliner.rows;
}
