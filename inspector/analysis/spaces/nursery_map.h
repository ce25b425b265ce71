// The nursery cut into equal cells, for drawing.
#ifndef INSPECTOR_ANALYSIS_SPACES_NURSERY_MAP_H
#define INSPECTOR_ANALYSIS_SPACES_NURSERY_MAP_H

#include "inspector/analysis/roots/pins.h"
#include "inspector/analysis/walk/census.h"

struct nursery_cell {
    uint64_t used;               // bytes of objects
    uint32_t pins;               // pinned objects that start in it
    const struct pin *first_pin; // the largest of those
};

struct nursery_map {
    struct nursery_cell *cells;
    uint64_t cell_size;
    struct tally objects;
    uint64_t free_bytes;             // in fragments
    range_list fragments;            // largest first
    class_tally_list pinned_classes; // of the objects that split it
    struct fragmentation fragmentation;
};

struct nursery_map nursery_map_draw(struct heap_bytes *heap_bytes, const struct pins *pins,
                                    size_t cell_count);
void nursery_map_free(struct nursery_map *map);

#endif
