#include "inspector/cli/request.h"

#include "inspector/analysis/findings/budget.h"
#include "inspector/cli/aliases.h"
#include "inspector/cli/commands.h"

#include <assert.h>

enum {
    KEY_HELP = 'h',
    FIRST_KEY = 0x100 // above every character, so that argp makes no short options
};

const struct command_option COMMON_OPTIONS[] = {
    {"json", .help = "Answer in JSON"},
    {"limit", "N", "Rows in each list; 0 for all (default: 20 in text, all in JSON)",
     .most = INT64_MAX},
    {0},
};

static struct argp_option all_options[MAX_GIVEN_OPTIONS + 2];
static bool is_repeatable[MAX_GIVEN_OPTIONS];
static size_t all_option_count;

void request_free(struct request *request)
{
    vector_free(&request->words);
    vector_free(&request->repeated);
    arena_free(&request->arena);
}

static size_t option_index(const struct request *request, const char *name)
{
    size_t index = 0;
    while (index < request->option_count && strcmp(request->options[index].name, name) != 0)
        index++;
    return index;
}

const char *request_option(const struct request *request, const char *name)
{
    size_t index = option_index(request, name);
    return index < request->option_count ? request->options[index].value : NULL;
}

void request_set_option(struct request *request, const char *name, const char *value)
{
    size_t index = option_index(request, name);
    assert(index < MAX_GIVEN_OPTIONS);
    request->options[index] = (struct given_option){name, value};
    request->option_count += index == request->option_count;
}

bool option_number(const struct command_option *option, const char *text, uint64_t *number,
                   struct error *error)
{
    int64_t quantity = -1;
    const char *end = parse_quantity(text + strspn(text, " \t"), &quantity);
    *number = quantity;
    if (end && !end[strspn(end, " \t\r\n")] && quantity >= 0 && *number >= option->least &&
        *number <= option->most)
        return true;
    if (option->most < INT64_MAX)
        return error_usage(error, "--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                           option->name, option->least, option->most, text);
    return error_usage(error, "--%s takes a number from %" PRIu64 " up, not '%s'", option->name,
                       option->least, text);
}

bool option_accepts(const struct command_option *option, const char *value, struct error *error)
{
    return !option->most || option_number(option, value, &(uint64_t){0}, error);
}

const struct command_option *option_named(const struct command_option *options, const char *name)
{
    for (; options->name; options++)
        if (strcmp(options->name, name) == 0)
            return options;
    return NULL;
}

// Whatever else was given, the request becomes `help COMMAND`.
static void ask_for_help(struct request *request, struct argp_state *state)
{
    char *command = request->words.count ? request->words.items[0] : NULL;
    if (!command && !(state->flags & ARGP_NO_HELP))
        argp_state_help(state, state->out_stream, ARGP_HELP_STD_HELP);
    bool is_json = request_option(request, "json");
    request->words.count = request->option_count = 0;
    if (is_json)
        request_set_option(request, "json", "");
    vector_push(&request->words, "help");
    if (command)
        vector_push(&request->words, command);
    state->next = state->argc;
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == KEY_HELP) {
        ask_for_help(request, state);
        return 0;
    }
    if (key == ARGP_KEY_ARG) {
        const struct alias *alias = request->words.count ? NULL : alias_named(argument);
        if (alias)
            return alias_expand(alias, state, request);
        vector_push(&request->words, argument);
        return 0;
    }
    size_t index = (size_t)key - FIRST_KEY;
    if (index >= all_option_count)
        return ARGP_ERR_UNKNOWN;
    request_set_option(request, all_options[index].name, argument ? argument : "");
    if (is_repeatable[index])
        vector_push(&request->repeated, (struct given_option){all_options[index].name, argument});
    return 0;
}

// `pinspect --help` begins an option's text with the commands that take it.
static const char *describe_option(const struct command_option *option)
{
    static struct arena texts;
    const char *takers = "";
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (option_named(COMMANDS[i]->options, option->name))
            takers = arena_format(&texts, "%s%s%s", takers, *takers ? ", " : "", COMMANDS[i]->name);
    return arena_format(&texts, "%s%s%s", takers, *takers ? ": " : "", option->help);
}

static void add_options(const struct command_option *options)
{
    for (const struct command_option *option = options; option->name; option++) {
        size_t index = 0;
        while (index < all_option_count && strcmp(all_options[index].name, option->name) != 0)
            index++;
        assert(index < MAX_GIVEN_OPTIONS);
        if (index == all_option_count)
            all_options[all_option_count++] = (struct argp_option){
                option->name, FIRST_KEY + index, option->argument, .doc = describe_option(option)};
        is_repeatable[index] |= option->is_repeatable;
        assert(!all_options[index].arg == !option->argument);
    }
}

const struct argp *request_parser(void)
{
    static const struct argp PARSER = {.options = all_options, .parser = parse};
    if (!all_option_count) {
        add_options(COMMON_OPTIONS);
        for (size_t i = 0; i < COMMAND_COUNT; i++)
            add_options(COMMANDS[i]->options);
        // This comes before argp's own, which lists it.
        all_options[all_option_count] =
            (struct argp_option){"help", KEY_HELP, .flags = OPTION_HIDDEN};
    }
    return &PARSER;
}
