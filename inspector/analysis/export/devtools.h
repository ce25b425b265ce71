// The live objects as a .heapsnapshot, which the Memory panel of Chrome's DevTools opens.
#ifndef INSPECTOR_ANALYSIS_EXPORT_DEVTOOLS_H
#define INSPECTOR_ANALYSIS_EXPORT_DEVTOOLS_H

#include "inspector/analysis/inspection/inspection.h"
#include "inspector/analysis/values/value.h"
#include "support/atomic_file.h"

struct export_summary {
    struct tally objects;
    uint64_t references, file_bytes;
};

// Commits the file. Strings' contents go in only if there are `values` to read them with, and then
// the inspection must be of EXTENT_WHOLE.
bool devtools_export(struct inspection *inspection, struct values *values, struct atomic_file *file,
                     struct export_summary *summary, struct error *error);

#endif
