// How two inspections relate: the time between them, and whether comparing them shows growth at
// all.
#ifndef INSPECTOR_ANALYSIS_LEAKS_INTERVAL_H
#define INSPECTOR_ANALYSIS_LEAKS_INTERVAL_H

#include "inspector/model/heap.h"

enum mismatch {
    MISMATCH_NONE, // as far as can be told
    MISMATCH_PROGRAM,
    MISMATCH_RUN,
    MISMATCH_ORDER,
};

struct interval {
    bool has_time;
    int64_t milliseconds;
    enum mismatch mismatch;
};

struct interval interval_between(const struct heap *before, const struct heap *after);
// Fails unless both are of one run, and in this order.
bool interval_require(const struct heap *earlier, const struct heap *later, struct error *error);

// The assembly that a runtime was given, or else the executable; never an argument, which may be a
// secret. The caller frees it.
char *program_name(const char *command_line);

#endif
