// Which holder each live object is charged to, in the same way in several inspections.
//
// It is the last field on the object's path, unless that field's memory came and went with the
// objects that have it. So a list of sessions that gets longer is charged with their buffers too,
// while a list that gets longer in each of the same sessions is charged itself.
#ifndef INSPECTOR_ANALYSIS_LEAKS_HOLDERS_H
#define INSPECTOR_ANALYSIS_LEAKS_HOLDERS_H

#include "inspector/analysis/leaks/holder_table.h"

// By name, whether that field's objects are charged to whatever holds its owner. The caller frees
// it.
bool *holders_choose(const struct holder_names *names, const struct holder_table *first,
                     const struct holder_table *last);
// By branch, the name of the holder that it is charged to. The caller frees it.
uint32_t *holders_of_branches(const struct holder_table *table, const bool *is_passed_up);

#endif
