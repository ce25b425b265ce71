// What a sleeping thread waits for, as far as a sampled stack alone tells.
#ifndef INSPECTOR_ANALYSIS_DOTNET_SAMPLED_WAITS_H
#define INSPECTOR_ANALYSIS_DOTNET_SAMPLED_WAITS_H

#include "inspector/model/probes.h"

// A name that stands in for the innermost frame, such as "(waits for a lock)".
const char *sampled_wait_name(const sampled_frame_list *frames);

#endif
