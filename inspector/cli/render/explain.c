#include "inspector/cli/render/explain.h"

#include "inspector/analysis/graph/slots.h"

enum {
    LINES_AT_EACH_END = 16
};

static const char *via_of(const struct graph *graph, const struct path *path, size_t index,
                          struct arena *arena)
{
    if (index == 0)
        return "";
    text_buffer name = {0};
    const struct step *step = &path->steps.items[index];
    edge_name(graph, step[-1].node, step->edge, &name);
    const char *via =
        arena_format(arena, "%s%s", strchr("[(+", name.items[0]) ? "" : ".", name.items);
    vector_free(&name);
    return via;
}

static struct path_line line_of(const struct graph *graph, const struct path *path,
                                struct stretch stretch, struct arena *arena)
{
    const struct step *steps = path->steps.items + stretch.first;
    const char *via = via_of(graph, path, stretch.first, arena);
    if (stretch.count == 1)
        return (struct path_line){via, graph_type(graph, steps->node)->name,
                                  numbering_address(&graph->numbering, steps->node)};
    const char *what = arena_format(arena, "... %s more:", label_count(stretch.count).text);
    for (size_t i = 0; i < stretch.period; i++)
        what = arena_format(arena, "%s%s %s", what, i ? "," : "",
                            graph_type(graph, steps[i].node)->name);
    return (struct path_line){via, what, 0};
}

path_line_list path_lines(const struct graph *graph, const struct path *path, struct arena *arena)
{
    struct stretch head[LINES_AT_EACH_END], tail[LINES_AT_EACH_END];
    size_t count = 0;
    for (size_t first = 0; first < path->steps.count; count++) {
        struct stretch stretch = path_stretch(graph, path, first);
        (count < LINES_AT_EACH_END ? head : tail)[count % LINES_AT_EACH_END] = stretch;
        first += stretch.count;
    }
    path_line_list lines = {0};
    size_t shown_steps = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == LINES_AT_EACH_END)
            i = max_u64(i, count - LINES_AT_EACH_END);
        struct stretch stretch = (i < LINES_AT_EACH_END ? head : tail)[i % LINES_AT_EACH_END];
        if (stretch.first > shown_steps)
            vector_push(&lines, (struct path_line){
                                    "",
                                    arena_format(arena, "... %s more",
                                                 label_count(stretch.first - shown_steps).text),
                                    0});
        vector_push(&lines, line_of(graph, path, stretch, arena));
        shown_steps = stretch.first + stretch.count;
    }
    return lines;
}

void print_path(const struct output *output, const struct graph *graph, const struct path *path,
                const char *indent)
{
    text_buffer root = {0};
    append_root(&root, path->root);
    output_line(output, "%s%s", indent, root.items);
    vector_free(&root);

    struct arena arena = {0};
    path_line_list lines = path_lines(graph, path, &arena);
    struct table table = table_begin(output, "");
    VECTOR_EACH(line, &lines)
        table_row(&table, "%s  %s\t-> %s\t%s", indent, line->via,
                  line->address ? label_address(output, line->address).text : "", line->what);
    table_end(&table, 0);
    vector_free(&lines);
    arena_free(&arena);
}

void emit_path_members(struct emitter *json, const struct graph *graph, const struct path *path)
{
    emit_object(json, "root");
    emit_root_members(json, path->root);
    emit_object_end(json);
    text_buffer via = {0};
    emit_array(json, "steps");
    VECTOR_EACH(step, &path->steps) {
        emit_object(json, NULL);
        emit_address(json, "address", numbering_address(&graph->numbering, step->node));
        emit_string(json, "class", graph_type(graph, step->node)->name);
        emit_string(json, "via",
                    step->edge == NO_EDGE ? path->root->name
                                          : edge_name(graph, step[-1].node, step->edge, &via));
        emit_object_end(json);
    }
    emit_array_end(json);
    vector_free(&via);
}

void show_path_groups(const struct call *call, const struct path_groups *path_groups, size_t most,
                      const char *indent)
{
    const struct graph *graph = call->inspection->graph;
    if (call->json)
        emit_array(call->json, "paths");
    for (size_t i = 0; i < min_u64(most, path_groups->groups.count); i++) {
        const struct path_group *group = &path_groups->groups.items[i];
        struct path path = path_from_roots(graph, call->inspection->shortest_paths, group->example);
        if (call->json) {
            emit_object(call->json, NULL);
            emit_unsigned(call->json, "count", group->tally.count);
            emit_unsigned(call->json, "bytes", group->tally.bytes);
            emit_path_members(call->json, graph, &path);
            emit_object_end(call->json);
        } else {
            char *deeper = memory_format("%s  ", indent);
            if (!*indent)
                output_section(call->output, NULL);
            output_styled(call->output, STYLE_HEADING, "%s%s%s", indent,
                          label_tally(group->tally).text,
                          group->tally.count > 1 ? ", held like this one:" : ", held by:");
            print_path(call->output, graph, &path, deeper);
            free(deeper);
        }
        vector_free(&path.steps);
    }
    if (call->json)
        emit_array_end(call->json);
}

void emit_pin_cause(struct emitter *json, const struct pin_cause *cause)
{
    emit_object(json, NULL);
    emit_string(json, "kind", pin_kind_name(cause->example->kind));
    emit_string(json, "name", cause->example->root.name);
    emit_unsigned(json, "count", cause->tally.count);
    emit_unsigned(json, "bytes", cause->tally.bytes);
    emit_unsigned(json, "young", cause->young);
    emit_object_end(json);
}

void append_pin_reason(text_buffer *text, const struct pin_reason *reason)
{
    if (reason->kind == PIN_CEMENTED)
        text_format(text, "cementing, for %s", reason->root.name);
    else
        append_root(text, &reason->root);
}

void append_suspect(text_buffer *text, const struct inspection *inspection,
                    const struct suspect *suspect, const struct path *path)
{
    const char *name = graph_type(inspection->graph, suspect->node)->name;
    if (suspect->count == 1)
        text_format(text, "One %s keeps", name);
    else
        text_format(text, "%s objects of %s keep", label_count(suspect->count).text, name);
    text_format(text, " %s alive, %s of the live heap", label_size(suspect->retained).text,
                label_share(suspect->retained, retained_bytes(inspection->retention, 0)).text);
    text_format(text, ". %s is held by ", suspect->count == 1 ? "It" : "The largest");
    append_root(text, path->root);
    for (size_t i = 0; i < PILED_CLASSES && suspect->piled[i].name; i++) {
        const struct class_tally *piled = &suspect->piled[i];
        bool is_last = i + 1 == PILED_CLASSES || !piled[1].name;
        text_format(text, "%s%s %s (%s)",
                    !i        ? ". Inside are "
                    : is_last ? " and "
                              : ", ",
                    label_count(piled->tally.count).text, piled->name,
                    label_size(piled->tally.bytes).text);
    }
    text_format(text, ".");
}
