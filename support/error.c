#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_record(struct error *error, enum error_kind kind, const char *format, ...)
{
    if (!error)
        return;
    // Formatted aside, so that a new cause can quote the old one.
    struct error fresh = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.cause, sizeof fresh.cause, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void error_record_remedy(struct error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->remedy, sizeof error->remedy, format, arguments);
    va_end(arguments);
}
