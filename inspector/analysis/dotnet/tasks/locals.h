// The arguments and locals that an async method keeps in its state machine.
#ifndef INSPECTOR_ANALYSIS_DOTNET_TASKS_LOCALS_H
#define INSPECTOR_ANALYSIS_DOTNET_TASKS_LOCALS_H

#include "inspector/analysis/values/value.h"

struct local {
    const char *name;  // as in the source; namesakes from other blocks are "i#2", "i#3" and so on
    struct value slot; // for value_follow
};

struct locals {
    VECTOR(struct local) list; // `this`, then the arguments, then the locals
    struct arena arena;
};

// Of an object, or of a struct that lies in one.
bool value_is_state_machine(struct value value);
// With those that lambdas have captured, which the compiler moves to objects of their own.
struct locals locals_read(struct values *values, struct value machine);
void locals_free(struct locals *locals);

#endif
