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

// Works from the end, so that each edge moves once. The entries are sorted by key.
static void insert_edges(struct graph *graph, const ephemeron_list *entries)
{
    struct digraph *digraph = &graph->digraph;
    edge_t unmoved = digraph_edge_count(digraph);
    node_t node = digraph->node_count;
    for (size_t shift = entries->count; shift > 0; shift--) {
        const struct ephemeron *entry = &entries->items[shift - 1];
        edge_t place = node > entry->key ? digraph->first_edge[entry->key + 1] : unmoved;
        size_t moved = unmoved - place;
        memmove(digraph->targets + place + shift, digraph->targets + place, moved * sizeof(node_t));
        memmove(graph->slots + place + shift, graph->slots + place, moved * sizeof *graph->slots);
        digraph->targets[place + shift - 1] = entry->value;
        graph->slots[place + shift - 1] = SLOT_EPHEMERON;
        for (; node > entry->key; node--)
            digraph->first_edge[node] += shift;
        unmoved = place;
    }
}

bool ephemerons_link(struct graph *graph, const object_list *tables, struct error *error)
{
    ephemeron_list *entries = &graph->ephemerons;
    *entries = read_entries(graph, tables);
    if (!entries->count)
        return true;
    // A table may be reachable only through another's value, so being alive is found by marking.
    uint64_t *alive = survivors_without_types(graph, NULL, error);
    if (!alive)
        return false;
    vector_filter(entry, entries, node_survives(alive, entry->table));
    vector_sort(entries, compare_entries);
    insert_edges(graph, entries);
    free(alive);
    return true;
}
