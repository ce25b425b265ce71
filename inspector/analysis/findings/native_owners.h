// Dead objects that still own native memory, since their finalizers have not run.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_NATIVE_OWNERS_H
#define INSPECTOR_ANALYSIS_FINDINGS_NATIVE_OWNERS_H

#include "inspector/analysis/inspection/inspection.h"

// Gives each of heap.finalizers the size of the blocks from malloc that only its object points to,
// directly or through a small block. In a large class, a sample stands for the rest. A snapshot has
// no native memory, and keeps the sizes that it was written with.
void native_owners_measure(struct heap_bytes *heap_bytes);

// The class whose dead objects own the most, with their number and the native bytes. It has no name
// unless they own a good part of `native_bytes`. Needs PART_FINALIZERS.
bool native_owners_find(struct inspection *inspection, uint64_t native_bytes,
                        struct class_tally *owners, struct error *error);

#endif
