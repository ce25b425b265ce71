// Putting a collector's own records of promotions and traced objects in order.
#ifndef INSPECTOR_ANALYSIS_SPACES_HISTORY_H
#define INSPECTOR_ANALYSIS_SPACES_HISTORY_H

#include "inspector/model/records.h"

// Most bytes first.
void history_sort_promotions(const struct records *records);

struct object_history {
    VECTOR(struct trace_event) events; // oldest first
    VECTOR(uint64_t) traced_ids;       // every allocation that has events
};

struct object_history history_of_object(const struct records *records, uint64_t id);
void object_history_free(struct object_history *history);

#endif
