#include "inspector/cli/commands.h"

#include "inspector/cli/aliases.h"
#include "inspector/cli/suggest.h"

// In the order of `help`, with the heading of each group. Each is declared in its file under
// commands/.
// clang-format off
#define EACH_COMMAND(COMMAND) \
    COMMAND(DIAGNOSE, "What is wrong?") \
    COMMAND(SUMMARY, "Where does the memory go?") \
    COMMAND(HISTOGRAM, NULL) \
    COMMAND(OBJECTS, NULL) \
    COMMAND(WASTE, NULL) \
    COMMAND(NATIVE, NULL) \
    COMMAND(ASSEMBLIES, NULL) \
    COMMAND(BLOCKS, NULL) \
    COMMAND(PRINT, "What is in it?") \
    COMMAND(STATICS, NULL) \
    COMMAND(OBJECT, NULL) \
    COMMAND(SQL, NULL) \
    COMMAND(RETAINED, "What keeps it alive?") \
    COMMAND(WHY, NULL) \
    COMMAND(REFERRERS, NULL) \
    COMMAND(GRAPH, NULL) \
    COMMAND(ROOTS, NULL) \
    COMMAND(HANDLES, NULL) \
    COMMAND(FINALIZERS, NULL) \
    COMMAND(SNAPSHOT, "What grew?") \
    COMMAND(DIFF, NULL) \
    COMMAND(THREADS, "Why does it hang, or why did it crash?") \
    COMMAND(LOCKS, NULL) \
    COMMAND(TASKS, NULL) \
    COMMAND(EXCEPTIONS, NULL) \
    COMMAND(CPU, "Why is it slow?") \
    COMMAND(DESCRIPTORS, "Which files and sockets are open?") \
    COMMAND(SITES, "Who allocates, and what does each pause cost?") \
    COMMAND(PAUSES, NULL) \
    COMMAND(PINS, "What is pinned, and what is marked?") \
    COMMAND(NURSERY, NULL) \
    COMMAND(CARDS, NULL) \
    COMMAND(WATCH, NULL) \
    COMMAND(VERIFY, "Is it sound, and within budget?") \
    COMMAND(CHECK, NULL) \
    COMMAND(PROMOTIONS, "What did libtenure record?") \
    COMMAND(TRACE, NULL) \
    COMMAND(MONITOR, "What happens when nobody is watching?") \
    COMMAND(PS, NULL) \
    COMMAND(REPORT, "What can I send to someone?") \
    COMMAND(EXPORT, NULL) \
    COMMAND(REFRESH, "In the shell") \
    COMMAND(HELP, NULL) \
    COMMAND(QUIT, NULL)
// clang-format on

#define DECLARE(name, heading) extern const struct command name##_COMMAND;
#define LIST(name, heading) &name##_COMMAND,
#define HEADING(name, heading) heading,

EACH_COMMAND(DECLARE)
const struct command *const COMMANDS[] = {EACH_COMMAND(LIST)};
static const char *const HEADINGS[] = {EACH_COMMAND(HEADING)};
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

void commands_list(text_buffer *text)
{
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        const struct command *command = COMMANDS[i];
        if (HEADINGS[i])
            text_format(text, "%s%s\n", i ? "\n" : "", HEADINGS[i]);
        text_format(text, "  %s %-*s %s\n", command->name, 20 - (int)strlen(command->name),
                    command->least_arguments ? command->arguments : "", command->summary);
    }
}
