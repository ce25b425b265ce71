// A profile's methods, lines and waits, from its stacks.
#ifndef INSPECTOR_ANALYSIS_PROFILE_TIME_SUMS_H
#define INSPECTOR_ANALYSIS_PROFILE_TIME_SUMS_H

#include "inspector/analysis/profile/time_profile.h"

// `stacks` are told apart by their lines. The profile's `samples` and `threads` are set already.
void time_profile_sum_up(struct time_profile *profile, const timed_stack_list *stacks);

#endif
