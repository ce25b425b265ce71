// Names for the slots that references lie in.
#ifndef INSPECTOR_ANALYSIS_GRAPH_SLOTS_H
#define INSPECTOR_ANALYSIS_GRAPH_SLOTS_H

#include "inspector/analysis/graph/graph.h"
#include "support/text.h"

enum {
    MOST_NAMED_FIELDS = 8192 // a table with more elements is a map, whose keys are data
};

// Each replaces `text` with the name, and returns it: "next", "state.owner", "[12]", "[3].key".
const char *slot_name(struct heap *heap, struct heap_type *type, uint64_t offset,
                      text_buffer *text);
const char *edge_name(const struct graph *graph, node_t source, edge_t edge, text_buffer *text);

// Whether the edge is no declared reference, but a word that the collector takes for one.
bool edge_is_conservative(const struct graph *graph, node_t source, edge_t edge);

// The field of the source that the edge leaves by, or the struct that has that field; NULL for an
// element or a weak table's value.
const struct field *edge_outer_field(const struct graph *graph, node_t source, edge_t edge);
// The class that declares that field, or else the source's class.
const char *edge_declarer(const struct graph *graph, node_t source, edge_t edge);

static inline bool is_in_elements(const struct type_layout *layout, uint64_t offset)
{
    return layout->element_size && offset >= layout->elements_offset;
}

static inline bool elements_are_one_field(const struct type_layout *layout)
{
    return !layout->element_name_path &&
           layout->element_references.count + layout->element_specials.count == 1;
}

uint32_t element_field(const struct graph *graph, const struct type_layout *layout, edge_t edge);

// edge_field, for a loop that has the edge's slot.
static inline uint32_t field_of_slot(const struct graph *graph, const struct heap_type *source,
                                     edge_t edge, uint32_t slot)
{
    const struct type_layout *layout = &source->layout;
    if (!is_in_elements(layout, (uint64_t)slot * SLOT_UNIT) || slot == SLOT_EPHEMERON)
        return slot;
    if (elements_are_one_field(layout))
        return layout->elements_offset / SLOT_UNIT;
    return element_field(graph, layout, edge);
}

// Equal for two edges from one type if they leave by the same field, in whichever element. A named
// element with a collection behind it is a field of its own.
static inline uint32_t edge_field(const struct graph *graph, const struct heap_type *source,
                                  edge_t edge)
{
    return field_of_slot(graph, source, edge, graph_slot(graph, edge));
}

// Whether that is so for all the edges of a node that has some, as it is for an array of objects.
bool node_has_one_field(const struct graph *graph, node_t node);

#endif
