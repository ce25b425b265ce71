// How much of the process's memory is the collector's, and how much is not.
#ifndef INSPECTOR_ANALYSIS_SPACES_RESIDENCY_H
#define INSPECTOR_ANALYSIS_SPACES_RESIDENCY_H

#include "inspector/model/heap.h"

// Fills heap.residency unless it is known already. Needs PART_AREAS, and no pause.
const struct residency *residency_measure(struct heap *heap);

uint64_t residency_managed(const struct residency *residency);
// What no space, table, stack or file accounts for: malloc, compiled code, shared memory.
uint64_t residency_native(const struct residency *residency);

// Whether the native rest has the mapped files in it, as it does in an old snapshot.
static inline bool residency_mixes_files(const struct residency *residency)
{
    return !residency->has_files && !residency->is_from_core;
}

// The native rest in a form that can be compared with that of `other`.
uint64_t residency_native_like(const struct residency *residency, const struct residency *other);

#endif
