#include "inspector/analysis/graph/slots.h"

static const struct field *field_at(const struct field *fields, uint32_t count, uint64_t offset)
{
    // Fields may overlap, and then the reference is the one meant.
    const struct field *found = NULL;
    for (uint32_t i = 0; i < count; i++)
        if (offset - fields[i].offset < fields[i].type->size &&
            (!found || fields[i].type->kind == VALUE_REFERENCE ||
             fields[i].type->kind == VALUE_TAGGED))
            found = &fields[i];
    return found;
}

const char *slot_name(struct heap *heap, struct heap_type *type, uint64_t offset, text_buffer *text)
{
    heap_describe_type(heap, type);
    const struct field *fields = type->fields;
    uint32_t count = type->field_count;
    text->count = 0;
    if (is_in_elements(&type->layout, offset)) {
        offset -= type->layout.elements_offset;
        text_format(text, "[%" PRIu64 "]", offset / type->layout.element_size);
        offset %= type->layout.element_size;
        fields = type->element ? type->element->fields : NULL;
        count = type->element ? type->element->field_count : 0;
    }
    const struct field *field;
    for (int depth = 0; depth < MAX_NAME_NESTING && (field = field_at(fields, count, offset));
         depth++) {
        text_format(text, "%s%s", text->count ? "." : "", field->name);
        offset -= field->offset;
        fields = field->type->fields;
        count = field->type->field_count;
    }
    if (offset || !text->count)
        text_format(text, "+%" PRIu64, offset);
    return text->items;
}

const char *edge_name(const struct graph *graph, node_t source, edge_t edge, text_buffer *text)
{
    if (graph_slot(graph, edge) != SLOT_EPHEMERON)
        return slot_name(graph->heap, graph_type(graph, source),
                         (uint64_t)graph_slot(graph, edge) * SLOT_UNIT, text);
    text->count = 0;
    text_format(text, "(value in a weak table)");
    return text->items;
}

bool edge_is_conservative(const struct graph *graph, node_t source, edge_t edge)
{
    uint32_t slot = graph_slot(graph, edge);
    return slot != SLOT_EPHEMERON && slot != SLOT_DANGLING &&
           layout_is_conservative_at(&graph_type(graph, source)->layout,
                                     (uint64_t)slot * SLOT_UNIT);
}

const struct field *edge_outer_field(const struct graph *graph, node_t source, edge_t edge)
{
    struct heap_type *type = graph_type(graph, source);
    uint64_t offset = (uint64_t)graph_slot(graph, edge) * SLOT_UNIT;
    if (graph_slot(graph, edge) == SLOT_EPHEMERON || is_in_elements(&type->layout, offset))
        return NULL;
    heap_describe_type(graph->heap, type);
    return field_at(type->fields, type->field_count, offset);
}

const char *edge_declarer(const struct graph *graph, node_t source, edge_t edge)
{
    const struct heap_type *type = graph_type(graph, source);
    const struct field *field = edge_outer_field(graph, source, edge);
    return field && field->inherited && field->inherited <= type->base_count
               ? type->bases[field->inherited - 1]
               : type->name;
}

// Whether an array of many, or an object that has one, is at the end of the edge.
static bool leads_to_many(const struct graph *graph, edge_t edge)
{
    enum {
        MANY_BYTES = 512
    };
    node_t target = graph->digraph.targets[edge];
    if (graph_type(graph, target)->layout.shape != SHAPE_PLAIN)
        return graph_type(graph, target)->layout.shape == SHAPE_ARRAY &&
               graph_size(graph, target) >= MANY_BYTES;
    EDGE_EACH(next, &graph->digraph, target) {
        node_t node = graph->digraph.targets[next];
        if (graph_type(graph, node)->layout.shape == SHAPE_ARRAY &&
            graph_size(graph, node) >= MANY_BYTES)
            return true;
    }
    return false;
}

uint32_t element_field(const struct graph *graph, const struct type_layout *layout, edge_t edge)
{
    uint64_t offset = (uint64_t)graph_slot(graph, edge) * SLOT_UNIT - layout->elements_offset;
    if (layout->element_name_path && offset < (uint64_t)MOST_NAMED_FIELDS * layout->element_size &&
        leads_to_many(graph, edge))
        return graph_slot(graph, edge);
    offset = layout->element_references.count + layout->element_specials.count == 1
                 ? 0
                 : offset % layout->element_size;
    return (layout->elements_offset + offset) / SLOT_UNIT;
}

bool node_has_one_field(const struct graph *graph, node_t node)
{
    const struct type_layout *layout = &graph_type(graph, node)->layout;
    // The edges to the values of weak tables come last.
    return elements_are_one_field(layout) && !layout->references.count && !layout->specials.count &&
           graph_slot(graph, digraph_first_edge(&graph->digraph, node + 1) - 1) != SLOT_EPHEMERON;
}
