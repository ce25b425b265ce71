// The files that commands write, and what they may replace.
#ifndef INSPECTOR_CLI_DESTINATION_H
#define INSPECTOR_CLI_DESTINATION_H

#include "inspector/cli/call.h"
#include "support/atomic_file.h"

enum file_kind {
    FILE_SNAPSHOT,
    FILE_REPORT,
    FILE_EXPORT,
    FILE_FOLDED,
    FILE_TEXT, // a command's answer, which may be JSON
    FILE_CORE,
    FILE_OTHER,
};

// Whether `path` is free, empty or of this kind, and none of the files that the call reads.
bool destination_check(struct call *call, const char *path, enum file_kind kind);

// Starts a file that the command writes. Call it first, so that a wrong name costs no pause. For
// "-" the file goes to standard output, and the command's own answer to standard error.
struct atomic_file *destination_open(struct call *call, const char *path, enum file_kind kind);

bool destination_is_standard_output(const char *path);
// What messages call the file: "standard output", or its name made safe to show.
const char *destination_name(struct arena *arena, const char *path);

#endif
