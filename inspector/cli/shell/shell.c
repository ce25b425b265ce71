#include "inspector/cli/shell/shell.h"

#include <errno.h>
#include <unistd.h>

enum status shell_run(struct session *session, const struct request *defaults, const char *script)
{
    unsigned foreign = defaults->options & ~OPTIONS_OF_ALL;
    if (foreign) {
        complain("--%s belongs after the command that takes it",
                 request_option_name(foreign & -foreign));
        return STATUS_USAGE;
    }
    bool is_file = script && strcmp(script, "-") != 0;
    FILE *input = is_file ? fopen(script, "re") : stdin;
    if (!input) {
        complain("cannot open the script %s: %s", script, strerror(errno));
        return STATUS_USAGE;
    }
    struct shortcuts shortcuts = {0};
    session->keeps_copy = true;
    session->shortcuts = &shortcuts;
    struct error error = {0};
    enum status status;
    if (!session_decoder(session, &error))
        status = fail_with(&error);
    else if (!script && isatty(STDIN_FILENO))
        status = terminal_run(session, defaults);
    else
        status = script_run(session, defaults, input, is_file ? script : NULL);
    session->shortcuts = NULL;
    shortcuts_free(&shortcuts);
    if (is_file)
        fclose(input);
    return status;
}
