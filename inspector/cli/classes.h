// The CLASS that a command is given. Every command that takes one comes through here.
#ifndef INSPECTOR_CLI_CLASSES_H
#define INSPECTOR_CLI_CLASSES_H

#include "inspector/analysis/dotnet/class_lookup.h"
#include "inspector/cli/call.h"

#define DERIVED_OPTION                                                                             \
    {                                                                                              \
        "derived", .help = "CLASS matches its subclasses too"                                      \
    }

// After call_inspect. An ambiguous or unknown name is an error; a pattern that matches nothing is
// only a warning. If the target cannot tell whether the class exists, the answer becomes partial.
bool call_find_classes(struct call *call, const char *typed, struct class_pattern *pattern);
// The same for a budget, whose pattern must match something. With --strict that must be loaded.
bool call_find_budget_classes(struct call *call, const char *typed, struct class_pattern *pattern,
                              bool *is_loaded);

// For a command that never stops the process. A class of which that cannot tell is taken on trust.
bool call_find_running_classes(struct call *call, const char *typed, struct arena *arena,
                               struct class_pattern *pattern);

// For a name that SQL has compared as mere text, and found in no object. Warns unless it is a
// class's full name.
void call_doubt_class(struct call *call, const char *name);

// Before call_inspect, for work in the pause: what call_find_classes is likely to give, or else
// every class that the name could mean.
struct class_pattern call_prefetch_classes(struct call *call, const char *typed,
                                           struct arena *arena);

#endif
