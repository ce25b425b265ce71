// The class table: as many of the weightiest classes as the page has room for.
#include "inspector/cli/report/sections.h"

struct row {
    const char *name;
    struct tally all, live;
    uint64_t retained;
};

typedef VECTOR(struct row) row_list;

static int compare_rows(const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    int order = compare_u64(max_u64(right->all.bytes, right->retained),
                            max_u64(left->all.bytes, left->retained));
    return order ? order : strcmp(left->name, right->name);
}

// A class has one copy of its name, so the pointer identifies it.
static struct row *row_named(row_list *rows, struct map *numbers, const char *name)
{
    uint64_t *number = map_at(numbers, (uintptr_t)name);
    if (!*number) {
        vector_push(rows, (struct row){.name = name});
        *number = rows->count;
    }
    return &rows->items[*number - 1];
}

static row_list join_lists(const class_tally_list *all, const class_tally_list *live,
                           const class_tally_list *retained)
{
    row_list rows = {0};
    struct map numbers = {0};
    VECTOR_EACH(class, all)
        row_named(&rows, &numbers, class->name)->all = class->tally;
    VECTOR_EACH(class, live)
        row_named(&rows, &numbers, class->name)->live = class->tally;
    VECTOR_EACH(class, retained)
        row_named(&rows, &numbers, class->name)->retained = class->tally.bytes;
    map_free(&numbers);
    vector_sort(&rows, compare_rows);
    return rows;
}

static json_t *row_data(const struct row *row)
{
    return json_pack("[oIIIII]", data_text(row->name), wide(row->all.count), wide(row->all.bytes),
                     wide(row->live.count), wide(row->live.bytes), wide(row->retained));
}

json_t *report_classes(struct inspection *inspection, struct error *error)
{
    class_tally_list all = {0}, live = {0}, retained = retention_by_class(inspection->retention);
    json_t *data = NULL;
    if (inspection_classes(inspection, false, &all, error) &&
        inspection_classes(inspection, true, &live, error)) {
        row_list rows = join_lists(&all, &live, &retained);
        json_t *list = json_array();
        size_t room = CLASSES_ROOM, shown = 0;
        while (shown < rows.count && data_add_within(list, row_data(&rows.items[shown]), &room))
            shown++;
        struct row total = {"", classes_total(&all), classes_total(&live), 0};
        data = json_pack("{so so sI}", "rows", list, "total", row_data(&total), "left_out",
                         wide(rows.count - shown));
        vector_free(&rows);
    }
    vector_free(&all);
    vector_free(&live);
    vector_free(&retained);
    return data;
}
