#ifndef INSPECTOR_CLI_SUGGEST_H
#define INSPECTOR_CLI_SUGGEST_H

#include <stddef.h>

// The few names nearest to what was typed, as "a, b or c", or NULL if none is near. The caller
// frees it.
char *suggest(const char *typed, const char *const *names, size_t count);

#endif
