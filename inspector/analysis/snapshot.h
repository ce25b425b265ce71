// Saving an inspection as a file that answers every command. See docs/snapshot-format.md.
#ifndef INSPECTOR_ANALYSIS_SNAPSHOT_H
#define INSPECTOR_ANALYSIS_SNAPSHOT_H

#include "inspector/analysis/inspection.h"
#include "support/draft.h"

struct snapshot_size {
    uint64_t length;  // of the file
    uint64_t written; // what is left without the holes
};

// Writes and commits `draft`. Needs EXTENT_WHOLE and PART_ALL.
bool snapshot_write(struct inspection *inspection, struct draft *draft, struct snapshot_size *size,
                    struct error *error);

#endif
