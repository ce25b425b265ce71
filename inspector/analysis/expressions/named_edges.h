// Edges that leave a table (values/element_names.h), and so have the name that the program gave.
#ifndef INSPECTOR_ANALYSIS_EXPRESSIONS_NAMED_EDGES_H
#define INSPECTOR_ANALYSIS_EXPRESSIONS_NAMED_EDGES_H

#include "inspector/analysis/graph/paths.h"
#include "inspector/analysis/values/value.h"

// A name may be a map's key, and so a secret. While this is set, step_is_named finds none, for any
// heap, so that whatever is said about holders is said without them.
void named_edges_withhold(bool withholds);
bool named_edges_are_withheld(void);

// `parent` is where the table was reached from, or NO_NODE. Appends the steps of an expression, and
// returns how many edges they stand for: 2 if they start at the parent, 1 if at the table, and 0 if
// the edge has no name.
size_t edge_append_way(struct values *values, const struct graph *graph, node_t parent,
                       node_t table, edge_t edge, text_buffer *way);

// The same for the edge that leads to a step, unless names are withheld. `way` may be NULL.
size_t step_is_named(const struct graph *graph, const struct path *path, size_t index,
                     text_buffer *way);

// Whether the edge leads from a host's object, such as a list, to the array that stores its items.
bool edge_leads_to_storage(const struct graph *graph, node_t source, node_t target);

#endif
