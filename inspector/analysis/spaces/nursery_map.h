// The nursery cut into equal cells, for drawing.
#ifndef INSPECTOR_ANALYSIS_SPACES_NURSERY_MAP_H
#define INSPECTOR_ANALYSIS_SPACES_NURSERY_MAP_H

#include "inspector/analysis/roots/pins.h"

struct nursery_cell {
    uint64_t used; // bytes of objects
    uint32_t pins; // pinned objects that start in it
};

struct nursery_map {
    struct nursery_cell *cells; // the caller frees them
    uint64_t cell_size;
    struct tally objects;
    uint64_t free_bytes; // in fragments
};

struct nursery_map nursery_map_draw(struct heap_bytes *heap_bytes, const struct pins *pins,
                                    size_t cell_count);

#endif
