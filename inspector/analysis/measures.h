// The values that budgets are held against.
#ifndef INSPECTOR_ANALYSIS_MEASURES_H
#define INSPECTOR_ANALYSIS_MEASURES_H

#include "inspector/analysis/budget.h"
#include "inspector/analysis/inspection.h"

// MEASURE_PINNED needs what pins_find does, MEASURE_CARDS what card_read does, and the rest the
// object graph.
bool measure_take(struct inspection *inspection, const struct budget *budget, int64_t *value,
                  struct error *error);

#endif
