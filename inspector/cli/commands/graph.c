#include "inspector/analysis/graph/paths.h"
#include "inspector/analysis/graph/slots.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

enum {
    DEFAULT_DEPTH = 2,
    DEFAULT_NODES = 60,
    MAX_PATH_SHOWN = 24
};

struct neighbourhood {
    const struct graph *graph;
    VECTOR(node_t) nodes;
    struct map numbers; // by node, 1 + the index in `nodes`
    size_t most, left_out;
    text_buffer dot;
};

static void include(struct neighbourhood *area, node_t node)
{
    if (map_find(&area->numbers, node))
        return;
    vector_push(&area->nodes, node);
    *map_at(&area->numbers, node) = area->nodes.count;
}

// One big array must not crowd out all else, so each node brings a share of the room at most.
static void offer(struct neighbourhood *area, node_t node, size_t *brought)
{
    if (map_find(&area->numbers, node))
        return;
    if (area->nodes.count < area->most && (*brought)++ <= area->most / 5)
        include(area, node);
    else
        area->left_out++;
}

// What the centre points to and what points to it, `depth` steps each way.
static void spread(struct neighbourhood *area, const struct inverse *inverse, size_t depth)
{
    const struct digraph *digraph = &area->graph->digraph;
    VECTOR(bool) is_upstream = {0};
    vector_push(&is_upstream, true);
    for (size_t level = 0, next = 0; level < depth; level++) {
        for (size_t end = area->nodes.count; next < end; next++) {
            node_t node = area->nodes.items[next];
            size_t brought = 0;
            for (edge_t i = inverse->first[node];
                 is_upstream.items[next] && i < inverse->first[node + 1]; i++)
                offer(area, inverse->edges[i].source, &brought);
            while (is_upstream.count < area->nodes.count)
                vector_push(&is_upstream, true);
            brought = 0;
            for (edge_t edge = digraph->first_edge[node];
                 (!next || !is_upstream.items[next]) && edge < digraph->first_edge[node + 1];
                 edge++)
                offer(area, digraph->targets[edge], &brought);
            while (is_upstream.count < area->nodes.count)
                vector_push(&is_upstream, false);
        }
    }
    vector_free(&is_upstream);
}

static void include_path(struct neighbourhood *area, const struct shortest_paths *towards)
{
    approach_list approaches = approaches_find(area->graph, towards);
    if (approaches.count && approaches.items[0].distance < MAX_PATH_SHOWN) {
        struct path path = path_from_root(area->graph, towards, approaches.items[0].root);
        VECTOR_EACH(step, &path.steps)
            include(area, step->node);
        vector_free(&path.steps);
    }
    vector_free(&approaches);
}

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

static void draw_node(struct neighbourhood *area, size_t index, text_buffer *text)
{
    const struct graph *graph = area->graph;
    node_t node = area->nodes.items[index];
    struct object object = graph_object(graph, node);
    text_format(&area->dot, "  n%zu [label=\"", index + 1);
    append_label(&area->dot, object.type->name);
    text_format(&area->dot, "\\n" ADDRESS_FORMAT "\\n%s, %s\"%s];\n", object.address,
                label_size(object.size).text, space_name(object.space),
                index == 0 ? ", style=\"rounded,filled\", fillcolor=gold" : "");
    const struct resolved_root *root = graph_root(graph, node, NULL);
    if (!root)
        return;
    text->count = 0;
    append_root(text, root);
    text_format(&area->dot, "  r%zu [shape=note, style=filled, fillcolor=lightblue, label=\"",
                index + 1);
    append_label(&area->dot, text->items);
    text_format(&area->dot, "\"];\n  r%zu -> n%zu;\n", index + 1, index + 1);
}

// Of many references from one object to another, the first is drawn.
static void draw_edges(struct neighbourhood *area, size_t index, text_buffer *text)
{
    const struct graph *graph = area->graph;
    node_t node = area->nodes.items[index];
    struct map drawn = {0};
    for (edge_t edge = graph->digraph.first_edge[node]; edge < graph->digraph.first_edge[node + 1];
         edge++) {
        const uint64_t *number = map_find(&area->numbers, graph->digraph.targets[edge]);
        if (!number || graph->slots[edge] == SLOT_DANGLING || !map_add(&drawn, *number))
            continue;
        text_format(&area->dot, "  n%zu -> n%" PRIu64 " [label=\"", index + 1, *number);
        append_label(&area->dot, edge_name(graph, node, edge, text));
        text_format(&area->dot, "\"%s];\n",
                    graph->slots[edge] == SLOT_EPHEMERON ? ", style=dashed" : "");
    }
    map_free(&drawn);
}

static void draw(struct neighbourhood *area)
{
    text_buffer text = {0};
    text_format(&area->dot, "digraph heap {\n  rankdir=LR;\n"
                            "  node [shape=box, style=rounded, fontname=\"sans-serif\"];\n"
                            "  edge [fontname=\"sans-serif\"];\n");
    if (area->left_out)
        text_format(&area->dot, "  label=\"%s left out\";\n",
                    label_counted(area->left_out, "reference", "references").text);
    for (size_t i = 0; i < area->nodes.count; i++)
        draw_node(area, i, &text);
    for (size_t i = 0; i < area->nodes.count; i++)
        draw_edges(area, i, &text);
    text_format(&area->dot, "}");
    vector_free(&text);
}

static bool run_graph(struct call *call)
{
    node_t centre;
    struct shortest_paths *towards = call_trace_back(call, &centre);
    if (!towards)
        return false;
    struct neighbourhood area = {
        .graph = call->inspection->graph,
        .most = call_has(call, "limit") ? call->output->row_limit : DEFAULT_NODES,
    };
    include(&area, centre);
    spread(&area, call->inspection->inverse, call_number(call, "depth", DEFAULT_DEPTH));
    include_path(&area, towards);
    draw(&area);
    if (call->json)
        emit_string(call->json, "dot", area.dot.items);
    else
        output_line(call->output, "%s", area.dot.items);
    vector_free(&area.dot);
    vector_free(&area.nodes);
    map_free(&area.numbers);
    shortest_paths_destroy(towards);
    return true;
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
