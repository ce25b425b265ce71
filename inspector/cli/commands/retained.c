#include "inspector/analysis/graph/outline.h"
#include "inspector/analysis/graph/retained_set.h"
#include "inspector/cli/classes.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/blame.h"
#include "inspector/cli/render/destroyed.h"
#include "inspector/cli/render/shared_columns.h"
#include "inspector/cli/subject.h"

enum {
    DEFAULT_DEPTH = 4,
    CHILDREN_SHOWN = 3,
    // A branch that retains less than one part in this many of the whole is not opened.
    OPENED_SHARE = 100,
};

static const struct retention *retention_of(const struct cell_context *context)
{
    return context->call->inspection->retention;
}

static address_t address_of(const struct retention *retention, preorder_t position)
{
    return position ? numbering_address(&retention->graph->numbering,
                                        retention_node(retention, position))
                    : 0;
}

struct place {
    address_t address;
    const struct heap_type *type;
    uint64_t retained;
};

static const struct column PLACE_COLUMNS[] = {
    {"address", NULL, UNIT_OBJECT, MEMBER(struct place, address)},
    {"class", NULL, UNIT_TEXT, MEMBER(struct place, type)},
    {"retained", NULL, UNIT_BYTES, MEMBER(struct place, retained)},
    {0},
};

// A list may have every object, in no order of place. In short loops the cache misses overlap.
static void render_places(const struct call *call, const char *key, const preorder_list *positions)
{
    const struct retention *retention = call->inspection->retention;
    struct row_writer writer = rows_begin(call, key, PLACE_COLUMNS, NULL);
    size_t shown = writer.is_shown && positions->count ? call_rows(call, positions->count) : 0;
    for (size_t first = 0; first < shown && !ferror_unlocked(call->output->stream);
         first += NODE_BATCH) {
        const preorder_t *batch = positions->items + first;
        size_t count = min_u64(shown - first, NODE_BATCH);
        node_t nodes[NODE_BATCH];
        struct place places[NODE_BATCH];
        for (size_t i = 0; i < count; i++)
            nodes[i] = retention_node(retention, batch[i]);
        for (size_t i = 0; i < count; i++)
            places[i].type = retention_type(retention, batch[i]);
        for (size_t i = 0; i < count; i++)
            places[i].retained = retained_bytes(retention, batch[i]);
        for (size_t i = 0; i < count; i++)
            places[i].address = numbering_address(&retention->graph->numbering, nodes[i]);
        for (size_t i = 0; i < count; i++)
            rows_add(&writer, &places[i]);
    }
    rows_end(&writer, positions->count);
}

static struct cell branch_share(const void *row, struct cell_context *context)
{
    return (struct cell){((const struct outline_row *)row)->retained,
                         .whole = retained_bytes(retention_of(context), 0)};
}

static struct cell branch_objects(const void *row, struct cell_context *context)
{
    (void)context;
    const struct outline_row *branch = row;
    return (struct cell){branch->count, .is_absent = !branch->position};
}

static struct cell branch_address(const void *row, struct cell_context *context)
{
    preorder_t position = ((const struct outline_row *)row)->position;
    return (struct cell){address_of(retention_of(context), position), .is_absent = !position};
}

static struct cell branch_class(const void *row, struct cell_context *context)
{
    const struct outline_row *branch = row;
    const struct retention *retention = retention_of(context);
    text_buffer *text = &context->scratch;
    text_format(text, "%*s", 2 * (int)branch->depth, "");
    if (!branch->position)
        text_format(text, "... and %s more, %s ", label_count(branch->count).text,
                    branch->is_of_one_class ? "all" : "led by");
    text_format(text, "%s", branch->class_name);
    const struct resolved_root *root =
        branch->position && !branch->depth
            ? graph_root(retention->graph, retention_node(retention, branch->position), NULL)
            : NULL;
    if (root) {
        text_format(text, "%s  <- ", output_style(context->call->output, STYLE_FAINT));
        append_root(text, root);
        text_format(text, "%s", output_style(context->call->output, STYLE_PLAIN));
    }
    return (struct cell){.text = text->items};
}

static const struct column OUTLINE_COLUMNS[] = {
    {NULL, "Retained", UNIT_BYTES, MEMBER(struct outline_row, retained)},
    {NULL, "Share", UNIT_SHARE, .compute = branch_share},
    {NULL, "Objects", UNIT_COUNT, .compute = branch_objects},
    {NULL, "Address", UNIT_OBJECT, .compute = branch_address},
    {NULL, "Class", UNIT_TEXT, .compute = branch_class},
    {0},
};

static struct cell class_share(const void *row, struct cell_context *context)
{
    return (struct cell){((const struct class_tally *)row)->tally.bytes,
                         .whole = retained_bytes(retention_of(context), 0)};
}

static const struct column CLASS_COLUMNS[] = {
    {"retained", "At least", UNIT_BYTES, MEMBER(struct class_tally, tally.bytes)},
    {NULL, "Share", UNIT_SHARE, .compute = class_share},
    {"count", "Instances", UNIT_COUNT, MEMBER(struct class_tally, tally.count)},
    {"name", "Class", UNIT_TEXT, MEMBER(struct class_tally, name)},
    {0},
};

static struct cell assembly_name(const void *row, struct cell_context *context)
{
    const char *name = ((const struct class_tally *)row)->name;
    return (struct cell){.text = name || context->call->json ? name : NO_ASSEMBLY_WORDS};
}

static const struct column ASSEMBLY_COLUMNS[] = {
    {"retained", "Retained", UNIT_BYTES, MEMBER(struct class_tally, tally.bytes)},
    {NULL, "Share", UNIT_SHARE, .compute = class_share},
    {"count", "Objects", UNIT_COUNT, MEMBER(struct class_tally, tally.count)},
    {"name", "Assembly", UNIT_TEXT, .compute = assembly_name},
    {0},
};

// Draws the top of the tree from `tops`, or from the roots if that is NULL.
static void print_outline(const struct call *call, const char *title, const preorder_list *tops,
                          uint64_t whole)
{
    outline rows = outline_make(
        call->inspection->retention, tops,
        (struct outline_limits){
            .depth = call_number(call, "depth", DEFAULT_DEPTH),
            .tops = call->output->row_limit,
            .children = call_has(call, "limit") ? call->output->row_limit : CHILDREN_SHOWN,
            .least_opened = call_has(call, "depth") ? 0 : whole / OPENED_SHARE});
    output_section(call->output, title);
    render_whole_table(call, NULL, OUTLINE_COLUMNS, ROWS(&rows), NULL);
    output_left_out(call->output, tops ? tops->count : 0);
    vector_free(&rows);
}

// JSON ranks the objects in a flat list, and text draws the top of their tree. `set` may be NULL.
static void show_objects_by_size(const struct call *call, const struct retained_set *set,
                                 bool is_one_object)
{
    const struct retention *retention = call->inspection->retention;
    preorder_list ranking = set ? retained_set_ranking(retention, set, call->json && is_one_object)
                            : call->json ? retention_ranking(retention)
                                         : (preorder_list){0};
    render_places(call, "objects", &ranking);
    if (!call->json)
        print_outline(call, "By object: each would free those indented under it",
                      set ? &ranking : NULL, set ? set->freed.bytes : retained_bytes(retention, 0));
    vector_free(&ranking);
}

static void show_joint(const struct call *call, struct retained_set *set)
{
    retention_sort(call->inspection->retention, &set->joint);
    render_places(call, "joint", &set->joint);
    if (!call->json && set->joint.count)
        print_outline(call,
                      "Held jointly: no one instance would free these, but all together would",
                      &set->joint, set->freed.bytes);
}

static void show_classes_by_size(const struct call *call, const class_tally_list *classes)
{
    output_section(
        call->output,
        "By class: lower bounds, without what instances hold jointly (`retained CLASS` is exact)");
    emit_boolean(call->json, "classes_are_lower_bounds", true);
    render_table(call, "classes", CLASS_COLUMNS, ROWS(classes), NULL);
}

static struct tally emit_live(const struct call *call)
{
    const struct retention *retention = call->inspection->retention;
    struct tally live = {retention->count - 1, retained_bytes(retention, 0)};
    emit_unsigned(call->json, "live", live.count);
    emit_unsigned(call->json, "live_bytes", live.bytes);
    return live;
}

static void show_suspect(const struct call *call, const struct suspect *suspect, size_t number)
{
    const struct graph *graph = call->inspection->graph;
    sentence_list sentences = describe_suspect(call->inspection, suspect);
    emit_object(call->json, NULL);
    emit_address(call->json, "address", numbering_address(&graph->numbering, suspect->node));
    emit_string(call->json, "class", graph_type(graph, suspect->node)->name);
    emit_unsigned(call->json, "count", suspect->count);
    emit_unsigned(call->json, "retained", suspect->retained);
    show_sentences(call, number, &sentences);
    show_suspect_paths(call, suspect, "     ");
    emit_object_end(call->json);
}

static bool find_culprits(const struct call *call, suspect_list *suspects,
                          struct destroyed *destroyed, class_tally_list *assemblies)
{
    struct inspection *inspection = call->inspection;
    if (!suspects_find(inspection, suspects, call->error))
        return false;
    inspection_drop_ownership(inspection);
    const struct assembly_owners *owners = inspection_assembly_owners(inspection, call->error);
    if (!owners || !assembly_owners_tally(owners, assemblies, call->error) ||
        !destroyed_find(inspection, destroyed, call->error))
        return false;
    suspects_add_destroyed(inspection->graph, destroyed, suspects);
    return true;
}

static bool show_whole_heap(struct call *call)
{
    suspect_list suspects = {0};
    struct destroyed destroyed = {0};
    class_tally_list assemblies = {0};
    bool succeeded = call_graph(call, 0) && find_culprits(call, &suspects, &destroyed, &assemblies);
    if (succeeded) {
        output_styled(call->output, STYLE_HEADING, "Leak suspects, in a live heap of %s",
                      label_tally(emit_live(call)).text);
        if (!suspects.count)
            output_line(call->output,
                        "None: no collection, group of objects or thread retains a tenth of it.");
        emit_array(call->json, "suspects");
        VECTOR_EACH(suspect, &suspects)
            show_suspect(call, suspect, suspect - suspects.items + 1);
        emit_array_end(call->json);
        if (assemblies.count)
            output_section(call->output,
                           "By assembly: what its fields hold, with each object counted once");
        render_table(call, "assemblies", ASSEMBLY_COLUMNS, ROWS(&assemblies), NULL);
        show_destroyed(call, &destroyed);
        show_objects_by_size(call, NULL, false);
        class_tally_list classes = retention_by_class(call->inspection->retention);
        show_classes_by_size(call, &classes);
        vector_free(&classes);
    }
    suspects_free(&suspects);
    destroyed_free(&destroyed);
    vector_free(&assemblies);
    return succeeded;
}

static void show_set(const struct call *call, struct retained_set set, const char *subject,
                     bool is_one_object)
{
    struct tally live = emit_live(call);
    emit_unsigned(call->json, "count", set.count);
    emit_unsigned(call->json, "retained", set.freed.bytes);
    emit_unsigned(call->json, "retained_objects", set.freed.count);
    output_line(call->output, "Freeing %s would free %s, %s of the live heap.", subject,
                label_tally(set.freed).text, label_share(set.freed.bytes, live.bytes).text);
    if (set.count || call->json) {
        show_objects_by_size(call, &set, is_one_object);
        if (!is_one_object)
            show_joint(call, &set);
        show_classes_by_size(call, &set.classes);
    }
    retained_set_free(&set);
}

static void show_object(struct call *call, node_t node)
{
    struct object object = graph_object(call->inspection->graph, node);
    struct retained_set set = retained_set_of_node(call->inspection->retention, node);
    render_members(call, OBJECT_COLUMNS, &object, NULL);
    char *subject =
        memory_format("%s %s%s", label_address(call->output, object.address).text,
                      object.type->name, set.count ? "" : ", which is garbage already,");
    show_set(call, set, subject, true);
    free(subject);
}

static bool show_class(struct call *call)
{
    struct class_pattern pattern;
    if (!call_find_classes(call, call->arguments[0], &pattern))
        return false;
    bool *matches = types_matching(call->inspection->heap, pattern);
    struct retained_set set;
    bool succeeded = retained_set_of_types(call->inspection->retention, matches, &set, call->error);
    if (succeeded)
        show_set(call, set, label_counted(set.count, "live instance", "live instances").text,
                 false);
    free(matches);
    return succeeded;
}

static bool run_retained(struct call *call)
{
    if (!call->argument_count)
        return show_whole_heap(call);
    node_t node;
    if (!call_find_node(call, call->arguments[0], true, &node) ||
        !inspection_retention(call->inspection, call->error))
        return false;
    if (node == NO_NODE)
        return show_class(call);
    show_object(call, node);
    return true;
}

const struct command RETAINED_COMMAND = {
    .name = "retained",
    .arguments = "[ADDRESS|CLASS]",
    .most_arguments = 1,
    .options = {{"depth", "N", "How many levels to show", .least = 1, .most = MAX_DEPTH},
                DERIVED_OPTION},
    .summary = "leak suspects, and what each object keeps alive",
    .example = "retained",
    .run = run_retained,
};
