// One command with its arguments and options, from the command line or from a line of the shell.
#ifndef INSPECTOR_CLI_REQUEST_H
#define INSPECTOR_CLI_REQUEST_H

#include "support/vector.h"

#include <argp.h>

enum {
    MAX_DEPTH = 1000,
    MAX_GIVEN_OPTIONS = 48, // more than all commands have together
};

// Commands that share an option's name agree on whether it has an argument.
struct command_option {
    const char *name;
    const char *argument; // as `help` shows it; NULL for a switch
    const char *help;
    uint64_t least, most; // the argument is a number if `most` is set
    bool is_repeatable;   // otherwise the last one counts
};

// Zero-initialise. The strings are in `arena`, or are the caller's.
struct request {
    VECTOR(char *) words; // the command, then its arguments
    struct given_option {
        const char *name, *value;
    } options[MAX_GIVEN_OPTIONS];
    size_t option_count;
    VECTOR(struct given_option) repeated; // each time that a repeatable option was given
    struct arena arena;
};

void request_free(struct request *request);

// What was given with an option: "" for a switch, and NULL if the option is absent.
const char *request_option(const struct request *request, const char *name);
void request_set_option(struct request *request, const char *name, const char *value);

// --json and --limit, and an empty entry.
extern const struct command_option COMMON_OPTIONS[];

// Knows the options of every command, since they may come before its name. Its input is a struct
// request, and it must be run with ARGP_IN_ORDER.
const struct argp *request_parser(void);

// Looks in a list that ends with an empty entry. NULL if it is not there.
const struct command_option *option_named(const struct command_option *options, const char *name);
bool option_accepts(const struct command_option *option, const char *value, struct error *error);
// A whole number in the option's range, with K, M or G if need be.
bool option_number(const struct command_option *option, const char *text, uint64_t *number,
                   struct error *error);

#endif
