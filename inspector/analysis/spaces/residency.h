// How much of the process's memory is the collector's, and how much is not.
#ifndef INSPECTOR_ANALYSIS_SPACES_RESIDENCY_H
#define INSPECTOR_ANALYSIS_SPACES_RESIDENCY_H

#include "inspector/model/heap.h"

// Fills heap.residency unless it is known already. Needs PART_AREAS, and no pause.
const struct residency *residency_measure(struct heap *heap);

uint64_t residency_managed(const struct residency *residency);
// What no space, table or stack accounts for: code, malloc, mapped files.
uint64_t residency_native(const struct residency *residency);

#endif
