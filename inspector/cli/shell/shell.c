#include "inspector/cli/shell/shell.h"

#include <errno.h>
#include <unistd.h>

static bool check_defaults(const struct request *defaults, struct error *error)
{
    for (size_t i = 0; i < defaults->option_count; i++) {
        const struct given_option *given = &defaults->options[i];
        const struct command_option *option = option_named(COMMON_OPTIONS, given->name);
        if (!option)
            return error_usage(error, "--%s belongs after the command that takes it", given->name);
        if (!option_accepts(option, given->value, error))
            return false;
    }
    return true;
}

enum status shell_run(struct session *session, const struct request *defaults, const char *script)
{
    struct error error = {0};
    if (!check_defaults(defaults, &error))
        return fail_with(&error);
    bool is_file = script && strcmp(script, "-") != 0;
    FILE *input = is_file ? fopen(script, "re") : stdin;
    if (!input) {
        complain("cannot open the script %s: %s", script, strerror(errno));
        return STATUS_USAGE;
    }
    struct shortcuts shortcuts = {0};
    session->keeps_copy = true;
    session->shortcuts = &shortcuts;
    session->script = input;
    enum status status;
    if (!session_decoder(session, &error))
        status = fail_with(&error);
    else if (!script && isatty(STDIN_FILENO))
        status = terminal_run(session, defaults);
    else
        status = script_run(session, defaults, input, is_file ? script : NULL);
    session->shortcuts = NULL;
    session->script = NULL;
    shortcuts_free(&shortcuts);
    if (is_file)
        fclose(input);
    return status;
}
