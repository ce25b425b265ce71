#include "inspector/cli/commands.h"

#include "inspector/cli/aliases.h"
#include "inspector/cli/suggest.h"

// In the order of `help`. Each is declared in its file under commands/.
// clang-format off
#define EACH_COMMAND(COMMAND) \
    COMMAND(DIAGNOSE) \
    COMMAND(SUMMARY) \
    COMMAND(HISTOGRAM) \
    COMMAND(OBJECTS) \
    COMMAND(OBJECT) \
    COMMAND(PRINT) \
    COMMAND(STATICS) \
    COMMAND(ASSEMBLIES) \
    COMMAND(WASTE) \
    COMMAND(NURSERY) \
    COMMAND(BLOCKS) \
    COMMAND(PINS) \
    COMMAND(CARDS) \
    COMMAND(ROOTS) \
    COMMAND(HANDLES) \
    COMMAND(FINALIZERS) \
    COMMAND(THREADS) \
    COMMAND(LOCKS) \
    COMMAND(TASKS) \
    COMMAND(EXCEPTIONS) \
    COMMAND(WHY) \
    COMMAND(REFERRERS) \
    COMMAND(RETAINED) \
    COMMAND(GRAPH) \
    COMMAND(SQL) \
    COMMAND(REPORT) \
    COMMAND(EXPORT) \
    COMMAND(VERIFY) \
    COMMAND(CHECK) \
    COMMAND(SNAPSHOT) \
    COMMAND(DIFF) \
    COMMAND(WATCH) \
    COMMAND(PAUSES) \
    COMMAND(PROMOTIONS) \
    COMMAND(SITES) \
    COMMAND(TRACE) \
    COMMAND(REFRESH) \
    COMMAND(HELP) \
    COMMAND(QUIT)
// clang-format on

#define DECLARE(name) extern const struct command name##_COMMAND;
#define LIST(name) &name##_COMMAND,

EACH_COMMAND(DECLARE)
const struct command *const COMMANDS[] = {EACH_COMMAND(LIST)};
const size_t COMMAND_COUNT = COUNT_OF(COMMANDS);

const struct command *command_named(const char *name, struct error *error)
{
    const struct alias *alias = alias_named(name);
    struct name_set names = {0};
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (is_spelling_of(alias ? alias->command : name, COMMANDS[i]->name))
            return COMMANDS[i];
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        name_set_add(&names, COMMANDS[i]->name);
    // The shortest aliases are near to anything.
    for (size_t i = 0; i < ALIAS_COUNT; i++)
        if (strlen(ALIASES[i].name) > 2)
            name_set_add(&names, ALIASES[i].name);
    char *nearest = suggest(name + (name[0] == '!'), names.names, names.count);
    name_set_free(&names);
    error_usage(error, "there is no command '%s'", name);
    if (nearest)
        error_remedy(error, "did you mean %s?", nearest);
    else
        error_remedy(error, "`help` lists the commands");
    free(nearest);
    return NULL;
}

char *command_usage(const struct command *command)
{
    text_buffer usage = {0};
    text_format(&usage, "%s", command->arguments ? command->arguments : "");
    COMMAND_EACH_OPTION(option, command)
        text_format(&usage, "%s[--%s%s%s]", usage.count ? " " : "", option->name,
                    option->argument ? " " : "", option->argument ? option->argument : "");
    return usage.items;
}

struct label command_synopsis(const struct command *command)
{
    struct label synopsis;
    const char *arguments = command->least_arguments ? command->arguments : "";
    snprintf(synopsis.text, sizeof synopsis.text, "%s %s", command->name, arguments);
    return synopsis;
}
