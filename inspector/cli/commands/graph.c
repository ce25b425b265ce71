#include "inspector/analysis/graph/neighbourhood.h"
#include "inspector/analysis/graph/slots.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/subject.h"
#include "support/parallel.h"

enum {
    DEFAULT_DEPTH = 2,
    DEFAULT_NODES = 60,
};

// Graphviz reads backslash escapes and HTML entities in a quoted label.
static void append_label(text_buffer *dot, const char *text)
{
    for (; *text; text++) {
        if (*text == '&')
            text_format(dot, "&amp;");
        else
            text_format(dot, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    }
}

static void draw_node(text_buffer *dot, const struct neighbourhood *area, size_t index,
                      text_buffer *text)
{
    const struct graph *graph = area->graph;
    node_t node = area->nodes.items[index];
    struct object object = graph_object(graph, node);
    text_format(dot, "  n%zu [label=\"", index + 1);
    append_label(dot, object.type->name);
    text_format(dot, "\\n" ADDRESS_FORMAT "\\n%s, %s\"%s];\n", object.address,
                label_size(object.size).text, space_name(object.space),
                index == 0 ? ", style=\"rounded,filled\", fillcolor=gold" : "");
    const struct resolved_root *root = graph_root(graph, node, NULL);
    if (!root)
        return;
    text->count = 0;
    append_root(text, root);
    text_format(dot, "  r%zu [shape=note, style=filled, fillcolor=lightblue, label=\"", index + 1);
    append_label(dot, text->items);
    text_format(dot, "\"];\n  r%zu -> n%zu;\n", index + 1, index + 1);
}

static void draw(text_buffer *dot, const struct neighbourhood *area)
{
    const struct graph *graph = area->graph;
    text_buffer text = {0};
    text_format(dot, "digraph heap {\n  rankdir=LR;\n"
                     "  node [shape=box, style=rounded, fontname=\"sans-serif\"];\n"
                     "  edge [fontname=\"sans-serif\"];\n");
    if (area->left_out)
        text_format(dot, "  label=\"%s left out\";\n",
                    label_counted(area->left_out, "reference", "references").text);
    for (size_t i = 0; i < area->nodes.count; i++)
        draw_node(dot, area, i, &text);
    VECTOR_EACH(link, &area->links) {
        text_format(dot, "  n%zu -> n%zu [label=\"", link->from + 1, link->to + 1);
        append_label(dot, edge_name(graph, area->nodes.items[link->from], link->edge, &text));
        if (edge_is_conservative(graph, area->nodes.items[link->from], link->edge))
            append_label(dot, " [conservative]");
        text_format(dot, "\"%s];\n",
                    graph_slot(graph, link->edge) == SLOT_EPHEMERON ? ", style=dashed" : "");
    }
    text_format(dot, "}");
    vector_free(&text);
}

static bool run_graph(struct call *call)
{
    node_t centre;
    if (!call_find_node(call, call->arguments[0], false, &centre))
        return false;
    struct shortest_paths *towards = call_trace_back(call, centre);
    if (!towards)
        return false;
    struct neighbourhood area =
        neighbourhood_find(call->inspection->graph, call->inspection->inverse, towards,
                           call_number(call, "depth", DEFAULT_DEPTH),
                           call_has(call, "limit") ? call->output->row_limit : DEFAULT_NODES);
    text_buffer dot = {0};
    bool succeeded = progress_advance(0, call->error);
    if (succeeded) {
        draw(&dot, &area);
        emit_string(call->json, "dot", dot.items);
        output_row(call->output, STYLE_PLAIN, "%s", dot.items);
    }
    vector_free(&dot);
    neighbourhood_free(&area);
    shortest_paths_destroy(towards);
    return succeeded;
}

const struct command GRAPH_COMMAND = {
    .name = "graph",
    .arguments = "ADDRESS",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {{"depth", "N", "How many levels to show", .least = 1, .most = MAX_DEPTH}},
    .summary = "an object's neighbourhood, as DOT",
    .example = "graph 0x7f2c3a400130",
    .run = run_graph,
};
