// A function that can fail returns false or NULL and fills its last argument.
#ifndef SUPPORT_ERROR_H
#define SUPPORT_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum error_kind {
    ERROR_UNREADABLE, // the target, or a file that it needs, cannot be read
    ERROR_USAGE,      // the request itself is wrong
    ERROR_CANCELLED,
};

// Both texts start in lower case and end without a full stop.
struct error {
    enum error_kind kind;
    char cause[1024];
    char remedy[512]; // may be empty
};

// Both accept a NULL `error`. Recording a cause clears the remedy.
void error_record(struct error *error, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
void error_record_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2);

// These are false, so that `return error_set(error, ...)` fails in one statement.
#define error_set(error, ...) (error_record(error, ERROR_UNREADABLE, __VA_ARGS__), error_failed())
#define error_usage(error, ...) (error_record(error, ERROR_USAGE, __VA_ARGS__), error_failed())
#define error_remedy(error, ...) (error_record_remedy(error, __VA_ARGS__), error_failed())

static inline bool error_failed(void)
{
    return false;
}

#endif
