#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_record(struct error *error, int kind, const char *format, ...)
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
