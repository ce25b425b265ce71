// What the objects that wait for their finalizers keep in memory.
#ifndef INSPECTOR_ANALYSIS_THREADS_BACKLOG_H
#define INSPECTOR_ANALYSIS_THREADS_BACKLOG_H

#include "inspector/analysis/graph/retention.h"

// The bytes that no other root reaches. That is more than the sum of what each of them retains, if
// they share objects.
bool backlog_retained_bytes(const struct retention *retention, uint64_t *bytes,
                            struct error *error);

#endif
