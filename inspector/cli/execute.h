// Running one request, from checking its words to its exit status.
#ifndef INSPECTOR_CLI_EXECUTE_H
#define INSPECTOR_CLI_EXECUTE_H

#include "inspector/cli/request.h"
#include "inspector/cli/session.h"

enum status {
    STATUS_ANSWERED = 0,
    STATUS_VIOLATION = 1,
    STATUS_USAGE = 2,
    STATUS_UNREADABLE = 3,
    STATUS_PARTIAL = 4,
    STATUS_CANCELLED = 130, // as a shell reports an interrupt
};

// The request has at least one word. The answer goes to `stream`, and all else to stderr.
// `reaches_stdout` if the stream is stdout or its pager.
enum status execute(struct session *session, const struct request *request, FILE *stream,
                    bool reaches_stdout);

// Complains of the error, and returns the status that goes with it.
enum status fail_with(const struct error *error);

#endif
