#include "inspector/analysis/leaks/class_overview.h"

#include "support/group.h"

static int compare_rows(const void *a, const void *b)
{
    const struct class_overview_row *left = a, *right = b;
    int order = compare_u64(max_u64(right->all.bytes, right->retained),
                            max_u64(left->all.bytes, left->retained));
    return order ? order : strcmp(left->name, right->name);
}

// A class has one copy of its name, so the pointer identifies it.
static struct class_overview_row *row_named(struct class_overview *overview, struct map *numbers,
                                            const char *name)
{
    struct class_overview_row *row = vector_group(&overview->rows, numbers, (uintptr_t)name);
    row->name = name;
    return row;
}

static void rank_shape(struct class_overview_row *row, const struct path_shape *shapes,
                       uint32_t shape)
{
    for (size_t i = 0; i < SHAPES_OF_CLASS && shape; i++) {
        uint32_t other = row->shapes[i];
        if (!other || shapes[shape].tally.bytes > shapes[other].tally.bytes) {
            row->shapes[i] = shape;
            shape = other;
        }
    }
}

static void add_shapes(struct class_overview *overview, struct map *numbers)
{
    const struct path_tree *tree = &overview->owners;
    const struct path_shape *shapes = tree->shapes.items;
    for (uint32_t i = FIRST_SHAPE; i < tree->shapes.count; i++) {
        struct class_overview_row *row =
            row_named(overview, numbers, tree->graph->heap->classes.names[shapes[i].class_index]);
        tally_add(&row->live, shapes[i].tally);
        tally_add(&overview->total.live, shapes[i].tally);
        rank_shape(row, shapes, i);
    }
}

bool class_overview_make(struct inspection *inspection, struct class_overview *overview,
                         struct error *error)
{
    *overview = (struct class_overview){.total.name = ""};
    class_tally_list all;
    const struct shortest_paths *owners = inspection_shortest_paths(inspection, error);
    if (!owners || !inspection_retention(inspection, error) ||
        !path_tree_build(&overview->owners, inspection->graph, owners,
                         (struct path_selection){.takes_all = true}, error) ||
        !inspection_classes(inspection, false, &all, error))
        return false;
    class_tally_list retained = retention_by_class(inspection->retention);
    struct map numbers = {0};
    VECTOR_EACH(class, &all)
        row_named(overview, &numbers, class->name)->all = class->tally;
    VECTOR_EACH(class, &retained)
        row_named(overview, &numbers, class->name)->retained = class->tally.bytes;
    add_shapes(overview, &numbers);
    overview->total.all = classes_total(&all);
    vector_sort(&overview->rows, compare_rows);
    map_free(&numbers);
    vector_free(&all);
    vector_free(&retained);
    return true;
}

void class_overview_free(struct class_overview *overview)
{
    vector_free(&overview->rows);
    path_tree_free(&overview->owners);
}
