// Which holder each live object is charged to, in the same way in several looks.
//
// It is the last field on the object's path, unless that field's memory came and went with the
// objects that have it. So a list of sessions that gets longer answers for their buffers too, while
// a list that gets longer in each of the same sessions answers for itself.
#ifndef INSPECTOR_ANALYSIS_LEAKS_HOLDERS_H
#define INSPECTOR_ANALYSIS_LEAKS_HOLDERS_H

#include "inspector/analysis/leaks/look.h"

// By name, whether that field's objects are charged to whatever holds its owner. The caller frees
// it.
bool *holders_choose(const struct look_names *names, const struct look *first,
                     const struct look *last);
// By branch, the name of the holder that it is charged to. The caller frees it.
uint32_t *holders_of_branches(const struct look *look, const bool *is_passed_up);

#endif
