// Weak tables whose values live only while their keys do.
#ifndef INSPECTOR_ANALYSIS_GRAPH_EPHEMERONS_H
#define INSPECTOR_ANALYSIS_GRAPH_EPHEMERONS_H

#include "inspector/analysis/graph/graph.h"

// The most edges that a table can add.
uint64_t ephemerons_count(const struct object *table);

// Adds an edge from key to value for each entry of the `tables` that are alive. The graph has room.
bool ephemerons_link(struct graph *graph, const object_list *tables, struct error *error);

#endif
