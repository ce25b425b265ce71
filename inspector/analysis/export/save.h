// Saving an inspection as a file that answers every command. See docs/snapshot-format.md.
#ifndef INSPECTOR_ANALYSIS_EXPORT_SAVE_H
#define INSPECTOR_ANALYSIS_EXPORT_SAVE_H

#include "inspector/analysis/inspection/inspection.h"
#include "inspector/snapshot/file.h"

// Writes and commits `file`. Needs EXTENT_WHOLE and PART_ALL.
bool snapshot_write(struct inspection *inspection, struct atomic_file *file,
                    struct snapshot_size *size, struct error *error);

#endif
