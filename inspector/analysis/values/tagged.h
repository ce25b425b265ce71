// Telling what a tagged value holds.
#ifndef INSPECTOR_ANALYSIS_VALUES_TAGGED_H
#define INSPECTOR_ANALYSIS_VALUES_TAGGED_H

#include "inspector/analysis/values/value.h"

// A VALUE_TAGGED slot as the reference, number or constant that it holds; any other as it is.
struct value value_untag(struct values *values, struct value slot);

#endif
