#include "inspector/cli/aliases.h"

#include "inspector/cli/output/output.h"

#include <ctype.h>

// A flag that alias_expand does not mention asks for what the command shows anyway.
const struct alias ALIASES[] = {
    {"dumpheap", "objects", " -stat -type -live -min -strings "},
    {"dumpobj", "object", ""},
    {"dumparray", "object", ""},
    {"do", "object", ""},
    {"p", "print", ""},
    {"dumpdelegate", "print", ""},
    {"dumpconcurrentdictionary", "print", ""},
    {"dcd", "print", ""},
    {"dumpconcurrentqueue", "print", ""},
    {"dcq", "print", ""},
    {"dumpclass", "statics", ""},
    {"dumpdomain", "assemblies", ""},
    {"gcroot", "why", " -all "},
    {"objsize", "retained", ""},
    {"gchandles", "handles", " -stat "},
    {"finalizequeue", "finalizers", " -allready -detail "},
    {"verifyheap", "verify", ""},
    {"clrstack", "threads", " -all -f -a -l "},
    {"dumpstackobjects", "threads", " -verify "},
    {"dso", "threads", " -verify "},
    {"syncblk", "locks", " -all "},
    {"dumpasync", "tasks", " -stacks "},
    {"threadpool", "tasks", ""},
    {"printexception", "exceptions", " -nested "},
    {"pe", "exceptions", " -nested "},
    {"dumpexceptions", "exceptions", ""},
    {"eeheap", "summary", " -gc "},
    {"exit", "quit", ""},
    {"q", "quit", ""},
    {"?", "help", ""},
};

const size_t ALIAS_COUNT = COUNT_OF(ALIASES);

bool is_spelling_of(const char *typed, const char *name)
{
    return strcasecmp(typed + (typed[0] == '!'), name) == 0;
}

const struct alias *alias_named(const char *typed)
{
    for (size_t i = 0; i < ALIAS_COUNT; i++)
        if (is_spelling_of(typed, ALIASES[i].name))
            return &ALIASES[i];
    return NULL;
}

// pinspect's own -p, -c and -h may follow the command too.
static bool is_flag(const char *word)
{
    return word[0] == '-' && isalpha((unsigned char)word[1]) &&
           !(strchr("pch", word[1]) && !isalpha((unsigned char)word[2]));
}

static error_t apply_flag(const struct alias *alias, const char *flag, struct request *request)
{
    if (!strcasestr(alias->flags, arena_format(&request->arena, " %s ", flag))) {
        complain("%s does not take %s; `help %s` says what it does take", alias->name, flag,
                 alias->name);
        return EINVAL;
    }
    if (is_spelling_of(flag, "-stat") && strcmp(request->words.items[0], "objects") == 0)
        request->words.items[0] = "histogram";
    if (is_spelling_of(flag, "-strings"))
        request->words.items[0] = "waste";
    if (is_spelling_of(flag, "-live"))
        request_set_option(request, "live", "");
    if (is_spelling_of(flag, "-a") || is_spelling_of(flag, "-l"))
        request_set_option(request, "objects", "");
    if (is_spelling_of(flag, "-f"))
        request_set_option(request, "all", "");
    if (is_spelling_of(flag, "-all"))
        request_set_option(request, "limit", "0");
    return 0;
}

// Moves a word that is still to be parsed to the front of those, and steps over it.
static const char *take_word(struct argp_state *state, int index)
{
    char **next = state->argv + state->next++, *word = state->argv[index];
    memmove(next + 1, next, (state->argv + index - next) * sizeof *next);
    return *next = word;
}

error_t alias_expand(const struct alias *alias, struct argp_state *state, struct request *request)
{
    vector_push(&request->words, (char *)alias->command);
    if (strcmp(alias->name, "dso") == 0 || strcmp(alias->name, "dumpstackobjects") == 0)
        request_set_option(request, "objects", "");
    char *pattern = "*";
    for (int i = state->next; i < state->argc; i++) {
        if (!is_flag(state->argv[i]))
            continue;
        const char *flag = take_word(state, i);
        if (apply_flag(alias, flag, request))
            return EINVAL;
        bool is_type = is_spelling_of(flag, "-type");
        if (!is_type && !is_spelling_of(flag, "-min"))
            continue;
        if (++i == state->argc) {
            complain("%s needs %s", flag, is_type ? "a part of a class name" : "a size in bytes");
            return EINVAL;
        }
        if (is_type)
            pattern = arena_format(&request->arena, "*%s*", take_word(state, i));
        else
            request_set_option(request, "min", take_word(state, i));
    }
    if (strcmp(request->words.items[0], "waste") != 0) {
        if (strstr(alias->flags, " -type "))
            vector_push(&request->words, pattern);
    } else if (strcmp(pattern, "*") != 0 || request_option(request, "min") ||
               request_option(request, "live")) {
        complain("-strings compares all live strings, and takes no -type, -min or -live");
        return EINVAL;
    }
    return 0;
}
