// Each referrer is followed up once, where it is nearest, so the answer is no bigger than the
// graph.
#include "inspector/analysis/graph/slots.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

enum {
    DEFAULT_DEPTH = 20,
    TEXT_LINES_PER_ROW = 5
};

struct showing {
    const struct call *call;
    const struct graph *graph;
    const struct inverse *inverse;
    const struct shortest_paths *from_roots, *towards;
    size_t most_depth;
    node_t trail[MAX_DEPTH + 1]; // from the object asked about to the one being shown
    uint64_t lines_left;
    text_buffer text;
};

struct referrer {
    struct incoming incoming;
    bool is_reachable, is_cycle, is_repeated, is_cut;
};

static bool is_real(const struct showing *showing, edge_t index)
{
    return showing->graph->slots[showing->inverse->edges[index].edge] != SLOT_DANGLING;
}

static struct referrer classify(const struct showing *showing, edge_t index, size_t depth)
{
    struct incoming incoming = showing->inverse->edges[index];
    struct referrer referrer = {
        incoming, shortest_paths_reach(showing->from_roots, incoming.source), false, false, false};
    if (shortest_paths_edge(showing->towards, incoming.source) != incoming.edge) {
        for (size_t i = 0; i <= depth; i++)
            referrer.is_cycle |= showing->trail[i] == incoming.source;
        referrer.is_repeated = !referrer.is_cycle;
    } else if (depth + 1 == showing->most_depth) {
        const edge_t *first = &showing->inverse->first[incoming.source];
        referrer.is_cut = first[1] > first[0];
    }
    return referrer;
}

static bool is_followed(struct referrer referrer)
{
    return !referrer.is_cycle && !referrer.is_repeated && !referrer.is_cut;
}

static void emit_roots(const struct showing *showing, node_t node)
{
    struct emitter *json = showing->call->json;
    emit_array(json, "roots");
    for (const struct resolved_root *root = NULL;
         (root = graph_root(showing->graph, node, root));) {
        emit_object(json, NULL);
        emit_root_members(json, root);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void emit_referrer_members(struct showing *showing, struct referrer referrer)
{
    struct emitter *json = showing->call->json;
    const struct graph *graph = showing->graph;
    struct incoming from = referrer.incoming;
    emit_address(json, "address", numbering_address(&graph->numbering, from.source));
    emit_string(json, "class", graph_type(graph, from.source)->name);
    emit_string(json, "field", edge_name(graph, from.source, from.edge, &showing->text));
    if (graph->slots[from.edge] == SLOT_EPHEMERON)
        emit_string(json, "offset", NULL);
    else
        emit_unsigned(json, "offset", (uint64_t)graph->slots[from.edge] * SLOT_UNIT);
    emit_boolean(json, "reachable", referrer.is_reachable);
    emit_boolean(json, "cycle", referrer.is_cycle);
    emit_boolean(json, "repeated", referrer.is_repeated);
    emit_boolean(json, "truncated", referrer.is_cut);
    emit_roots(showing, from.source);
}

// Both recurse MAX_DEPTH deep at most.
static void emit_referrers(struct showing *showing, node_t node, size_t depth, bool are_followed)
{
    struct emitter *json = showing->call->json;
    const edge_t *first = &showing->inverse->first[node];
    showing->trail[depth] = node;
    emit_array(json, "referrers");
    edge_t end = are_followed ? first[0] + call_rows(showing->call, first[1] - first[0]) : first[0];
    for (edge_t i = first[0]; i < end; i++) {
        if (!is_real(showing, i))
            continue;
        struct referrer referrer = classify(showing, i, depth);
        emit_object(json, NULL);
        emit_referrer_members(showing, referrer);
        emit_referrers(showing, referrer.incoming.source, depth + 1, is_followed(referrer));
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void print_roots(struct showing *showing, node_t node, int indent)
{
    const struct output *output = showing->call->output;
    const char *last_name = "";
    for (const struct resolved_root *root = NULL;
         (root = graph_root(showing->graph, node, root));) {
        if (strcmp(root->name, last_name) == 0)
            continue;
        last_name = root->name;
        showing->text.count = 0;
        append_root(&showing->text, root);
        output_styled(output, STYLE_GOOD, "%*s<- %s", indent, "", showing->text.items);
    }
}

static void print_referrer(struct showing *showing, struct referrer referrer, int indent)
{
    const struct output *output = showing->call->output;
    const struct graph *graph = showing->graph;
    struct incoming from = referrer.incoming;
    edge_name(graph, from.source, from.edge, &showing->text);
    if (graph->slots[from.edge] != SLOT_EPHEMERON)
        text_format(&showing->text, " (+%" PRIu64 ")",
                    (uint64_t)graph->slots[from.edge] * SLOT_UNIT);
    output_line(output, "%*s<- %s %s %s%s%s%s%s", indent, "",
                label_address(output, numbering_address(&graph->numbering, from.source)).text,
                graph_type(graph, from.source)->name, showing->text.items,
                output_style(output, STYLE_FAINT), referrer.is_reachable ? "" : " [unreachable]",
                referrer.is_cycle      ? " [cycle]"
                : referrer.is_repeated ? " [followed elsewhere]"
                : referrer.is_cut      ? " [more beyond --depth]"
                                       : "",
                output_style(output, STYLE_PLAIN));
}

// Once the lines run out, only the object's own referrers are still listed.
static void print_referrers(struct showing *showing, node_t node, size_t depth)
{
    const struct output *output = showing->call->output;
    const edge_t *first = &showing->inverse->first[node];
    int indent = 2 * (int)(depth + 1);
    showing->trail[depth] = node;
    print_roots(showing, node, indent);
    uint64_t shown = 0, left_out = 0;
    for (edge_t i = first[0]; i < first[1]; i++) {
        if (!is_real(showing, i))
            continue;
        if (shown == output->row_limit || (depth && !showing->lines_left)) {
            left_out++;
            continue;
        }
        shown++;
        showing->lines_left -= showing->lines_left > 0;
        struct referrer referrer = classify(showing, i, depth);
        print_referrer(showing, referrer, indent);
        if (is_followed(referrer))
            print_referrers(showing, referrer.incoming.source, depth + 1);
    }
    if (left_out)
        output_styled(output, STYLE_FAINT, "%*s... and %s more (--limit 0 shows all)", indent, "",
                      label_count(left_out).text);
}

static bool run_referrers(struct call *call)
{
    node_t node;
    struct shortest_paths *towards = call_trace_back(call, &node);
    if (!towards || !inspection_shortest_paths(call->inspection, call->error)) {
        shortest_paths_destroy(towards);
        return false;
    }
    struct showing showing = {
        .call = call,
        .graph = call->inspection->graph,
        .inverse = call->inspection->inverse,
        .from_roots = call->inspection->shortest_paths,
        .towards = towards,
        .most_depth = call_number(call, "depth", DEFAULT_DEPTH),
        .lines_left = TEXT_LINES_PER_ROW * min_u64(call->output->row_limit, UINT32_MAX),
    };
    struct object object = graph_object(showing.graph, node);
    bool is_reachable = shortest_paths_reach(showing.from_roots, node);
    if (call->json) {
        emit_object_members(call->json, &object);
        emit_boolean(call->json, "reachable", is_reachable);
        emit_roots(&showing, node);
        emit_referrers(&showing, node, 0, true);
    } else {
        output_line(call->output, "%s %s%s", label_address(call->output, object.address).text,
                    object.type->name, is_reachable ? "" : " [unreachable]");
        print_referrers(&showing, node, 0);
    }
    vector_free(&showing.text);
    shortest_paths_destroy(towards);
    return true;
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
