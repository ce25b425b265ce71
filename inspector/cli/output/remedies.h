// What the user can do about each kind of error.
#ifndef INSPECTOR_CLI_OUTPUT_REMEDIES_H
#define INSPECTOR_CLI_OUTPUT_REMEDIES_H

#include "support/error.h"

// Empty if there is nothing to advise.
const char *remedy_for(const struct error *error);

// Whether the request was at fault, rather than the target.
bool error_is_usage(const struct error *error);

static inline bool error_is_about_target(const struct error *error)
{
    return error->kind != ERROR_CANCELLED && !error_is_usage(error);
}

// Words a remedy for the error that was just recorded. The macro is false, like error_raise.
void error_record_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2);
#define error_remedy(error, ...) (error_record_remedy(error, __VA_ARGS__), error_failed())

#endif
