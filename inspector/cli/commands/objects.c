#include "inspector/cli/commands/objects.h"

#include "inspector/analysis/expressions/preview.h"
#include "inspector/cli/classes.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/render/shared_columns.h"

enum {
    // No more rows than this get a preview while the process waits, or in JSON with no limit.
    FEW_PREVIEWS = 100
};

// Without a copy of the heap, the previews are made in the pause and kept.
struct search {
    struct listing listing;
    bool previews_in_pause;
    struct map preview_by_address;
    struct arena arena;
};

struct previewing {
    const struct search *search;
    struct values *values;
    const struct object *end; // of the rows that get a preview
};

static struct cell preview_cell(const void *row, struct cell_context *context)
{
    const struct previewing *previewing = context->data;
    const struct object *object = row;
    const char *preview = map_get_pointer(&previewing->search->preview_by_address, object->address);
    if (!previewing->search->previews_in_pause && object < previewing->end &&
        preview_append_briefly(previewing->values, object->address, &context->scratch))
        preview = context->scratch.items;
    return (struct cell){.text = preview, .is_absent = !preview};
}

static const struct column COLUMNS[] = {
    {.columns = OBJECT_COLUMNS},
    {"preview", "Value", UNIT_TEXT, .compute = preview_cell},
    {0},
};

static void keep_previews(struct heap_bytes *heap_bytes, struct search *search)
{
    object_list objects = listing_first_objects(&search->listing, heap_bytes->heap,
                                                min_u64(search->listing.most, FEW_PREVIEWS));
    struct values *values = values_create(heap_bytes);
    text_buffer text = {0};
    VECTOR_EACH(object, &objects) {
        text.count = 0;
        if (preview_append_briefly(values, object->address, &text))
            map_put_pointer(&search->preview_by_address, object->address,
                            arena_format(&search->arena, "%s", text.items));
    }
    vector_free(&text);
    values_destroy(values);
    vector_free(&objects);
}

static bool list_objects(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    struct search *search = context;
    if (!listing_take(&search->listing, heap_bytes, error))
        return false;
    if (search->previews_in_pause)
        keep_previews(heap_bytes, search);
    return true;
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

static bool take_listing(struct call *call, struct search *search)
{
    search->listing.least_size = call_number(call, "min", 0);
    return call_has(call, "live") ? list_live_objects(call, &search->listing)
                                  : call_inspect(call, (struct plan){.walks_by_name = true,
                                                                     .prepare = list_objects,
                                                                     .context = search});
}

bool call_tally_listed_types(struct call *call, tally_list *by_type)
{
    struct search search = {.listing = {.pattern = EVERY_CLASS, .most = UINT64_MAX}};
    bool succeeded = take_listing(call, &search);
    *by_type = listing_tally_types(&search.listing);
    listing_free(&search.listing);
    return succeeded;
}

static void show_objects(struct call *call, struct search *search)
{
    struct tally total = search->listing.total;
    object_list objects = listing_objects(&search->listing, call->inspection->heap);
    size_t previews = call->json && !call_has(call, "limit") ? FEW_PREVIEWS : SIZE_MAX;
    struct previewing previewing = {search, values_create(call->inspection->heap_bytes),
                                    objects.items + min_u64(objects.count, previews)};
    render_table(call, "objects", COLUMNS, FIRST_ROWS(&objects, total.count), &previewing);
    emit_unsigned(call->json, "count", total.count);
    emit_unsigned(call->json, "bytes", total.bytes);
    output_line(call->output, "%s", label_tally(total).text);
    values_destroy(previewing.values);
    vector_free(&objects);
}

static void search_clear(struct search *search)
{
    listing_free(&search->listing);
    map_free(&search->preview_by_address);
    arena_free(&search->arena);
    *search = (struct search){
        .listing = {.pattern = search->listing.pattern, .most = search->listing.most},
        .previews_in_pause = search->previews_in_pause};
}

static bool match_alike(struct heap *heap, struct class_pattern a, struct class_pattern b)
{
    bool *left = types_matching(heap, a), *right = types_matching(heap, b);
    bool are_alike = memcmp(left, right, heap->types.count * sizeof *left) == 0;
    free(left);
    free(right);
    return are_alike;
}

// The walk needs the classes, and may meet one that changes what the name means.
static bool find_objects(struct call *call, struct search *search)
{
    struct class_pattern *listed = &search->listing.pattern, found;
    if (!take_listing(call, search) || !call_find_classes(call, call->arguments[0], &found))
        return false;
    if (match_alike(call->inspection->heap, *listed, found))
        return true;
    *listed = found;
    search_clear(search);
    return take_listing(call, search);
}

static bool run_objects(struct call *call)
{
    const struct session *session = call->session;
    struct arena arena = {0};
    struct search search = {
        .listing = {.pattern = call_prefetch_classes(call, call->arguments[0], &arena),
                    .most = call->output->row_limit},
        .previews_in_pause =
            !session->settings.core && !session->keeps_copy && !call_has(call, "live"),
    };
    bool succeeded = find_objects(call, &search);
    if (succeeded)
        show_objects(call, &search);
    search_clear(&search);
    arena_free(&arena);
    return succeeded;
}

const struct command OBJECTS_COMMAND = {
    .name = "objects",
    .arguments = "CLASS",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {{"live", .help = "Reachable objects only"}, DERIVED_OPTION, MIN_OPTION},
    .summary = "the instances of a class",
    .example = "objects Shop.Order",
    .run = run_objects,
};
