#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

struct listing {
    const char *pattern;
    object_list objects;
};

static bool list_objects(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    struct listing *listing = context;
    return census_list(heap_bytes, listing->pattern, &listing->objects, error);
}

static bool list_live_objects(struct call *call, struct listing *listing)
{
    const struct graph *graph = call_graph(call, 0);
    const struct shortest_paths *shortest_paths =
        graph ? inspection_shortest_paths(call->inspection, call->error) : NULL;
    if (!shortest_paths || !list_objects(graph->heap_bytes, listing, call->error))
        return false;
    size_t kept = 0;
    VECTOR_EACH(object, &listing->objects) {
        node_t node = graph_node(graph, object->address);
        if (node != NO_NODE && shortest_paths_reach(shortest_paths, node))
            listing->objects.items[kept++] = *object;
    }
    listing->objects.count = kept;
    return true;
}

bool run_objects(struct call *call)
{
    struct listing listing = {.pattern = call->arguments[0]};
    bool succeeded =
        call_has(call, OPTION_LIVE)
            ? list_live_objects(call, &listing)
            : call_inspect(call, (struct plan){.prepare = list_objects, .context = &listing});
    if (succeeded) {
        call_suggest_class(call, listing.pattern);
        vector_sort(&listing.objects, compare_objects_by_size);
        show_objects(call, "objects", &listing.objects);
        if (!call->json)
            output_line(call->output, "%s", label_tally(objects_total(&listing.objects)).text);
    }
    vector_free(&listing.objects);
    return succeeded;
}
