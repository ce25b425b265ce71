// Splitting the memory outside the managed heap by its use. It needs PART_AREAS, and for the
// pointers PART_STATICS and EXTENT_GRAPH.
#ifndef INSPECTOR_ANALYSIS_NATIVE_NATIVE_MEMORY_H
#define INSPECTOR_ANALYSIS_NATIVE_NATIVE_MEMORY_H

#include "inspector/analysis/walk/census.h"
#include "inspector/decoder/malloc/malloc_heap.h"

// The part that needs the pause. The caller frees `blocks` even if it fails.
bool native_read_blocks(struct heap_bytes *heap_bytes, struct malloc_heap *blocks,
                        struct error *error);
// Fills heap.native. `blocks` may be all zeros, and `census` is needed only if they were walked.
bool native_measure(struct heap_bytes *heap_bytes, const struct census *census,
                    const struct malloc_heap *blocks, struct error *error);

// Whether the blocks are from glibc's malloc, and from no other.
static inline bool native_knows_allocator(const struct native_memory *native)
{
    return native->is_walked && native->allocator && strcmp(native->allocator, "glibc") == 0;
}

struct native_tally native_kind(const struct native_memory *native, enum native_use use);
struct native_tally native_unowned(const struct native_memory *native);

#endif
