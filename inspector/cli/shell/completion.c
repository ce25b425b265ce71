#include "inspector/cli/shell/editor.h"

#include "inspector/analysis/expressions/continuations.h"
#include "inspector/analysis/findings/budget.h"
#include "inspector/cli/aliases.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/subject.h"
#include "support/sort.h"

#include <glob.h>

struct search {
    const char *typed;
    string_list found;
    bool has_expressions;
};

static void offer(struct search *search, const char *prefix, const char *name)
{
    char *candidate = memory_format("%s%s", prefix, name);
    if (text_starts_in_any_case_with(candidate, search->typed))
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
            if (text_starts_in_any_case_with(dot ? dot + 1 : name, search->typed + lead))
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
            offer(search, measure_name(i), measure_needs_class(i) ? "(" : "");
}

// Goes on from the longest start of the word that has a value, or else looks for a static.
static void offer_expressions(struct search *search, struct session *session)
{
    const char *typed = search->typed;
    struct error ignored = {0};
    struct call call = {.session = session, .inspection = session->current, .error = &ignored};
    bool has_owner = false;
    for (size_t length = strnlen(typed, MAX_EXPRESSION_BYTES); length-- > 1 && !has_owner;) {
        if (!strchr(".[", typed[length]))
            continue;
        char *start = memory_format("%.*s", (int)length, typed);
        struct expression expression = {0};
        struct value owner;
        has_owner =
            subject_parse(&call, start, &expression) && subject_value(&call, &expression, &owner);
        if (has_owner)
            continuations_of_value(call.values, owner, typed, length, &search->found);
        expression_free(&expression);
        free(start);
    }
    if (!has_owner)
        continuations_of_static(call_values(&call), typed, &search->found);
    search->has_expressions = true;
    call_release(&call);
}

// A class with statics need have no objects.
static void offer_static_classes(struct search *search, struct heap *heap)
{
    struct name_set classes = {0};
    VECTOR_EACH(statics, &heap->statics)
        name_set_add(&classes, heap_name_statics(heap, statics));
    offer_classes(search, &classes, 0, "");
    name_set_free(&classes);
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
        text_starts_in_any_case_with(word, "--") ? option_named(command->options, word + 2) : NULL;
    return option && option->argument && strcmp(option->argument, "FILE") == 0;
}

static struct completion conclude(struct search *search)
{
    vector_sort(&search->found, compare_strings);
    return (struct completion){search->found, search->has_expressions};
}

struct completion complete_file(const char *typed)
{
    struct search search = {.typed = typed};
    offer_files(&search);
    return conclude(&search);
}

struct completion complete_word(const string_list *words, struct session *session)
{
    const struct name_set *classes = &session->current->heap->classes;
    struct search search = {.typed = words->items[words->count - 1]};
    const char *previous = words->count > 1 ? words->items[words->count - 2] : NULL;
    const struct command *command = previous ? command_named(words->items[0], NULL) : NULL;
    const char *usage = command && command->arguments ? command->arguments : "";
    if (!previous || strstr(usage, "COMMAND"))
        offer_commands(&search);
    else if (command && search.typed[0] == '-')
        offer_options(&search, command, alias_named(words->items[0]));
    else if (command &&
             (takes_file(command, previous) || strstr(usage, "FILE") || strstr(usage, "BASELINE")))
        offer_files(&search);
    else if (command && strcmp(command->name, "statics") == 0)
        offer_static_classes(&search, session->current->heap);
    else if (strstr(usage, "CLASS"))
        offer_classes(&search, classes, 0, "");
    else if (command && strcmp(command->name, "check") == 0)
        offer_budgets(&search, classes);
    bool takes_expression = command && strcmp(command->name, "check") != 0 &&
                            (strstr(usage, "ADDRESS") || strstr(usage, "EXPRESSION"));
    if (takes_expression && !search.found.count)
        offer_expressions(&search, session);
    return conclude(&search);
}
