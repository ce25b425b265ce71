// The values that budgets are held against.
#ifndef INSPECTOR_ANALYSIS_MEASURES_H
#define INSPECTOR_ANALYSIS_MEASURES_H

#include "inspector/analysis/budget.h"
#include "inspector/analysis/inspection.h"

// Needs EXTENT_GRAPH, with every root, and PART_CARDS for MEASURE_CARDS.
bool measure_take(struct inspection *inspection, const struct budget *budget, int64_t *value,
                  struct error *error);

#endif
