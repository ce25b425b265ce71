// A line of the shell or of a script: its request, and where its answer goes.
#ifndef INSPECTOR_CLI_SHELL_LINE_H
#define INSPECTOR_CLI_SHELL_LINE_H

#include "inspector/cli/execute.h"
#include "inspector/cli/request.h"

#include <stdio.h>

enum {
    MAX_LINE_LENGTH = 1 << 16,
    MAX_LINE_WORDS = 1024
};

// Both are NULL if the answer goes where answers usually do.
struct redirection {
    const char *command; // for sh(1)
    const char *path;
};

static inline bool is_redirected(const struct redirection *redirection)
{
    return redirection->command || redirection->path;
}

// `request` starts as the defaults, and has no words if the line is blank. Complains, and returns
// false, if the line is wrong. Either way the caller releases the request, which holds the
// redirection's texts too.
bool line_parse(const char *line, struct request *request, struct redirection *redirection);

// Output that goes to the terminal if it fits on one screen, and to the user's pager if not.
// Writing fails once the pager has been left or the command is cancelled. fclose waits for the
// pager. The caller must survive SIGPIPE.
FILE *pager_open(void);

// A file appears only once the answer is whole or partial; after a failure it is as it was.
enum status execute_redirected(struct session *session, const struct request *request,
                               const struct redirection *redirection);

#endif
