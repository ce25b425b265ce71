// Sending one line's answer to a command or a file.
#ifndef INSPECTOR_CLI_SHELL_REDIRECT_H
#define INSPECTOR_CLI_SHELL_REDIRECT_H

#include "inspector/cli/execute.h"

// Both are NULL if the answer goes where answers usually do.
struct redirection {
    const char *command; // for sh(1)
    const char *path;
};

static inline bool is_redirected(const struct redirection *redirection)
{
    return redirection->command || redirection->path;
}

// A file appears only once the answer is whole or partial; after a failure it is as it was.
enum status execute_redirected(struct session *session, const struct request *request,
                               const struct redirection *redirection);

#endif
