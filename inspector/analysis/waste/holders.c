// Naming the field that holds a wasteful object.
#include "inspector/analysis/graph/slots.h"
#include "inspector/analysis/waste/search.h"

enum {
    // Past this many nodes of a linked collection, the nearest of them is named instead.
    MAX_CLIMB = 64
};

static size_t name_field(struct waste_search *search, node_t owner, edge_t edge)
{
    const struct graph *graph = search->graph;
    const struct heap_type *type = graph_type(graph, owner);
    uint64_t *number =
        map_at(&search->holder_names, (uint64_t)type->index << 32 | edge_field(graph, type, edge));
    if (!*number) {
        text_buffer slot = {0};
        const char *name;
        struct field field = {.name = edge_name(graph, owner, edge, &slot)};
        int length = (int)field_source_name(&field, &name);
        const char *holder = name[0] == '[' ? type->name
                                            : arena_format(&search->waste->arena, "%s.%.*s",
                                                           type->name, length, name);
        *number = 1 + name_set_add(&search->holders, holder);
        vector_free(&slot);
    }
    return *number - 1;
}

size_t waste_holder_of(struct waste_search *search, node_t node)
{
    node_t held = node;
    for (int climbed = 0; climbed < MAX_CLIMB; climbed++) {
        node_t parent = shortest_paths_parent(search->paths, &search->graph->digraph, held);
        if (parent == NO_NODE)
            return name_set_add(
                &search->holders,
                graph_root_name(search->graph, graph_root_number(search->graph, held)));
        if (!search->is_container[graph_type_index(search->graph, parent)])
            return name_field(search, parent, shortest_paths_edge(search->paths, held));
        held = parent;
    }
    return name_field(search, shortest_paths_parent(search->paths, &search->graph->digraph, node),
                      shortest_paths_edge(search->paths, node));
}
