#include "inspector/analysis/expressions/named_edges.h"

#include "inspector/analysis/values/element_names.h"

static bool withholds_names;

void named_edges_withhold(bool withholds)
{
    withholds_names = withholds;
}

bool named_edges_are_withheld(void)
{
    return withholds_names;
}

static struct value value_of_node(struct values *values, const struct graph *graph, node_t node)
{
    struct object object = graph_object(graph, node);
    return value_of_object(values, &object);
}

size_t edge_append_way(struct values *values, const struct graph *graph, node_t parent,
                       node_t table, edge_t edge, text_buffer *way)
{
    if (!graph_type(graph, table)->layout.element_name_path ||
        graph_slot(graph, edge) == SLOT_EPHEMERON)
        return 0;
    struct value array = value_of_node(values, graph, table), owner = array;
    if (parent != NO_NODE && graph_type(graph, parent)->layout.shape == SHAPE_PLAIN) {
        struct value above = value_of_node(values, graph, parent);
        if (value_own_table(values, above).object.address == array.object.address)
            owner = above;
    }
    uint64_t offset = (uint64_t)graph_slot(graph, edge) * SLOT_UNIT;
    if (!table_append_way(values, owner, array, offset, way))
        return 0;
    return owner.object.address == array.object.address ? 1 : 2;
}

size_t step_is_named(const struct graph *graph, const struct path *path, size_t index,
                     text_buffer *way)
{
    if (withholds_names || !index || index >= path->steps.count ||
        !path_type(graph, path, index - 1)->layout.element_name_path)
        return 0;
    const struct step *step = &path->steps.items[index];
    struct values *values = values_create(graph->heap_bytes);
    text_buffer unused = {0};
    size_t edges = edge_append_way(values, graph, index > 1 ? step[-2].node : NO_NODE,
                                   step[-1].node, step->edge, way ? way : &unused);
    vector_free(&unused);
    values_destroy(values);
    return edges;
}

bool edge_leads_to_storage(const struct graph *graph, node_t source, node_t target)
{
    const struct heap_type *owner = graph_type(graph, source);
    return owner->layout.shape == SHAPE_PLAIN && !owner->is_guest &&
           graph_type(graph, target)->layout.shape == SHAPE_ARRAY;
}
