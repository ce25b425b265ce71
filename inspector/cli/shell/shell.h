// Reading commands: from a user at a terminal, or from a script.
#ifndef INSPECTOR_CLI_SHELL_SHELL_H
#define INSPECTOR_CLI_SHELL_SHELL_H

#include "inspector/cli/execute.h"

// Reads `script`, or stdin if that is NULL. `defaults` has the options given for every command.
enum status shell_run(struct session *session, const struct request *defaults, const char *script);

// Its two halves. `name` is what complaints call the script, or NULL.
enum status script_run(struct session *session, const struct request *defaults, FILE *input,
                       const char *name);
enum status terminal_run(struct session *session, const struct request *defaults);

#endif
