// The values that budgets are held against.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_MEASURES_H
#define INSPECTOR_ANALYSIS_FINDINGS_MEASURES_H

#include "inspector/analysis/capture/inspection.h"
#include "inspector/analysis/findings/budget.h"

// MEASURE_PINNED needs what pins_find does, MEASURE_CARDS what card_read does, and the rest the
// object graph.
bool measure_take(struct inspection *inspection, const struct budget *budget, int64_t *value,
                  struct error *error);

#endif
