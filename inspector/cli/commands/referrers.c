#include "inspector/analysis/graph/referrers.h"
#include "inspector/analysis/graph/slots.h"
#include "inspector/analysis/graph/survivors.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/shared_columns.h"
#include "inspector/cli/subject.h"
#include "support/parallel.h"

enum {
    DEFAULT_DEPTH = 20,
    TEXT_LINES_PER_ROW = 5,
    DEFAULT_REPEATS = 10000,
};

struct showing {
    const struct call *call;
    const struct graph *graph;
    referrer_list tree;
    text_buffer text;
};

static void show_roots(struct showing *showing, node_t node, int indent)
{
    struct emitter *json = showing->call->json;
    const char *last_name = "";
    emit_array(json, "roots");
    for (const struct resolved_root *root = NULL;
         (root = graph_root(showing->graph, node, root));) {
        emit_object(json, NULL);
        emit_root_members(json, root);
        emit_object_end(json);
        if (strcmp(root->name, last_name) == 0)
            continue;
        last_name = root->name;
        showing->text.count = 0;
        append_root(&showing->text, root);
        text_format(&showing->text, "%s", root->is_undeclared ? " [conservative]" : "");
        output_styled(showing->call->output, STYLE_GOOD, "%*s<- %s", indent, "",
                      showing->text.items);
    }
    emit_array_end(json);
}

static void show_referrer(struct showing *showing, const struct referrer *referrer, int indent)
{
    const struct output *output = showing->call->output;
    struct emitter *json = showing->call->json;
    const struct graph *graph = showing->graph;
    address_t address = numbering_address(&graph->numbering, referrer->node);
    uint64_t offset = (uint64_t)graph_slot(graph, referrer->edge) * SLOT_UNIT;
    emit_address(json, "address", address);
    emit_string(json, "class", graph_type(graph, referrer->node)->name);
    emit_string(json, "field", edge_name(graph, referrer->node, referrer->edge, &showing->text));
    if (graph_slot(graph, referrer->edge) == SLOT_EPHEMERON) {
        emit_string(json, "offset", NULL);
    } else {
        emit_unsigned(json, "offset", offset);
        text_format(&showing->text, " (+%" PRIu64 ")", offset);
    }
    if (edge_is_conservative(graph, referrer->node, referrer->edge)) {
        emit_boolean(json, "conservative", true);
        text_format(&showing->text, " [conservative]");
    }
    emit_boolean(json, "reachable", referrer->is_reachable);
    emit_boolean(json, "cycle", referrer->is_cycle);
    emit_boolean(json, "repeated", referrer->is_repeated);
    emit_boolean(json, "truncated", referrer->is_cut);
    if (json)
        return;
    output_line(output, "%*s<- %s %s %s%s%s%s%s", indent, "", label_address(output, address).text,
                graph_type(graph, referrer->node)->name, showing->text.items,
                output_style(output, STYLE_FAINT), referrer->is_reachable ? "" : " [unreachable]",
                referrer->is_cycle      ? " [cycle]"
                : referrer->is_repeated ? " [followed elsewhere]"
                : referrer->is_cut      ? " [more beyond --depth]"
                                        : "",
                output_style(output, STYLE_PLAIN));
}

// Recurses MAX_DEPTH deep at most.
static void show_branches(struct showing *showing, size_t index, int indent)
{
    struct emitter *json = showing->call->json;
    const struct referrer *tree = showing->tree.items;
    if (json || referrer_is_followed(&tree[index]))
        show_roots(showing, tree[index].node, indent);
    emit_array(json, "referrers");
    for (size_t child = index + 1; child < tree[index].end && !progress_is_cancelled();
         child = tree[child].end) {
        emit_object(json, NULL);
        show_referrer(showing, &tree[child], indent);
        show_branches(showing, child, indent + 2);
        emit_object_end(json);
    }
    emit_array_end(json);
    if (!tree[index].left_out)
        return;
    emit_unsigned(json, "left_out", tree[index].left_out);
    if (!json)
        output_styled(showing->call->output, STYLE_FAINT,
                      "%*s... and %s more (--limit 0 shows all)", indent, "",
                      label_count(tree[index].left_out).text);
}

static bool run_referrers(struct call *call)
{
    node_t node;
    if (!call_find_node(call, call->arguments[0], false, &node))
        return false;
    // Marks take far less memory than paths, but a shell keeps those for the next question.
    struct inspection *inspection = call->inspection;
    uint64_t *marks = NULL;
    const uint64_t *survivors = NULL;
    if (!call->session->keeps_copy)
        survivors = marks = survivors_without_types(inspection->graph, NULL, call->error);
    else if (inspection_shortest_paths(inspection, call->error))
        survivors = inspection->shortest_paths->is_reached;
    struct shortest_paths *towards = survivors ? call_trace_back(call, node) : NULL;
    if (!towards) {
        free(marks);
        return false;
    }
    uint64_t rows = min_u64(call->output->row_limit, UINT32_MAX);
    struct showing showing = {
        call, inspection->graph,
        .tree = referrers_find((struct referrer_search){
            inspection->graph, inspection->inverse, survivors, towards,
            .most_depth = call_number(call, "depth", DEFAULT_DEPTH), .most_of_each = rows,
            .most_in_all = call->json ? UINT64_MAX : TEXT_LINES_PER_ROW * rows,
            .most_repeats =
                call_has(call, "limit") && rows == UINT32_MAX ? UINT64_MAX : DEFAULT_REPEATS})};
    struct object object = graph_object(showing.graph, node);
    bool is_reachable = showing.tree.items[0].is_reachable;
    render_members(call, OBJECT_COLUMNS, &object, NULL);
    emit_boolean(call->json, "reachable", is_reachable);
    output_line(call->output, "%s %s%s", label_address(call->output, object.address).text,
                object.type->name, is_reachable ? "" : " [unreachable]");
    show_branches(&showing, 0, 2);
    vector_free(&showing.text);
    vector_free(&showing.tree);
    free(marks);
    shortest_paths_destroy(towards);
    return progress_advance(0, call->error);
}

const struct command REFERRERS_COMMAND = {
    .name = "referrers",
    .arguments = "ADDRESS",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {{"depth", "N", "How many levels to show", .least = 1, .most = MAX_DEPTH}},
    .summary = "who points here, recursively",
    .example = "referrers 0x7f2c3a400130 --depth 3",
    .run = run_referrers,
};
