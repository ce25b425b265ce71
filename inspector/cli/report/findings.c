// What the page says first.
#include "inspector/analysis/roots/finalizers.h"
#include "inspector/analysis/spaces/residency.h"
#include "inspector/cli/render/explain.h"
#include "inspector/cli/report/sections.h"

enum {
    ROWS_SHOWN = 10
};

static json_t *path_data(const struct graph *graph, const struct path *path)
{
    struct arena arena = {0};
    path_line_list lines = path_lines(graph, path, &arena);
    json_t *steps = json_array();
    VECTOR_EACH(line, &lines)
        json_array_append_new(steps, json_pack("{so so so*}", "via", data_text(line->via), "what",
                                               data_text(line->what), "address",
                                               line->address ? data_address(line->address) : NULL));
    text_buffer root = {0};
    append_root(&root, path->root);
    json_t *data = json_pack("{so so}", "root", data_text(root.items), "steps", steps);
    vector_free(&root);
    vector_free(&lines);
    arena_free(&arena);
    return data;
}

json_t *report_suspects(struct inspection *inspection, struct error *error)
{
    suspect_list suspects;
    if (!suspects_find(inspection, &suspects, error))
        return NULL;
    const struct graph *graph = inspection->graph;
    json_t *list = json_array();
    VECTOR_EACH(suspect, &suspects) {
        struct path path = path_from_roots(graph, inspection->shortest_paths, suspect->node);
        text_buffer text = {0};
        append_suspect(&text, inspection, suspect, &path);
        json_array_append_new(list,
                              json_pack("{so sI so so}", "class",
                                        data_text(graph_type(graph, suspect->node)->name),
                                        "retained", wide(suspect->retained), "text",
                                        data_text(text.items), "path", path_data(graph, &path)));
        vector_free(&text);
        vector_free(&path.steps);
    }
    vector_free(&suspects);
    return list;
}

static json_t *tally_data(const char *name, struct tally tally)
{
    return json_pack("{so* sI sI}", "name", name ? data_text(name) : NULL, "count",
                     wide(tally.count), "bytes", wide(tally.bytes));
}

// A total, with the first of its `row_count` rows.
static json_t *breakdown_data(struct tally total, json_t *rows, size_t row_count)
{
    json_t *data = tally_data(NULL, total);
    json_object_set_new(data, "left_out", json_integer(row_count - json_array_size(rows)));
    json_object_set_new(data, "rows", rows);
    return data;
}

json_t *report_pins(const struct pins *pins)
{
    struct tally total = {0};
    VECTOR_EACH(pin, &pins->pins)
        tally_add(&total, (struct tally){1, pin->object.size});
    json_t *rows = json_array();
    for (size_t i = 0; i < min_u64(pins->causes.count, ROWS_SHOWN); i++) {
        const struct pin_cause *cause = &pins->causes.items[i];
        text_buffer owner = {0};
        append_pin_reason(&owner, cause->example);
        json_t *row = tally_data(owner.items, cause->tally);
        json_object_set_new(row, "young", json_integer(wide(cause->young)));
        json_object_set_new(row, "class", data_text(cause->example->root.object.type->name));
        json_array_append_new(rows, row);
        vector_free(&owner);
    }
    return breakdown_data(total, rows, pins->causes.count);
}

json_t *report_finalizers(struct heap_bytes *heap_bytes)
{
    object_list ready = finalizers_in_state(heap_bytes, FINALIZER_READY);
    class_tally_list classes = objects_by_class(heap_bytes->heap, &ready);
    json_t *rows = json_array(), *frames = json_array();
    for (size_t i = 0; i < min_u64(classes.count, ROWS_SHOWN); i++)
        json_array_append_new(rows, tally_data(classes.items[i].name, classes.items[i].tally));
    const struct heap_thread *thread = finalizer_thread(heap_bytes->heap);
    for (size_t i = 0; thread && i < min_u64(thread->frames.count, 2 * ROWS_SHOWN); i++)
        json_array_append_new(frames, data_text(thread->frames.items[i].name));
    json_t *data = breakdown_data(objects_total(&ready), rows, classes.count);
    json_object_set_new(data, "frames", frames);
    vector_free(&classes);
    vector_free(&ready);
    return data;
}

json_t *report_memory(struct heap *heap)
{
    const struct residency *residency = residency_measure(heap);
    return json_pack("{sI sI sI sI sI}", "total", wide(residency->total), "managed",
                     wide(residency_managed(residency)), "tables", wide(residency->tables),
                     "stacks", wide(residency->stacks), "native",
                     wide(residency_native(residency)));
}
