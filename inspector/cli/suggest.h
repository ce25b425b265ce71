#ifndef INSPECTOR_CLI_SUGGEST_H
#define INSPECTOR_CLI_SUGGEST_H

#include "inspector/analysis/walk/class_pattern.h"
#include "inspector/cli/call.h"

// For every command that takes a class.
#define DERIVED_OPTION                                                                             \
    {                                                                                              \
        "derived", .help = "CLASS matches its subclasses too"                                      \
    }

static inline struct class_pattern call_class_pattern(const struct call *call, const char *text)
{
    return (struct class_pattern){text, call_has(call, "derived")};
}

// If no loaded class matches `pattern`, says so on stderr with the nearest names.
void suggest_class(const struct call *call, struct class_pattern pattern);

// The few names nearest to what was typed, as "a, b or c", or NULL if none is near. The caller
// frees it.
char *suggest(const char *typed, const char *const *names, size_t count);

#endif
