// The allocation sites that a collector recorded itself.
#ifndef INSPECTOR_ANALYSIS_PROFILE_RECORDED_SITES_H
#define INSPECTOR_ANALYSIS_PROFILE_RECORDED_SITES_H

#include "inspector/model/records.h"

// Puts the sites with most bytes first, and the methods with most calls.
void recorded_sites_rank(const struct records *records);

#endif
