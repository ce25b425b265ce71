#include "inspector/analysis/walk/listing.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/columns.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/suggest.h"

static const struct column COLUMNS[] = {
    {"address", "Address", UNIT_OBJECT, MEMBER(struct object, address)},
    {"size", "Size", UNIT_BYTES, MEMBER(struct object, size)},
    {"space", "Space", UNIT_TEXT, MEMBER(struct object, space), .name_of = space_name},
    {"class", "Class", UNIT_TEXT, MEMBER(struct object, type)},
    {0},
};

static bool list_objects(struct heap_bytes *heap_bytes, void *listing, struct error *error)
{
    return listing_take(listing, heap_bytes, error);
}

static bool is_reachable(const void *context, address_t address)
{
    const struct inspection *inspection = context;
    node_t node = graph_node(inspection->graph, address);
    return node != NO_NODE && shortest_paths_reach(inspection->shortest_paths, node);
}

static bool list_live_objects(struct call *call, struct listing *listing)
{
    if (!call_graph(call, 0) || !inspection_shortest_paths(call->inspection, call->error))
        return false;
    listing->accepts = is_reachable;
    listing->context = call->inspection;
    return listing_take(listing, call->inspection->heap_bytes, call->error);
}

static bool run_objects(struct call *call)
{
    struct listing listing = {.pattern = call_class_pattern(call, call->arguments[0]),
                              .most = call->output->row_limit};
    bool succeeded =
        call_has(call, "live")
            ? list_live_objects(call, &listing)
            : call_inspect(call, (struct plan){.prepare = list_objects, .context = &listing});
    if (succeeded) {
        suggest_class(call, listing.pattern);
        object_list objects = listing_objects(&listing, call->inspection->heap);
        render_table(call, "objects", COLUMNS, FIRST_ROWS(&objects, listing.total.count), NULL);
        emit_unsigned(call->json, "count", listing.total.count);
        emit_unsigned(call->json, "bytes", listing.total.bytes);
        output_line(call->output, "%s", label_tally(listing.total).text);
        vector_free(&objects);
    }
    listing_free(&listing);
    return succeeded;
}

const struct command OBJECTS_COMMAND = {
    .name = "objects",
    .arguments = "CLASS",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {{"live", .help = "Reachable objects only"}, DERIVED_OPTION},
    .summary = "the instances of a class",
    .example = "objects Shop.Order",
    .run = run_objects,
};
