// How an expression that is half typed can go on.
#ifndef INSPECTOR_ANALYSIS_EXPRESSIONS_CONTINUATIONS_H
#define INSPECTOR_ANALYSIS_EXPRESSIONS_CONTINUATIONS_H

#include "inspector/analysis/expressions/expression.h"

// Each adds what `typed` could become. Letter case does not matter in what was typed last.

// `owner` is the value of the first `owner_length` bytes, after which comes a '.' or a '['. If
// there are too many keys to list, `typed` itself is among the results.
void continuations_of_value(struct values *values, struct value owner, const char *typed,
                            size_t owner_length, string_list *found);
// "Shop.Api." for a class, with or without its namespace, and once that is typed its statics.
void continuations_of_static(struct values *values, const char *typed, string_list *found);

#endif
