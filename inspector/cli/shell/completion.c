#include "inspector/cli/shell/completion.h"

#include "inspector/analysis/findings/budget.h"
#include "inspector/cli/aliases.h"
#include "inspector/cli/commands.h"

#include <glob.h>

struct search {
    const char *typed;
    string_list found;
};

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static void offer(struct search *search, const char *prefix, const char *name)
{
    char *candidate = memory_format("%s%s", prefix, name);
    if (starts_with(candidate, search->typed))
        vector_push(&search->found, candidate);
    else
        free(candidate);
}

// Aliases are offered only where no command fits, so that they never get in a command's way.
static void offer_commands(struct search *search)
{
    const char *prefix = search->typed[0] == '!' ? "!" : "";
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        offer(search, prefix, COMMANDS[i]->name);
    if (!search->found.count || *prefix)
        for (size_t i = 0; i < ALIAS_COUNT; i++)
            offer(search, prefix, ALIASES[i].name);
}

static void offer_options(struct search *search, const struct command *command,
                          const struct alias *alias)
{
    char *flags = memory_format("%s", alias ? alias->flags : ""), *rest = flags;
    for (const char *flag; (flag = strtok_r(rest, " ", &rest));)
        offer(search, "", flag);
    free(flags);
    for (const struct command_option *option = COMMON_OPTIONS; option->name; option++)
        offer(search, "--", option->name);
    COMMAND_EACH_OPTION(option, command)
        offer(search, "--", option->name);
}

// The class is typed after the first `lead` bytes of the word, with or without its namespace.
static void offer_classes(struct search *search, const struct name_set *classes, int lead,
                          const char *suffix)
{
    for (int pass = 0; pass < 2 && !search->found.count; pass++) {
        for (size_t i = 0; i < classes->count; i++) {
            const char *name = classes->names[i];
            const char *dot = pass ? memrchr(name, '.', strcspn(name, "<")) : NULL;
            if (starts_with(dot ? dot + 1 : name, search->typed + lead))
                vector_push(&search->found,
                            memory_format("%.*s%s%s", lead, search->typed, name, suffix));
        }
    }
}

static void offer_budgets(struct search *search, const struct name_set *classes)
{
    const char *bracket = strchr(search->typed, '(');
    if (bracket)
        offer_classes(search, classes, bracket + 1 - search->typed, ")");
    else
        for (size_t i = 0; measure_name(i); i++)
            offer(search, measure_name(i), "(");
}

static void offer_files(struct search *search)
{
    char *pattern = memory_format("%s*", search->typed);
    glob_t files = {0};
    glob(pattern, GLOB_MARK | GLOB_NOESCAPE, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        offer(search, "", files.gl_pathv[i]);
    globfree(&files);
    free(pattern);
}

static bool takes_file(const struct command *command, const char *word)
{
    const struct command_option *option =
        starts_with(word, "--") ? option_named(command->options, word + 2) : NULL;
    return option && option->argument && strcmp(option->argument, "FILE") == 0;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

string_list completion_candidates(const string_list *words, const struct name_set *classes)
{
    struct search search = {.typed = words->items[words->count - 1]};
    const char *previous = words->count > 1 ? words->items[words->count - 2] : NULL;
    const struct command *command = previous ? command_named(words->items[0], NULL) : NULL;
    const char *usage = command && command->arguments ? command->arguments : "";
    if (!previous || strstr(usage, "COMMAND"))
        offer_commands(&search);
    else if (command && search.typed[0] == '-')
        offer_options(&search, command, alias_named(words->items[0]));
    else if (command && takes_file(command, previous))
        offer_files(&search);
    else if (strstr(usage, "CLASS"))
        offer_classes(&search, classes, 0, "");
    else if (strstr(usage, "EXPRESSION"))
        offer_budgets(&search, classes);
    else if (strstr(usage, "FILE") || strstr(usage, "BASELINE"))
        offer_files(&search);
    vector_sort(&search.found, compare_strings);
    return search.found;
}
