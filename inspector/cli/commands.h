// The one table of commands, for the command line, the shell and scripts.
#ifndef INSPECTOR_CLI_COMMANDS_H
#define INSPECTOR_CLI_COMMANDS_H

#include "inspector/cli/call.h"

enum {
    ANY_NUMBER = 1 << 30,
    MAX_OPTIONS = 6,
};

struct command {
    const char *name;
    const char *arguments; // as `help` shows them; NULL if there are none
    size_t least_arguments, most_arguments;
    struct command_option options[MAX_OPTIONS + 1]; // its own; all take --json and --limit too
    const char *summary;
    const char *example;
    command_function *run;
    bool shows_lines; // so it says which symbol files were passed over
};

// NOLINTBEGIN(bugprone-macro-parentheses): a declared name cannot be parenthesised
#define COMMAND_EACH_OPTION(option, command)                                                       \
    for (const struct command_option *option = (command)->options; option->name; option++)
// NOLINTEND(bugprone-macro-parentheses)

extern const struct command *const COMMANDS[];
extern const size_t COMMAND_COUNT;

// By its name or an alias. An unknown name is an ERROR_USAGE whose remedy has the nearest ones.
const struct command *command_named(const char *name, struct error *error);

// All that may follow the name: "CLASS [--live]". The caller frees it.
char *command_usage(const struct command *command);
// Adds a line for each command, grouped by the question that it answers.
void commands_list(text_buffer *text);

#endif
