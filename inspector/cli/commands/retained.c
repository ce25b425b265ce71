#include "inspector/cli/commands.h"
#include "inspector/cli/render/explain.h"

enum {
    DEFAULT_DEPTH = 4,
    CHILDREN_SHOWN = 3,
    // A branch that retains less than one part in this many of the live heap is not opened.
    OPENED_SHARE = 100,
};

// A line to each sentence.
static void print_numbered(const struct output *output, size_t number, const char *text)
{
    char margin[24];
    snprintf(margin, sizeof margin, "%zu.", number);
    for (const char *stop; (stop = strstr(text, ". ")); text = stop + 2, margin[0] = '\0')
        output_line(output, "%-2s %.*s.", margin, (int)(stop - text), text);
    output_line(output, "%-2s %s", margin, text);
}

static void show_suspects(const struct call *call, const suspect_list *suspects)
{
    const struct inspection *inspection = call->inspection;
    text_buffer text = {0};
    VECTOR_EACH(suspect, suspects) {
        struct path path =
            path_from_roots(inspection->graph, inspection->shortest_paths, suspect->node);
        text.count = 0;
        append_suspect(&text, inspection, suspect, &path);
        if (call->json) {
            emit_object(call->json, NULL);
            emit_address(call->json, "address",
                         numbering_address(&inspection->graph->numbering, suspect->node));
            emit_string(call->json, "class", graph_type(inspection->graph, suspect->node)->name);
            emit_unsigned(call->json, "count", suspect->count);
            emit_unsigned(call->json, "retained", suspect->retained);
            emit_string(call->json, "text", text.items);
            emit_path_members(call->json, inspection->graph, &path);
            emit_object_end(call->json);
        } else {
            output_section(call->output, NULL);
            print_numbered(call->output, suspect - suspects->items + 1, text.items);
            print_path(call->output, inspection->graph, &path, "     ");
        }
        vector_free(&path.steps);
    }
    vector_free(&text);
}

static void emit_retained(const struct call *call, const suspect_list *suspects,
                          const class_tally_list *classes)
{
    struct emitter *json = call->json;
    const struct retention *retention = call->inspection->retention;
    emit_unsigned(json, "live", retention->count - 1);
    emit_unsigned(json, "live_bytes", retained_bytes(retention, 0));
    emit_array(json, "suspects");
    show_suspects(call, suspects);
    emit_array_end(json);
    emit_array(json, "classes");
    for (size_t i = 0; i < call_rows(call, classes->count); i++) {
        emit_object(json, NULL);
        emit_string(json, "name", classes->items[i].name);
        emit_unsigned(json, "count", classes->items[i].tally.count);
        emit_unsigned(json, "retained", classes->items[i].tally.bytes);
        emit_object_end(json);
    }
    emit_array_end(json);

    inspection_drop_shortest_paths(call->inspection);
    place_list ranking = retention_ranking(retention);
    emit_array(json, "objects");
    for (size_t i = 0; i < call_rows(call, ranking.count); i++) {
        place_t place = ranking.items[i];
        emit_object(json, NULL);
        emit_address(json, "address",
                     numbering_address(&retention->graph->numbering, retention->nodes[place]));
        emit_string(json, "class", retention_type(retention, place)->name);
        emit_unsigned(json, "retained", retained_bytes(retention, place));
        emit_object_end(json);
    }
    emit_array_end(json);
    vector_free(&ranking);
}

static void add_row(struct table *table, const struct retention *retention, place_t place,
                    int depth)
{
    const struct graph *graph = retention->graph;
    node_t node = retention->nodes[place];
    text_buffer root = {0};
    if (depth == 0 && graph_root(graph, node, NULL)) {
        text_format(&root, "  <- ");
        append_root(&root, graph_root(graph, node, NULL));
    }
    table_row(
        table, "%s\t%s\t%s\t%s\t%*s%s%s%s%s", label_size(retained_bytes(retention, place)).text,
        label_share(retained_bytes(retention, place), retained_bytes(retention, 0)).text,
        label_count(retention->ends[place] - place).text,
        label_address(table->output, numbering_address(&graph->numbering, node)).text, 2 * depth,
        "", graph_type(graph, node)->name, output_style(table->output, STYLE_FAINT),
        text_string(&root), output_style(table->output, STYLE_PLAIN));
    vector_free(&root);
}

// The row for the children that are not shown. In a tangled heap they are most of it.
static void add_rest(struct table *table, const struct retention *retention, place_t parent,
                     const place_list *shown, int depth)
{
    class_tally_list classes = retention_children_by_class(retention, parent);
    VECTOR_EACH(class, &classes) {
        VECTOR_EACH(child, shown) {
            if (strcmp(retention_type(retention, *child)->name, class->name) == 0)
                class->tally = (struct tally){
                    class->tally.count - 1, class->tally.bytes - retained_bytes(retention, *child)};
        }
    }
    vector_sort(&classes, compare_class_tallies);
    struct tally rest = classes_total(&classes);
    if (rest.count)
        table_row(table, "%s\t%s\t\t\t%*s... and %s more, %s %s", label_size(rest.bytes).text,
                  label_share(rest.bytes, retained_bytes(retention, 0)).text, 2 * depth, "",
                  label_count(rest.count).text,
                  classes.items[0].tally.count == rest.count ? "all" : "led by",
                  classes.items[0].name);
    vector_free(&classes);
}

// Recurses MAX_DEPTH deep at most.
static void add_children(struct table *table, const struct call *call, place_t parent, int depth)
{
    const struct retention *retention = call->inspection->retention;
    bool is_chosen = call_has(call, "depth");
    uint64_t most_depth = call_number(call, "depth", DEFAULT_DEPTH);
    size_t most = depth && !call_has(call, "limit") ? CHILDREN_SHOWN : call->output->row_limit;
    place_list children = retention_top_children(retention, parent, most);
    place_t places_shown = 1;
    VECTOR_EACH(child, &children) {
        places_shown += retention->ends[*child] - *child;
        add_row(table, retention, *child, depth);
        if ((uint64_t)depth + 1 < most_depth &&
            (is_chosen ||
             retained_bytes(retention, *child) >= retained_bytes(retention, 0) / OPENED_SHARE))
            add_children(table, call, *child, depth + 1);
    }
    if (places_shown < retention->ends[parent] - parent)
        add_rest(table, retention, parent, &children, depth);
    vector_free(&children);
}

static void print_retained(const struct call *call, const suspect_list *suspects,
                           const class_tally_list *classes)
{
    const struct output *output = call->output;
    const struct retention *retention = call->inspection->retention;
    uint64_t live = retained_bytes(retention, 0);
    output_styled(output, STYLE_HEADING, "Leak suspects, in a live heap of %s",
                  label_tally((struct tally){retention->count - 1, live}).text);
    if (!suspects->count)
        output_line(output, "None: no object, and no class of them, keeps a tenth of it alive.");
    show_suspects(call, suspects);

    output_section(output, "By object: each would free those indented under it");
    struct table table = table_begin(output, ">Retained\t>Share\t>Objects\tAddress\tClass");
    add_children(&table, call, 0, 0);
    table_end(&table, 0);

    output_section(output, "By class");
    table = table_begin(output, ">Retained\t>Share\t>Instances\tClass");
    for (size_t i = 0; i < call_rows(call, classes->count); i++) {
        struct tally tally = classes->items[i].tally;
        table_row(&table, "%s\t%s\t%s\t%s", label_size(tally.bytes).text,
                  label_share(tally.bytes, live).text, label_count(tally.count).text,
                  classes->items[i].name);
    }
    table_end(&table, classes->count);
}

static bool run_retained(struct call *call)
{
    suspect_list suspects;
    if (!call_graph(call, 0) || !suspects_find(call->inspection, &suspects, call->error))
        return false;
    class_tally_list classes = retention_by_class(call->inspection->retention);
    (call->json ? emit_retained : print_retained)(call, &suspects, &classes);
    vector_free(&classes);
    vector_free(&suspects);
    return true;
}

const struct command RETAINED_COMMAND = {
    .name = "retained",
    .options = {{"depth", "N", "How many levels to show", .least = 1, .most = MAX_DEPTH}},
    .summary = "leak suspects, and what each object keeps alive",
    .example = "retained",
    .run = run_retained,
};
