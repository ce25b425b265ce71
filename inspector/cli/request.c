#include "inspector/cli/request.h"

#include "inspector/analysis/findings/budget.h"
#include "inspector/cli/aliases.h"
#include "inspector/cli/render/output.h"

// Above every character, so that argp makes no short option of it.
#define KEY(option) ((option) << 8)

static const struct argp_option OPTIONS[] = {
    {"json", KEY(OPTION_JSON), NULL, 0, "Answer in JSON", 0},
    {"limit", KEY(OPTION_LIMIT), "N", 0,
     "Rows in each list; 0 for all (default: 20 in text, all in JSON)", 0},
    {"live", KEY(OPTION_LIVE), NULL, 0, "histogram, objects, diff: reachable objects only", 0},
    {"last", KEY(OPTION_LAST), NULL, 0, "pins: those of the last collection", 0},
    {"depth", KEY(OPTION_DEPTH), "N", 0, "referrers, graph, retained: how many levels to show", 0},
    {"count", KEY(OPTION_COUNT), "N", 0, "watch: stop after N collections", 0},
    {"baseline", KEY(OPTION_BASELINE), "FILE", 0,
     "check: measure growth since this snapshot or core", 0},
    {"strings", KEY(OPTION_STRINGS), NULL, 0, "report: include the contents of strings", 0},
    {0},
};

void request_free(struct request *request)
{
    vector_free(&request->words);
    arena_free(&request->arena);
}

enum request_option request_option_of(const struct argp_option *entry)
{
    return entry->key / KEY(1);
}

const char *request_option_name(enum request_option option)
{
    const struct argp_option *entry = OPTIONS;
    while (entry->name && entry->key != (int)KEY(option))
        entry++;
    return entry->name;
}

error_t parse_option_number(const char *option, const char *text, uint64_t least, uint64_t most,
                            uint64_t *number)
{
    int64_t quantity = -1;
    const char *end = parse_quantity(text + strspn(text, " \t"), &quantity);
    *number = quantity;
    if (end && !end[strspn(end, " \t\r\n")] && quantity >= 0 && *number >= least && *number <= most)
        return 0;
    if (most < INT64_MAX)
        complain("--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, least,
                 most, text);
    else
        complain("--%s takes a number from %" PRIu64 " up, not '%s'", option, least, text);
    return EINVAL;
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == ARGP_KEY_ARG) {
        const struct alias *alias = request->words.count ? NULL : alias_named(argument);
        if (alias)
            return alias_expand(alias, state, request);
        vector_push(&request->words, argument);
        return 0;
    }
    unsigned option = (unsigned)key >> 8;
    if (key != (int)KEY(option) || !request_option_name(option))
        return ARGP_ERR_UNKNOWN;
    request->options |= option;
    switch (option) {
    case OPTION_LIMIT:
        return parse_option_number("limit", argument, 0, INT64_MAX, &request->limit);
    case OPTION_DEPTH:
        return parse_option_number("depth", argument, 1, MAX_DEPTH, &request->depth);
    case OPTION_COUNT:
        return parse_option_number("count", argument, 1, INT64_MAX, &request->count);
    case OPTION_BASELINE:
        request->baseline = argument;
        return 0;
    default:
        return 0;
    }
}

const struct argp REQUEST_PARSER = {.options = OPTIONS, .parser = parse};
