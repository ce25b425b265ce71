// Other holders that must let go too, before a group of objects is freed.
#ifndef INSPECTOR_ANALYSIS_BLAME_CO_HOLDERS_H
#define INSPECTOR_ANALYSIS_BLAME_CO_HOLDERS_H

#include "inspector/analysis/blame/blame.h"
#include "inspector/analysis/blame/ownership.h"
#include "inspector/analysis/graph/retention.h"

// Those that hold at least half of `members`, judged on a sample, and are not `first` again. The
// members are of one class.
bool co_holders_find(struct ownership *ownership, const struct retention *retention,
                     const preorder_list *members, const struct blame *first, blame_list *others,
                     struct error *error);

#endif
