// The class table: as many of the weightiest classes, and of their paths, as the page has room for.
#include "inspector/analysis/blame/path_groups.h"
#include "inspector/cli/render/explain.h"
#include "inspector/cli/report/sections.h"

struct path_writer {
    const struct path_tree *owners;
    struct name_table names; // its room is the paths' too
    json_t *by_row;
};

// [objects, bytes, chained, root, via, class, via, class...], with texts by number. NULL if there
// is no room.
static json_t *path_data(struct path_writer *writer, const struct path_shape *shape)
{
    const struct graph *graph = writer->owners->graph;
    struct path_group group = path_group_of_shape(shape);
    struct path path = path_from_roots(graph, writer->owners->paths, group.example);
    struct arena arena = {0};
    path_line_list lines = path_lines(graph, &path, &arena);
    text_buffer root = {0};
    append_root(&root, path.root);
    json_int_t number = name_table_add(&writer->names, root.items);
    json_t *data = json_pack("[IIII]", wide(group.tally.count), wide(group.tally.bytes),
                             wide(group.chained), number);
    for (size_t i = 0; number >= 0 && i < 2 * lines.count; i++) {
        number = name_table_add(&writer->names,
                                i % 2 ? lines.items[i / 2].what : lines.items[i / 2].via);
        json_array_append_new(data, json_integer(number));
    }
    vector_free(&root);
    vector_free(&lines);
    vector_free(&path.steps);
    arena_free(&arena);
    if (number >= 0)
        return data;
    json_decref(data);
    return NULL;
}

static bool add_paths(struct path_writer *writer, const struct class_overview_row *row)
{
    json_t *paths = json_array();
    bool has_room = true;
    for (size_t i = 0; has_room && i < SHAPES_OF_CLASS && row->shapes[i]; i++)
        has_room =
            json_array_append_new(
                paths, path_data(writer, &writer->owners->shapes.items[row->shapes[i]])) == 0;
    if (has_room)
        return data_add_within(writer->by_row, paths, &writer->names.room);
    json_decref(paths);
    return false;
}

static json_t *row_data(const struct class_overview_row *row)
{
    return json_pack("[oIIIII]", data_text(row->name), wide(row->all.count), wide(row->all.bytes),
                     wide(row->live.count), wide(row->live.bytes), wide(row->retained));
}

json_t *report_classes(const struct class_overview *overview)
{
    json_t *list = json_array();
    size_t room = CLASSES_ROOM, shown = 0;
    while (shown < overview->rows.count &&
           data_add_within(list, row_data(&overview->rows.items[shown]), &room))
        shown++;
    struct path_writer writer = {&overview->owners, name_table_begin(PATHS_ROOM), json_array()};
    for (size_t i = 0; i < shown && add_paths(&writer, &overview->rows.items[i]); i++)
        continue;
    return json_pack("{so so sI so so}", "rows", list, "total", row_data(&overview->total),
                     "left_out", wide(overview->rows.count - shown), "paths", writer.by_row,
                     "names", name_table_end(&writer.names));
}
