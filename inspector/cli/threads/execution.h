// The start that the commands on locks, tasks and exceptions share.
#ifndef INSPECTOR_CLI_THREADS_EXECUTION_H
#define INSPECTOR_CLI_THREADS_EXECUTION_H

#include "inspector/cli/call.h"

// Takes the inspection, with `more_parts`, and builds its graph. If the target cannot have `things`
// ("monitors"), says so in a line and leaves `*graph` NULL.
bool call_execution(struct call *call, unsigned more_parts, const char *things,
                    const struct graph **graph);

#endif
