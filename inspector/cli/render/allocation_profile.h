// A sampled profile of allocations as text, as JSON, and as folded stacks.
#ifndef INSPECTOR_CLI_RENDER_ALLOCATION_PROFILE_H
#define INSPECTOR_CLI_RENDER_ALLOCATION_PROFILE_H

#include "inspector/analysis/profile/allocation_profile.h"
#include "inspector/cli/call.h"

void render_allocation_profile(const struct call *call, const struct allocation_profile *profile);

// What flame-graph tools read: for each site a line of its frames, outermost first, and its class,
// joined by semicolons; then its bytes.
void append_folded_stacks(text_buffer *text, const struct allocation_profile *profile);

#endif
