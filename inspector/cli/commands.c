#include "inspector/cli/commands.h"

#include "inspector/cli/aliases.h"
#include "inspector/cli/suggest.h"

// clang-format off
const struct command COMMANDS[] = {
    {"summary", "", "what this heap is, and where the memory goes",
     "summary", 0, 0, 0, run_summary},
    {"histogram", "[CLASS] [--live]", "objects and bytes by class",
     "histogram 'Shop.*' --live", 0, 1, OPTION_LIVE, run_histogram},
    {"objects", "CLASS [--live]", "the instances of a class",
     "objects Shop.Order", 1, 1, OPTION_LIVE, run_objects},
    {"object", "ADDRESS", "one object and its fields",
     "object 0x7f2c3a400130", 1, 1, 0, run_object},
    {"nursery", "", "the nursery's free fragments, and what splits them",
     "nursery", 0, 0, 0, run_nursery},
    {"blocks", "", "major blocks by size class, and large objects",
     "blocks", 0, 0, 0, run_blocks},
    {"pins", "[--last]", "what a collection would pin now, and why",
     "pins --last", 0, 0, OPTION_LAST, run_pins},
    {"cards", "", "marked cards, and the young objects they lead to",
     "cards", 0, 0, 0, run_cards},
    {"roots", "", "what holds objects from outside the heap",
     "roots --limit 0", 0, 0, 0, run_roots},
    {"handles", "", "GC handles by kind and class",
     "handles", 0, 0, 0, run_handles},
    {"finalizers", "", "the finalizer backlog, and its thread",
     "finalizers", 0, 0, 0, run_finalizers},
    {"threads", "", "stacks, managed and native",
     "threads", 0, 0, 0, run_threads},
    {"why", "ADDRESS|CLASS", "shortest paths from the roots",
     "why Shop.Order", 1, 1, 0, run_why},
    {"referrers", "ADDRESS [--depth N]", "who points here, recursively",
     "referrers 0x7f2c3a400130 --depth 3", 1, 1, OPTION_DEPTH, run_referrers},
    {"retained", "[--depth N]", "leak suspects, and what each object keeps alive",
     "retained", 0, 0, OPTION_DEPTH, run_retained},
    {"graph", "ADDRESS [--depth N]", "an object's neighbourhood, as DOT",
     "graph 0x7f2c3a400130", 1, 1, OPTION_DEPTH, run_graph},
    {"report", "FILE [--strings]", "findings and pictures, as one HTML page",
     "report heap.html", 1, 1, OPTION_STRINGS, run_report},
    {"verify", "", "check that the heap is sound",
     "verify", 0, 0, 0, run_verify},
    {"check", "EXPRESSION... [--baseline FILE]", "hold the heap to budgets",
     "check 'count(Shop.*) <= 1000' 'pinned(*) < 50'", 1, ANY_NUMBER, OPTION_BASELINE, run_check},
    {"snapshot", "FILE", "save the heap, to open with --core anywhere",
     "snapshot before.snap", 1, 1, 0, run_snapshot},
    {"diff", "BASELINE [--live]", "growth since a snapshot, a core or (shell) `refresh`",
     "diff before.snap", 0, 1, OPTION_LIVE, run_diff},
    {"watch", "[--count N]", "each collection's pins, as they happen",
     "watch --count 10", 0, 0, OPTION_COUNT, run_watch},
    {"promotions", "", "recorded promotions, by class and age",
     "promotions", 0, 0, 0, run_promotions},
    {"sites", "", "recorded allocations, by class and method",
     "sites", 0, 0, 0, run_sites},
    {"trace", "ID", "the recorded life of one object",
     "trace 4711", 1, 1, 0, run_trace},
    {"refresh", "", "in the shell, take a new copy of the heap",
     "refresh", 0, 0, 0, run_refresh},
    {"help", "[COMMAND]", "the commands, or one with an example",
     "help why", 0, 1, 0, run_help},
    {"quit", "", "leave the shell",
     "quit", 0, 0, 0, run_quit},
};
// clang-format on

const size_t COMMAND_COUNT = COUNT_OF(COMMANDS);

const struct command *command_named(const char *name, struct error *error)
{
    const struct alias *alias = alias_named(name);
    struct name_set names = {0};
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (is_spelling_of(alias ? alias->command : name, COMMANDS[i].name))
            return &COMMANDS[i];
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        name_set_add(&names, COMMANDS[i].name);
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
