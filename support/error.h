// A function that can fail returns false or NULL and fills its last argument.
//
// An error has a kind, which programs act on, and a cause, which people read. Each layer lists its
// own kinds in an errors.h, numbered from its own multiple of 0x100. What the user can do about
// each kind is worded by the command line alone.
#ifndef SUPPORT_ERROR_H
#define SUPPORT_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum support_error {
    ERROR_UNREADABLE, // the target, or a file that it needs, cannot be read; no more is known
    ERROR_USAGE,      // the request itself is wrong
    ERROR_CANCELLED,
    ERROR_FILE_SIZE_LIMIT,
    ERROR_DISK_FULL,
    ERROR_CANNOT_CREATE_FILE,
    ERROR_NOT_A_REGULAR_FILE,
    ERROR_OUT_OF_MEMORY,
    ERROR_GROUP_IS_FULL, // too little is left under a control group's memory limit
    ERROR_MACHINE_IS_FULL,
    ERROR_NO_SCRATCH_ROOM,
    ERROR_FILE_IS_MEMORY,
};

// Both texts start in lower case and end without a full stop.
struct error {
    int kind;
    char cause[1024];
    char remedy[512]; // set by the command line only, in place of the kind's usual remedy
};

// Accepts a NULL `error`. The new cause may quote the old one.
void error_record(struct error *error, int kind, const char *format, ...) PRINTF_LIKE(3);

// These are false, so that `return error_raise(error, ...)` fails in one statement.
#define error_raise(error, kind, ...) (error_record(error, kind, __VA_ARGS__), error_failed())
#define error_set(error, ...) error_raise(error, ERROR_UNREADABLE, __VA_ARGS__)
#define error_usage(error, ...) error_raise(error, ERROR_USAGE, __VA_ARGS__)

static inline bool error_failed(void)
{
    return false;
}

// Keeps the cause, for a caller that knows better what kind of failure it was. Always false.
static inline bool error_refine(struct error *error, int kind)
{
    if (error)
        error->kind = kind;
    return false;
}

#endif
