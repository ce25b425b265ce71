// One command with its arguments and options, from the command line or from a line of the shell.
#ifndef INSPECTOR_CLI_REQUEST_H
#define INSPECTOR_CLI_REQUEST_H

#include "support/vector.h"

#include <argp.h>

enum {
    MAX_DEPTH = 1000
};

// Options that only some commands take. All take --json and --limit.
enum request_option {
    OPTION_LIVE = 1 << 0,
    OPTION_LAST = 1 << 1,
    OPTION_DEPTH = 1 << 2,
    OPTION_COUNT = 1 << 3,
    OPTION_BASELINE = 1 << 4,
    OPTION_STRINGS = 1 << 5,
    OPTION_JSON = 1 << 6,
    OPTION_LIMIT = 1 << 7,
    OPTIONS_OF_ALL = OPTION_JSON | OPTION_LIMIT,
};

// Zero-initialise. The strings are in `arena`, or are the caller's.
struct request {
    VECTOR(char *) words; // the command, then its arguments
    unsigned options;     // those given
    uint64_t limit, depth, count;
    const char *baseline;
    struct arena arena;
};

void request_free(struct request *request);

// Its input is a struct request. Needs ARGP_IN_ORDER.
extern const struct argp REQUEST_PARSER;
enum request_option request_option_of(const struct argp_option *entry);

// The long name of an option, without its dashes.
const char *request_option_name(enum request_option option);

// A whole number from `least` to `most`, with K, M or G if need be. Else complains, naming
// `option`.
error_t parse_option_number(const char *option, const char *text, uint64_t least, uint64_t most,
                            uint64_t *number);

#endif
