// The one table of commands, for the command line, the shell and scripts.
#ifndef INSPECTOR_CLI_COMMANDS_H
#define INSPECTOR_CLI_COMMANDS_H

#include "inspector/cli/call.h"

enum {
    ANY_NUMBER = 1 << 30
};

struct command {
    const char *name;
    const char *usage; // what follows the name
    const char *summary;
    const char *example;
    size_t least_arguments, most_arguments;
    unsigned options; // of enum request_option
    command_function *run;
};

extern const struct command COMMANDS[];
extern const size_t COMMAND_COUNT;

static inline bool command_takes(const struct command *command, enum request_option option)
{
    return (command->options | OPTIONS_OF_ALL) & option;
}

// By its name or an alias. An unknown name is an ERROR_USAGE whose remedy has the nearest ones.
const struct command *command_named(const char *name, struct error *error);

command_function run_summary, run_histogram, run_objects, run_object, run_nursery, run_blocks,
    run_pins, run_cards, run_roots, run_handles, run_finalizers, run_threads, run_why,
    run_referrers, run_retained, run_graph, run_report, run_verify, run_check, run_snapshot,
    run_diff, run_watch, run_promotions, run_sites, run_trace, run_refresh, run_help, run_quit;

#endif
