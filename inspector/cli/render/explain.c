#include "inspector/cli/render/explain.h"

#include "inspector/analysis/expressions/path_notes.h"
#include "inspector/analysis/graph/slots.h"

enum {
    LINES_AT_EACH_END = 16
};

// Reads what the steps of a path mean to the program.
struct annotator {
    struct values *values;
    bool withholds_keys;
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
    bool is_conservative = false;
    for (size_t i = 0; i < stretch.count && !is_conservative; i++)
        is_conservative = path_is_conservative_at(graph, path, stretch.first + i);
    const char *mark = is_conservative ? " [conservative]" : "";
    if (stretch.count == 1)
        return (struct path_line){
            via, arena_format(arena, "%s%s", graph_type(graph, steps->node)->name, mark),
            numbering_address(&graph->numbering, steps->node), stretch.first};
    const char *what = arena_format(arena, "... %s more:", label_count(stretch.count).text);
    for (size_t i = 0; i < stretch.period; i++)
        what = arena_format(arena, "%s%s %s", what, i ? "," : "",
                            graph_type(graph, steps[i].node)->name);
    return (struct path_line){via, arena_format(arena, "%s%s", what, mark), 0, stretch.first};
}

// The line of a dictionary's value takes the place of those of the dictionary's parts.
static void annotate_last_line(const struct annotator *annotator, const struct graph *graph,
                               const struct path *path, size_t step, path_line_list *lines,
                               struct arena *arena)
{
    struct path_note note = path_note_of(annotator->values, graph, path, step, arena);
    struct path_line line = lines->items[lines->count - 1];
    if (note.handler)
        line.what = arena_format(arena, "%s, for its handler %s", line.what, note.handler);
    if (note.key) {
        line.via = annotator->withholds_keys ? "[key withheld]" : note.key;
        address_t dictionary =
            numbering_address(&graph->numbering, path->steps.items[note.dictionary].node);
        for (size_t i = 0; i < lines->count; i++)
            if (lines->items[i].address == dictionary)
                lines->count = i + 2;
    }
    lines->items[lines->count - 1] = line;
}

// With an annotator, the lines have the program's own data in them.
static path_line_list annotated_lines(const struct annotator *annotator, const struct graph *graph,
                                      const struct path *path, struct arena *arena)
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
                                    0, shown_steps});
        vector_push(&lines, line_of(graph, path, stretch, arena));
        if (annotator && stretch.count == 1)
            annotate_last_line(annotator, graph, path, stretch.first, &lines, arena);
        shown_steps = stretch.first + stretch.count;
    }
    return lines;
}

path_line_list path_lines(const struct graph *graph, const struct path *path, struct arena *arena)
{
    return annotated_lines(NULL, graph, path, arena);
}

// The field may be in a stretch that is folded away, so it is named here.
static void print_conservative_word(const struct output *output, const struct graph *graph,
                                    const struct path *path, const char *indent)
{
    size_t step = path_conservative_step(graph, path);
    if (step == path->steps.count)
        return;
    struct arena arena = {0};
    const char *via = via_of(graph, path, step, &arena);
    const char *word = step ? arena_format(&arena, "%s%s%s", path_type(graph, path, step - 1)->name,
                                           *via == '.' ? "" : " ", via)
                            : path->root->name;
    output_styled(output, STYLE_FAINT,
                  "%s  This path rests on a conservative word: %s is no reference, but its value "
                  "points into the object, which the collector therefore keeps.",
                  indent, word);
    arena_free(&arena);
}

static void print_path(const struct output *output, const struct annotator *annotator,
                       const struct graph *graph, const struct path *path, size_t culprit,
                       const char *indent)
{
    text_buffer root = {0};
    append_root(&root, path->root);
    output_row(output, culprit ? STYLE_PLAIN : STYLE_CULPRIT, "%s%s", indent, root.items);
    vector_free(&root);

    struct arena arena = {0};
    path_line_list lines = annotated_lines(annotator, graph, path, &arena);
    struct table table = table_begin(output, "");
    VECTOR_EACH(line, &lines) {
        bool stands_out = culprit && line->step == culprit;
        table_row(&table, "%s  %s%s%s\t-> %s\t%s", indent,
                  stands_out ? output_style(output, STYLE_CULPRIT) : "", line->via,
                  stands_out ? output_style(output, STYLE_PLAIN) : "",
                  line->address ? label_address(output, line->address).text : "", line->what);
    }
    table_end(&table, 0);
    print_conservative_word(output, graph, path, indent);
    vector_free(&lines);
    arena_free(&arena);
}

static void emit_path_members(struct emitter *json, const struct annotator *annotator,
                              const struct graph *graph, const struct path *path)
{
    emit_object(json, "root");
    emit_root_members(json, path->root);
    emit_object_end(json);
    if (path_conservative_step(graph, path) < path->steps.count)
        emit_boolean(json, "conservative", true);
    text_buffer via = {0};
    struct arena arena = {0};
    emit_array(json, "steps");
    VECTOR_EACH(step, &path->steps) {
        emit_object(json, NULL);
        emit_address(json, "address", numbering_address(&graph->numbering, step->node));
        emit_string(json, "class", graph_type(graph, step->node)->name);
        emit_string(json, "via",
                    step->edge == NO_EDGE ? path->root->name
                                          : edge_name(graph, step[-1].node, step->edge, &via));
        if (path_is_conservative_at(graph, path, step - path->steps.items))
            emit_boolean(json, "conservative", true);
        struct path_note note =
            path_note_of(annotator->values, graph, path, step - path->steps.items, &arena);
        if (note.key && annotator->withholds_keys)
            emit_boolean(json, "key_withheld", true);
        else if (note.key)
            emit_string(json, "key", note.key);
        if (note.handler)
            emit_string(json, "handler", note.handler);
        emit_object_end(json);
    }
    emit_array_end(json);
    arena_free(&arena);
    vector_free(&via);
}

static void show_steps(const struct call *call, const struct path *path, size_t culprit,
                       const char *indent)
{
    // A reader of its own, since a path is whole even if a key in it cannot be read.
    struct annotator annotator = {values_create(call->inspection->heap_bytes),
                                  call->withholds_strings};
    if (call->json)
        emit_path_members(call->json, &annotator, call->inspection->graph, path);
    else
        print_path(call->output, &annotator, call->inspection->graph, path, culprit, indent);
    values_destroy(annotator.values);
}

void show_path(const struct call *call, const struct path *path, const char *indent)
{
    show_steps(call, path, SIZE_MAX, indent);
}

void show_blamed_path(const struct call *call, const struct blame *blame, const char *indent)
{
    show_steps(call, &blame->path, blame->holder_step, indent);
}

static const char *how_held(const struct path_group *group)
{
    if (group->tally.count == 1)
        return "held by:";
    return group->chained ? "most of them further along a chain like this:" : "held like this one:";
}

void show_path_groups(const struct call *call, const struct path_groups *path_groups, size_t most,
                      const char *indent)
{
    char *deeper = memory_format("%s  ", indent);
    emit_array(call->json, "paths");
    for (size_t i = 0; i < min_u64(most, path_groups->groups.count); i++) {
        const struct path_group *group = &path_groups->groups.items[i];
        struct path path =
            path_from_roots(call->inspection->graph, path_groups->paths, group->example);
        emit_object(call->json, NULL);
        emit_unsigned(call->json, "count", group->tally.count);
        emit_unsigned(call->json, "bytes", group->tally.bytes);
        emit_unsigned(call->json, "chained", group->chained);
        if (!*indent)
            output_section(call->output, NULL);
        output_styled(call->output, STYLE_HEADING, "%s%s, %s", indent,
                      label_tally(group->tally).text, how_held(group));
        show_path(call, &path, deeper);
        emit_object_end(call->json);
        vector_free(&path.steps);
    }
    emit_array_end(call->json);
    free(deeper);
}

void append_pin_reason(text_buffer *text, const struct pin_reason *reason)
{
    if (reason->kind == PIN_CEMENTED)
        text_format(text, "cementing, for %s", reason->root.name);
    else
        append_root(text, &reason->root);
}
