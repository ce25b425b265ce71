// From a line of the shell or of a script to a request.
#ifndef INSPECTOR_CLI_SHELL_LINE_H
#define INSPECTOR_CLI_SHELL_LINE_H

#include "inspector/cli/request.h"
#include "inspector/cli/shell/redirect.h"

enum {
    MAX_LINE_LENGTH = 1 << 16,
    MAX_LINE_WORDS = 1024
};

// `request` starts as the defaults, and has no words if the line is blank. Complains, and returns
// false, if the line is wrong. Either way the caller releases the request, which holds the
// redirection's texts too.
bool line_parse(const char *line, struct request *request, struct redirection *redirection);

#endif
