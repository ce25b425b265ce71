// What `objects` shares with `histogram`.
#ifndef INSPECTOR_CLI_COMMANDS_OBJECTS_H
#define INSPECTOR_CLI_COMMANDS_OBJECTS_H

#include "inspector/analysis/walk/listing.h"
#include "inspector/cli/call.h"

#define MIN_OPTION                                                                                 \
    {                                                                                              \
        "min", "BYTES", "Only objects of this size or more", .most = INT64_MAX                     \
    }

// Inspects the target, and sums the objects that --min and --live leave.
bool call_tally_listed_types(struct call *call, tally_list *by_type);

#endif
