#include "inspector/analysis/graph/ephemerons.h"

enum {
    SEEN = 1,
    AWAITED = 2
};

struct entry {
    node_t key, value, table;
    uint32_t next_waiting; // 1 + the index of the next entry that waits for the same node
};

typedef VECTOR(struct entry) entry_list;

// A table may be reachable only through another's value, so being alive is found by marking.
struct marking {
    const struct digraph *graph;
    entry_list entries;
    uint8_t *states;
    node_t *stack;
    size_t depth;
    struct map first_waiting;
};

uint64_t ephemerons_count(const struct object *table)
{
    const struct type_layout *layout = &table->type->layout;
    return layout->specials.count + (uint64_t)object_length(table) *
                                        (layout->holds_ephemerons + layout->element_specials.count);
}

// A key that is an immediate or static never dies, so the table itself then holds the value.
static void read_tagged_entries(const struct graph *graph, const struct object *table,
                                node_t table_node, entry_list *entries)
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
            vector_push(entries, (struct entry){key, value, table_node, 0});
    }
}

static entry_list read_entries(const struct graph *graph, const object_list *tables)
{
    const struct object_format *format = &graph->heap->objects;
    entry_list entries = {0};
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
                vector_push(&entries, (struct entry){key, value, table_node, 0});
        }
    }
    return entries;
}

static void mark(struct marking *marking, node_t node)
{
    if (marking->states[node] & SEEN)
        return;
    marking->states[node] |= SEEN;
    marking->stack[marking->depth++] = node;
}

// Each entry waits for its table and then for its key, so it is looked at three times at most.
static void advance(struct marking *marking, size_t index)
{
    struct entry *entry = &marking->entries.items[index];
    node_t awaited = marking->states[entry->table] & SEEN ? entry->key : entry->table;
    if (marking->states[awaited] & SEEN) {
        mark(marking, entry->value);
        return;
    }
    uint64_t *first = map_at(&marking->first_waiting, awaited);
    entry->next_waiting = *first;
    *first = index + 1;
    marking->states[awaited] |= AWAITED;
}

static void mark_from_roots(struct marking *marking)
{
    const struct digraph *graph = marking->graph;
    VECTOR_EACH(root, &graph->roots)
        mark(marking, *root);
    for (size_t i = 0; i < marking->entries.count; i++)
        advance(marking, i);
    while (marking->depth) {
        node_t node = marking->stack[--marking->depth];
        for (edge_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
            mark(marking, graph->targets[edge]);
        if (!(marking->states[node] & AWAITED))
            continue;
        for (uint32_t next = *map_at(&marking->first_waiting, node); next;) {
            size_t index = next - 1;
            next = marking->entries.items[index].next_waiting;
            advance(marking, index);
        }
    }
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    int order = compare_u64(left->key, right->key);
    return order ? order : compare_u64(left->value, right->value);
}

// Works from the end, so that each edge moves once. The entries are sorted by key.
static void insert_edges(struct graph *graph, const entry_list *entries)
{
    struct digraph *digraph = &graph->digraph;
    edge_t unmoved = digraph_edge_count(digraph);
    node_t node = digraph->node_count;
    for (size_t shift = entries->count; shift > 0; shift--) {
        const struct entry *entry = &entries->items[shift - 1];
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
    struct marking marking = {.graph = &graph->digraph, .entries = read_entries(graph, tables)};
    if (!marking.entries.count)
        return true;
    size_t nodes = graph->digraph.node_count;
    marking.states = pages_new(nodes, sizeof *marking.states, error);
    marking.stack = pages_new(nodes, sizeof *marking.stack, error);
    bool succeeded = marking.states && marking.stack;
    if (succeeded) {
        mark_from_roots(&marking);
        size_t kept = 0;
        VECTOR_EACH(entry, &marking.entries)
            if (marking.states[entry->table] & SEEN)
                marking.entries.items[kept++] = *entry;
        marking.entries.count = kept;
        vector_sort(&marking.entries, compare_entries);
        insert_edges(graph, &marking.entries);
    }
    pages_free(marking.states, nodes, sizeof *marking.states);
    pages_free(marking.stack, nodes, sizeof *marking.stack);
    map_free(&marking.first_waiting);
    vector_free(&marking.entries);
    return succeeded;
}
