// The file is JSON: a flat list of nodes, one of edges in their nodes' order, and a table of the
// strings that both refer to. The first node is the root of all.
//
// DevTools works out dominators itself, and must find ours. So garbage is left out, which it would
// hang from the root; the nodes above the roots are all synthetic, or it would favour some of them;
// and arrays are plain objects, or it would add their sizes to their owners'.
#include "inspector/analysis/export/devtools.h"

#include "inspector/analysis/errors.h"
#include "inspector/analysis/export/text_file.h"
#include "inspector/analysis/graph/slots.h"

// Indices in the lists of HEADER.
enum {
    NODE_STRING = 2,
    NODE_OBJECT = 3,
    NODE_SYNTHETIC = 9,
    EDGE_ELEMENT = 1,
    EDGE_PROPERTY = 2,
    EDGE_INTERNAL = 3,
    NODE_FIELDS = 6,
    EDGE_FIELDS = 3,
};

#define HEADER                                                                                     \
    "{\"snapshot\":{\"meta\":{"                                                                    \
    "\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\",\"detachedness\"],"    \
    "\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\",\"closure\",\"regexp\"," \
    "\"number\",\"native\",\"synthetic\",\"concatenated string\",\"sliced string\",\"symbol\","    \
    "\"bigint\",\"object shape\"],\"string\",\"number\",\"number\",\"number\",\"number\"],"        \
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],"                                    \
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\","  \
    "\"weak\"],\"string_or_number\",\"node\"],"                                                    \
    "\"trace_function_info_fields\":[],\"trace_node_fields\":[],"                                  \
    "\"sample_fields\":[\"timestamp_us\",\"last_assigned_id\"],"                                   \
    "\"location_fields\":[\"object_index\",\"script_id\",\"line\",\"column\"]},"                   \
    "\"node_count\":%" PRIu64 ",\"edge_count\":%" PRIu64 ",\"trace_function_count\":0},\n"         \
    "\"nodes\":["

enum {
    // The root of all, "(GC roots)" under it, and one node for each kind of root under that.
    FIRST_KIND_NODE = 2,
    FIRST_OBJECT_NODE = FIRST_KIND_NODE + ROOT_KIND_COUNT,
    LONGEST_STRING = 1024, // characters, as in V8's own files
    // Fields of later elements in an array of structs lose their index, to keep the names few.
    NAMED_ELEMENTS = 1000,
};

struct exporter {
    const struct graph *graph;
    struct values *values;
    struct text_file file;
    struct export_summary *summary;
    uint32_t *ordinals; // by node, its place in the file; 0 for garbage
    uint64_t roots_by_kind[ROOT_KIND_COUNT];

    // The table has the strings' contents first, in their nodes' order, and then the names.
    uint64_t content_count;
    struct name_set names;
    struct map name_by_slot; // by type and slot, 1 + its index
    struct arena arena;
    text_buffer text;
};

static uint64_t name_index(struct exporter *exporter, const char *name)
{
    return exporter->content_count + name_set_add(&exporter->names, name);
}

static bool shows_contents(const struct exporter *exporter, node_t node)
{
    return exporter->values && graph_type(exporter->graph, node)->layout.shape == SHAPE_STRING;
}

static uint64_t count_edges(const struct graph *graph, node_t node)
{
    uint64_t count = 0;
    EDGE_EACH(edge, &graph->digraph, node)
        count += graph_slot(graph, edge) != SLOT_DANGLING;
    return count;
}

static void number_nodes(struct exporter *exporter, const struct shortest_paths *paths)
{
    const struct graph *graph = exporter->graph;
    struct export_summary *summary = exporter->summary;
    for (node_t node = 0; node < graph->digraph.node_count; node++) {
        if (!shortest_paths_reach(paths, node))
            continue;
        exporter->ordinals[node] = FIRST_OBJECT_NODE + summary->objects.count++;
        exporter->content_count += shows_contents(exporter, node);
        summary->references += count_edges(graph, node);
    }
    for (size_t root = 0; root < graph->digraph.roots.count; root++)
        exporter->roots_by_kind[graph_root_kind(graph, root)]++;
}

// Identifiers are odd, as V8's are. DevTools keeps every field in 32 bits.
static void add_node(struct exporter *exporter, uint64_t ordinal, uint64_t type, uint64_t name,
                     uint64_t size, uint64_t edges)
{
    text_file_add_numbers(
        &exporter->file,
        (uint64_t[]){type, name, 2 * ordinal + 1, min_u64(size, UINT32_MAX), edges, 0},
        NODE_FIELDS);
}

static void add_edge(struct exporter *exporter, uint64_t type, uint64_t name, uint64_t ordinal)
{
    text_file_add_numbers(&exporter->file, (uint64_t[]){type, name, ordinal * NODE_FIELDS},
                          EDGE_FIELDS);
}

static void write_nodes(struct exporter *exporter)
{
    const struct graph *graph = exporter->graph;
    add_node(exporter, 0, NODE_SYNTHETIC, name_index(exporter, ""), 0, 1);
    add_node(exporter, 1, NODE_SYNTHETIC, name_index(exporter, "(GC roots)"), 0, ROOT_KIND_COUNT);
    for (int kind = 0; kind < ROOT_KIND_COUNT; kind++)
        add_node(exporter, FIRST_KIND_NODE + kind, NODE_SYNTHETIC,
                 name_index(exporter,
                            arena_format(&exporter->arena, "(%s roots)", root_kind_name(kind))),
                 0, exporter->roots_by_kind[kind]);

    uint64_t *class_names = memory_new(graph->heap->classes.count, sizeof *class_names);
    uint64_t contents = 0;
    for (node_t node = 0; node < graph->digraph.node_count && !exporter->file.has_failed; node++) {
        if (!exporter->ordinals[node])
            continue;
        const struct heap_type *type = graph_type(graph, node);
        if (!class_names[type->class_index])
            class_names[type->class_index] = name_index(exporter, type->name);
        uint64_t size = graph_size(graph, node);
        bool is_shown = shows_contents(exporter, node);
        add_node(exporter, exporter->ordinals[node], is_shown ? NODE_STRING : NODE_OBJECT,
                 is_shown ? contents++ : class_names[type->class_index], size,
                 count_edges(graph, node));
        exporter->summary->objects.bytes += size;
    }
    free(class_names);
}

static void write_root_edges(struct exporter *exporter)
{
    const struct graph *graph = exporter->graph;
    add_edge(exporter, EDGE_ELEMENT, 1, 1);
    for (int kind = 0; kind < ROOT_KIND_COUNT; kind++)
        add_edge(exporter, EDGE_ELEMENT, 1 + kind, FIRST_KIND_NODE + kind);
    // The roots are in the order of their kinds.
    for (size_t root = 0; root < graph->digraph.roots.count; root++)
        add_edge(exporter, EDGE_PROPERTY, name_index(exporter, graph_root_name(graph, root)),
                 exporter->ordinals[graph->digraph.roots.items[root]]);
}

static uint64_t field_name_index(struct exporter *exporter, node_t node, edge_t edge,
                                 bool drops_index)
{
    const struct graph *graph = exporter->graph;
    const struct heap_type *type = graph_type(graph, node);
    uint32_t slot = drops_index ? edge_field(graph, type, edge) : graph_slot(graph, edge);
    uint64_t *known =
        map_at(&exporter->name_by_slot, ((uint64_t)type->index << 1 | drops_index) << 32 | slot);
    if (!*known) {
        const char *name = edge_name(graph, node, edge, &exporter->text);
        name = drops_index ? arena_format(&exporter->arena, "[%s", strchr(name, ']'))
                           : arena_format(&exporter->arena, "%s", name);
        *known = 1 + name_index(exporter, name);
    }
    return *known - 1;
}

static void write_edge(struct exporter *exporter, node_t node, edge_t edge)
{
    const struct graph *graph = exporter->graph;
    const struct heap_type *type = graph_type(graph, node);
    const struct type_layout *layout = &type->layout;
    uint32_t slot = graph_slot(graph, edge),
             target = exporter->ordinals[graph->digraph.targets[edge]];
    uint64_t offset = (uint64_t)slot * SLOT_UNIT;
    bool is_element =
        slot != SLOT_EPHEMERON && layout->element_size && offset >= layout->elements_offset;
    uint64_t index = is_element ? (offset - layout->elements_offset) / layout->element_size : 0;
    if (is_element && layout->element_size == graph->heap->objects.reference_size)
        add_edge(exporter, EDGE_ELEMENT, index, target);
    else
        add_edge(exporter, slot == SLOT_EPHEMERON ? EDGE_INTERNAL : EDGE_PROPERTY,
                 field_name_index(exporter, node, edge, index >= NAMED_ELEMENTS), target);
}

static void write_edges(struct exporter *exporter)
{
    const struct digraph *digraph = &exporter->graph->digraph;
    write_root_edges(exporter);
    for (node_t node = 0; node < digraph->node_count && !exporter->file.has_failed; node++)
        for (edge_t edge = digraph_first_edge(digraph, node);
             exporter->ordinals[node] && edge < digraph_first_edge(digraph, node + 1); edge++)
            if (graph_slot(exporter->graph, edge) != SLOT_DANGLING)
                write_edge(exporter, node, edge);
}

static void write_strings(struct exporter *exporter)
{
    const struct graph *graph = exporter->graph;
    text_buffer *text = &exporter->text;
    for (node_t node = 0; node < graph->digraph.node_count && !exporter->file.has_failed; node++) {
        if (!exporter->ordinals[node] || !shows_contents(exporter, node))
            continue;
        struct object object = graph_object(graph, node);
        text->count = 0;
        if (object.bytes)
            value_append_string(exporter->values, value_of_object(exporter->values, &object),
                                LONGEST_STRING, text);
        text_file_add_string(&exporter->file, text_string(text), text->count);
    }
    for (size_t i = 0; i < exporter->names.count; i++)
        text_file_add_string(&exporter->file, exporter->names.names[i],
                             strlen(exporter->names.names[i]));
}

static bool write_file(struct exporter *exporter, struct error *error)
{
    struct export_summary *summary = exporter->summary;
    uint64_t nodes = FIRST_OBJECT_NODE + summary->objects.count;
    uint64_t edges =
        FIRST_OBJECT_NODE - 1 + exporter->graph->digraph.roots.count + summary->references;
    if (max_u64(nodes * NODE_FIELDS, edges * EDGE_FIELDS) > UINT32_MAX)
        return error_raise(error, ERROR_TOO_BIG_TO_EXPORT,
                           "%" PRIu64 " objects with %" PRIu64
                           " references are more than the format holds",
                           summary->objects.count, summary->references);
    text_file_put(&exporter->file, arena_format(&exporter->arena, HEADER, nodes, edges));
    write_nodes(exporter);
    text_file_put(&exporter->file, "],\n\"edges\":[");
    write_edges(exporter);
    text_file_put(&exporter->file, "],\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n"
                                   "\"samples\":[],\n\"locations\":[],\n\"strings\":[");
    write_strings(exporter);
    text_file_put(&exporter->file, "]}\n");
    bool succeeded = text_file_finish(&exporter->file);
    summary->file_bytes = exporter->file.written;
    return succeeded;
}

bool devtools_export(struct inspection *inspection, struct values *values, struct atomic_file *file,
                     struct export_summary *summary, struct error *error)
{
    *summary = (struct export_summary){0};
    const struct shortest_paths *paths = inspection_shortest_paths(inspection, error);
    if (!paths)
        return false;
    struct exporter exporter = {
        .graph = inspection->graph,
        .values = values,
        .file = {.file = file, .error = error},
        .summary = summary,
        .ordinals = pages_new(paths->node_count, sizeof *exporter.ordinals, error),
    };
    if (!exporter.ordinals)
        return false;
    progress_begin("writing the file", 0);
    number_nodes(&exporter, paths);
    bool succeeded = write_file(&exporter, error);
    progress_end();
    free(exporter.ordinals);
    name_set_free(&exporter.names);
    map_free(&exporter.name_by_slot);
    arena_free(&exporter.arena);
    vector_free(&exporter.text);
    return succeeded;
}
