// Dead objects that may still own native memory, since their finalizers have not run.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_NATIVE_OWNERS_H
#define INSPECTOR_ANALYSIS_FINDINGS_NATIVE_OWNERS_H

#include "inspector/analysis/capture/inspection.h"

// The class with the most such objects, the program's own before the framework's. It has no name if
// no class has more than a few. Needs PART_FINALIZERS.
bool native_owners_find(struct inspection *inspection, struct class_tally *owners,
                        struct error *error);

#endif
