// Other names for commands: those of the SOS debugger extension, with its flags, and a few more.
#ifndef INSPECTOR_CLI_ALIASES_H
#define INSPECTOR_CLI_ALIASES_H

#include "inspector/cli/request.h"

struct alias {
    const char *name;
    const char *command;
    const char *flags; // each between spaces
};

extern const struct alias ALIASES[];
extern const size_t ALIAS_COUNT;

// Whether `typed` is `name`, in any case and with or without SOS's leading '!'.
bool is_spelling_of(const char *typed, const char *name);
const struct alias *alias_named(const char *typed);

// Starts the request with the alias's command, and takes its flags out of the words still to be
// parsed, where argp would see clusters of short options. Complains if one is wrong.
error_t alias_expand(const struct alias *alias, struct argp_state *state, struct request *request);

#endif
