#include "inspector/analysis/graph/ephemerons.h"

#include "inspector/analysis/graph/survivors.h"

uint64_t ephemerons_count(const struct object *table)
{
    const struct type_layout *layout = &table->type->layout;
    return layout->specials.count + (uint64_t)object_length(table) *
                                        (layout->holds_ephemerons + layout->element_specials.count);
}

// A key that is an immediate or static never dies, so the table itself then holds the value.
static void read_tagged_entries(const struct graph *graph, const struct object *table,
                                node_t table_node, ephemeron_list *entries)
{
    const struct tag_format *format = &graph->heap->objects.values;
    for (struct special_cursor cursor = {.object = table, .offsets = {0, UINT64_MAX}};
         special_next(&cursor);) {
        if (cursor.kind != SPECIAL_EPHEMERON)
            continue;
        const uint8_t *pair = table->bytes + cursor.offset;
        address_t key_address = tagged_target(format, load_u64(pair));
        node_t key = key_address ? graph_node(graph, key_address) : table_node;
        node_t value = graph_node(graph, tagged_target(format, load_u64(pair + sizeof(uint64_t))));
        if (key != NO_NODE && value != NO_NODE)
            vector_push(entries, (struct ephemeron){key, value, table_node});
    }
}

static ephemeron_list read_entries(const struct graph *graph, const object_list *tables)
{
    const struct object_format *format = &graph->heap->objects;
    ephemeron_list entries = {0};
    VECTOR_EACH(table, tables) {
        const struct type_layout *layout = &table->type->layout;
        node_t table_node = graph_node(graph, table->address);
        if (table_node != NO_NODE)
            read_tagged_entries(graph, table, table_node, &entries);
        for (uint64_t i = 0; layout->holds_ephemerons && i < object_length(table); i++) {
            const uint8_t *pair = table->bytes + layout->elements_offset + i * layout->element_size;
            node_t key = graph_node(graph, load_reference(format, pair));
            node_t value = graph_node(graph, load_reference(format, pair + format->reference_size));
            if (key != NO_NODE && value != NO_NODE && table_node != NO_NODE)
                vector_push(&entries, (struct ephemeron){key, value, table_node});
        }
    }
    return entries;
}

COMPARATOR(compare_entries, struct ephemeron, ASCENDING(key) || ASCENDING(value))

// A key's edges to its values follow its own. The entries are sorted by key.
struct insertion {
    const struct graph *graph;
    const ephemeron_list *entries;
    edge_t *places; // by entry: the old edge that it comes before
    struct packer *first_edge, *slots;
};

static size_t entries_before(const ephemeron_list *entries, node_t key)
{
    if (entries->items->key >= key)
        return 0;
    return last_at_most(&entries->items->key, entries->count, sizeof *entries->items, key - 1) + 1;
}

static void shift_piece(void *context, unsigned worker, size_t piece)
{
    const struct insertion *insertion = context;
    const struct graph *graph = insertion->graph;
    const ephemeron_list *entries = insertion->entries;
    struct packer *first_edge = &insertion->first_edge[worker], *slots = &insertion->slots[worker];
    struct range nodes = piece_range(piece, graph->digraph.node_count);
    size_t shift = entries_before(entries, nodes.start);
    edge_t edge = digraph_first_edge(&graph->digraph, nodes.start);
    for (node_t node = nodes.start; node < nodes.end; node++) {
        packer_put(first_edge, node, edge + shift);
        for (edge_t end = digraph_first_edge(&graph->digraph, node + 1); edge < end; edge++)
            packer_put(slots, edge + shift, graph_slot(graph, edge));
        for (; shift < entries->count && entries->items[shift].key == node; shift++) {
            packer_put(slots, edge + shift, SLOT_EPHEMERON);
            insertion->places[shift] = edge;
        }
    }
}

// Works from the end, so that each edge moves once.
static void insert_targets(node_t *targets, edge_t unmoved, const struct insertion *insertion)
{
    for (size_t shift = insertion->entries->count; shift > 0; shift--) {
        edge_t place = insertion->places[shift - 1];
        memmove(targets + place + shift, targets + place, (unmoved - place) * sizeof *targets);
        targets[place + shift - 1] = insertion->entries->items[shift - 1].value;
        unmoved = place;
    }
}

static bool insert_edges(struct graph *graph, const ephemeron_list *entries, struct error *error)
{
    struct digraph *digraph = &graph->digraph;
    size_t nodes = digraph->node_count, edges = digraph_edge_count(digraph);
    struct packed first_edge, slots;
    struct insertion insertion = {graph, entries, memory_new(entries->count, sizeof(edge_t)),
                                  packers_create(&first_edge, nodes + 1),
                                  packers_create(&slots, edges + entries->count)};
    bool succeeded = parallel_for(piece_count(nodes), shift_piece, &insertion, error);
    packer_put(insertion.first_edge, nodes, edges + entries->count);
    succeeded &= packers_finish(insertion.first_edge, error);
    succeeded &= packers_finish(insertion.slots, error);
    if (succeeded)
        insert_targets(digraph->targets, edges, &insertion);
    free(insertion.places);
    packed_free(&digraph->first_edge);
    packed_free(&graph->slots);
    digraph->first_edge = first_edge;
    graph->slots = slots;
    return succeeded;
}

bool ephemerons_link(struct graph *graph, const object_list *tables, struct error *error)
{
    ephemeron_list *entries = &graph->ephemerons;
    *entries = read_entries(graph, tables);
    if (!entries->count)
        return true;
    // A table may be reachable only through another's value, so being alive is found by marking.
    uint64_t *alive = survivors_among_tables(graph, error);
    if (!alive)
        return false;
    vector_filter(entry, entries, node_is_among(alive, entry->table));
    vector_sort(entries, compare_entries);
    free(alive);
    return !entries->count || insert_edges(graph, entries, error);
}
