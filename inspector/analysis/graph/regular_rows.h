// Objects or elements that a program made in a loop are mostly regular: the same fields are set,
// and each leads to neighbours. Their references are much quicker to follow a field at a time.
#ifndef INSPECTOR_ANALYSIS_GRAPH_REGULAR_ROWS_H
#define INSPECTOR_ANALYSIS_GRAPH_REGULAR_ROWS_H

#include "inspector/analysis/graph/numbering.h"

// Objects of one type or elements of one array, which lie `stride` bytes apart.
struct rows {
    const uint8_t *bytes;
    size_t count, stride;
    struct offset_list fields;
    size_t width;    // how many of those are set in the first row
    ptrdiff_t ahead; // from a row to bytes that will be read soon
};

// Lists the nodes that the rows lead to, row by row, and returns how many rows were regular. It may
// spoil the places of the others.
size_t rows_number_regular(const struct numbering *numbering, struct rows rows, node_t *targets);

#endif
