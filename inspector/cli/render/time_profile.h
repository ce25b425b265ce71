// Where the time went, as text and JSON.
#ifndef INSPECTOR_CLI_RENDER_TIME_PROFILE_H
#define INSPECTOR_CLI_RENDER_TIME_PROFILE_H

#include "inspector/analysis/profile/time_profile.h"
#include "inspector/cli/call.h"

void render_time_profile(const struct call *call, const struct time_profile *profile);

#endif
