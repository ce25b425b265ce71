#include "inspector/cli/classes.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/explain.h"
#include "inspector/cli/subject.h"
#include "support/parallel.h"

// A path takes several lines, so text shows fewer of them than of a table's rows.
enum {
    DEFAULT_TEXT_PATHS = 5
};

static size_t paths_shown(const struct call *call, size_t count)
{
    bool is_cut_short = !call->json && !call_has(call, "limit");
    return is_cut_short ? min_u64(count, DEFAULT_TEXT_PATHS) : call_rows(call, count);
}

static void print_left_out(const struct call *call, size_t count)
{
    struct output output = *call->output;
    output.row_limit = paths_shown(call, count);
    if (count > output.row_limit)
        output_section(&output, NULL);
    output_left_out(&output, count);
}

static bool explain_class(struct call *call)
{
    struct class_pattern pattern;
    if (!call_find_classes(call, call->arguments[0], &pattern))
        return false;
    const struct graph *graph = call->inspection->graph;
    const struct shortest_paths *shortest_paths =
        inspection_shortest_paths(call->inspection, call->error);
    struct path_groups path_groups;
    if (!shortest_paths ||
        !path_groups_find(graph, shortest_paths, pattern, &path_groups, call->error))
        return false;
    emit_unsigned(call->json, "live", path_groups.live.count);
    emit_unsigned(call->json, "live_bytes", path_groups.live.bytes);
    emit_unsigned(call->json, "unreachable", path_groups.unreachable.count);
    emit_unsigned(call->json, "unreachable_bytes", path_groups.unreachable.bytes);
    output_line(call->output, "Alive: %s, by %s. Unreachable: %s.",
                label_tally(path_groups.live).text,
                label_counted(path_groups.groups.count, "kind of path", "kinds of path").text,
                label_tally(path_groups.unreachable).text);
    show_path_groups(call, &path_groups, paths_shown(call, path_groups.groups.count), "");
    print_left_out(call, path_groups.groups.count);
    vector_free(&path_groups.groups);
    return true;
}

static void show_route(const struct call *call, const struct shortest_paths *towards,
                       const struct route *route, const struct path *owners)
{
    struct path path = {0};
    if (!owners)
        path = path_from_root(call->inspection->graph, towards, route->root);
    emit_object(call->json, NULL);
    emit_unsigned(call->json, "count", 1);
    emit_unsigned(call->json, "roots", route->roots);
    output_section(call->output, NULL);
    show_path(call, owners ? owners : &path, "");
    if (route->roots > 1)
        output_styled(call->output, STYLE_FAINT, "  (the nearest of %s such roots)",
                      label_count(route->roots).text);
    emit_object_end(call->json);
    vector_free(&path.steps);
}

static bool show_routes(const struct call *call, const struct shortest_paths *towards, node_t node,
                        const struct path *owners)
{
    const struct graph *graph = call->inspection->graph;
    struct object object = graph_object(graph, node);
    route_list routes = routes_find(graph, towards);
    if (!progress_advance(0, call->error)) {
        vector_free(&routes);
        return false;
    }
    // The owner's path comes first, since it is the one that `diagnose` shows.
    VECTOR_EACH(route, &routes) {
        struct route found = *route;
        if (!owners->root || strcmp(found.root->name, owners->root->name) != 0)
            continue;
        memmove(routes.items + 1, routes.items, (route - routes.items) * sizeof found);
        routes.items[0] = found;
    }
    emit_object_members(call->json, &object);
    emit_boolean(call->json, "reachable", routes.count > 0);
    emit_array(call->json, "paths");
    output_line(call->output, "%s %s %s", label_address(call->output, object.address).text,
                object.type->name,
                routes.count ? "is kept alive by:"
                             : "is unreachable: it is garbage that has not been collected yet.");
    for (size_t i = 0; i < paths_shown(call, routes.count); i++)
        show_route(call, towards, &routes.items[i], i || !owners->root ? NULL : owners);
    emit_array_end(call->json);
    print_left_out(call, routes.count);
    vector_free(&routes);
    return true;
}

static bool run_why(struct call *call)
{
    node_t node;
    if (!call_find_node(call, call->arguments[0], true, &node))
        return false;
    if (node == NO_NODE)
        return explain_class(call);
    struct ownership *ownership = inspection_ownership(call->inspection, call->error);
    if (!ownership || !ownership_extend(ownership, node, call->error))
        return false;
    struct path owners = {0};
    if (shortest_paths_reach(ownership->paths, node))
        owners = path_from_roots(ownership->graph, ownership->paths, node);
    // Only a shell will ask again.
    if (!call->session->keeps_copy)
        inspection_drop_ownership(call->inspection);
    struct shortest_paths *towards = call_trace_back(call, node);
    bool succeeded = towards && show_routes(call, towards, node, &owners);
    vector_free(&owners.steps);
    shortest_paths_destroy(towards);
    return succeeded;
}

const struct command WHY_COMMAND = {
    .name = "why",
    .arguments = "ADDRESS|CLASS",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {DERIVED_OPTION},
    .summary = "shortest paths from the roots",
    .example = "why Shop.Order",
    .run = run_why,
};
