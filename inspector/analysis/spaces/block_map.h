// The major heap and the large objects cut into a bounded number of cells, for drawing.
#ifndef INSPECTOR_ANALYSIS_SPACES_BLOCK_MAP_H
#define INSPECTOR_ANALYSIS_SPACES_BLOCK_MAP_H

#include "inspector/analysis/roots/pins.h"
#include "inspector/analysis/walk/census.h"

enum {
    MAX_BLOCK_CELLS = 3072,
    MAX_LARGE_CELLS = 1024,
};

// Neighbouring blocks, or neighbouring large objects.
struct block_cell {
    address_t address;
    uint64_t count, used, room, cards, pins;
    uint32_t slot_size; // 0 unless all its blocks agree
    bool is_large;
    const struct pin *first_pin; // the largest
};

struct block_map {
    const struct heap *heap;
    size_t blocks_per_cell, large_per_cell;
    struct block_cell cells[MAX_BLOCK_CELLS + MAX_LARGE_CELLS]; // those with no count are not used
};

// Release with free().
struct block_map *block_map_draw(const struct heap *heap, const struct census *census,
                                 const struct pins *pins);

#endif
