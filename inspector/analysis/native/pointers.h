// Finding the fields that point at malloc's blocks.
#ifndef INSPECTOR_ANALYSIS_NATIVE_POINTERS_H
#define INSPECTOR_ANALYSIS_NATIVE_POINTERS_H

#include "inspector/analysis/walk/census.h"
#include "inspector/decoder/malloc/malloc_heap.h"

// In the pause: copies the large arrays that may hold pointers, which a graph has no need of.
void native_pointers_prepare(struct heap_bytes *heap_bytes, const struct malloc_heap *blocks);

// Fills the `fields` and `pointers` of heap.native. For now a pointer's block is an index in
// `blocks`. They come sorted by it.
bool native_pointers_find(struct heap_bytes *heap_bytes, const struct census *census,
                          const struct malloc_heap *blocks, struct error *error);

#endif
