// From the sums of sampling to the sites and classes of a profile.
#ifndef INSPECTOR_ANALYSIS_PROFILE_ESTIMATES_H
#define INSPECTOR_ANALYSIS_PROFILE_ESTIMATES_H

#include "inspector/analysis/profile/site_table.h"

// If the nursery was surveyed, the survey says how much of each kind there was, and the hits only
// share that out among the sites.
void estimates_fill_profile(struct site_table *table, bool was_surveyed,
                            struct allocation_profile *profile);

#endif
