// Which regions of the heap hold objects of which class, so that a search for one class reads
// only those.
#ifndef INSPECTOR_ANALYSIS_SQL_CLASS_INDEX_H
#define INSPECTOR_ANALYSIS_SQL_CLASS_INDEX_H

#include "inspector/analysis/walk/walk.h"

#define NO_CLASS UINT32_MAX

// Zero-initialise.
struct class_index {
    const struct heap *heap;  // NULL until it is built
    address_list entries;     // class << 32 | region, ascending
    VECTOR(uint32_t) by_name; // the classes, in the order of their names
};

// Does nothing the second time. The heap's types must be named.
bool class_index_build(struct class_index *index, struct heap_bytes *heap_bytes,
                       struct error *error);
void class_index_free(struct class_index *index);

// The index in heap.classes, or NO_CLASS.
uint32_t class_index_find(const struct class_index *index, const char *name);
// Appends the numbers of the class's regions, ascending.
void class_index_add_regions(const struct class_index *index, uint32_t class_index,
                             address_list *regions);

#endif
