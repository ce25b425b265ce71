#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

struct listing {
    const char *pattern;
    object_list objects;
};

static bool list_objects(struct image *image, void *context, struct error *error)
{
    struct listing *listing = context;
    return census_list(image, listing->pattern, &listing->objects, error);
}

static bool list_live_objects(struct call *call, struct listing *listing)
{
    const struct graph *graph = call_graph(call, 0);
    const struct forest *forest = graph ? inspection_forest(call->inspection, call->error) : NULL;
    if (!forest || !list_objects(graph->image, listing, call->error))
        return false;
    size_t kept = 0;
    VECTOR_EACH(object, &listing->objects) {
        node_t node = graph_node(graph, object->address);
        if (node != NO_NODE && forest_reaches(forest, node))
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
