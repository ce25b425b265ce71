// The arguments and locals of an async method.
#ifndef INSPECTOR_CLI_THREADS_LOCALS_H
#define INSPECTOR_CLI_THREADS_LOCALS_H

#include "inspector/analysis/values/value.h"
#include "inspector/cli/call.h"

// Below the name of a frame.
#define VARIABLE_INDENT "             "

// Each in a line of its own below a frame, or in JSON as `locals`. Needs call_values.
void show_locals(const struct call *call, struct value machine);
// One variable, in a line or as a member of the JSON object that is open.
void show_variable(const struct call *call, const char *name, struct value value);
// If `count` of them are more than the limit.
void print_variables_left_out(const struct call *call, uint64_t count);

#endif
