#include "inspector/cli/shell/line.h"

#include "inspector/cli/aliases.h"
#include "inspector/cli/output/output.h"
#include "inspector/cli/shell/words.h"

#include <ctype.h>

static error_t parse(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    state->child_inputs[0] = state->input;
    // getopt still names a wrong option; this drops argp's advice, which is for a command line.
    state->err_stream = NULL;
    return 0;
}

// Every budget starts with a letter, so `check count(X) <= 10` needs no quotes.
static void join_budgets(struct request *request)
{
    char **words = request->words.items;
    size_t kept = 2;
    for (size_t i = kept; i < request->words.count; i++) {
        if (isalpha((unsigned char)words[i][strspn(words[i], " \t")]))
            words[kept++] = words[i];
        else
            words[kept - 1] = arena_format(&request->arena, "%s %s", words[kept - 1], words[i]);
    }
    request->words.count = kept;
}

// `text` starts with its '|' or '>'.
static bool parse_redirection(const char *text, struct arena *arena,
                              struct redirection *redirection)
{
    const char *rest = text + 1;
    struct words words = words_split(rest, strlen(rest));
    if (*text == '|' && rest[strspn(rest, " \t\r\n")])
        redirection->command = arena_format(arena, "%.*s", (int)strcspn(rest, "\r\n"), rest);
    else if (*text == '|')
        complain("a command must follow the |");
    else if (*rest == '>')
        complain("there is no >>; to add to a file, end the line with | cat >> FILE");
    else if (words.list.count != 1 || words.open_quote || rest[words.redirection])
        complain("one file name must follow the >, and end the line");
    else
        redirection->path = arena_format(arena, "%s", words.list.items[0]);
    string_list_free(&words.list);
    return is_redirected(redirection);
}

bool line_parse(const char *line, struct request *request, struct redirection *redirection)
{
    *redirection = (struct redirection){0};
    struct words words = words_split(line, strlen(line));
    VECTOR(char *) arguments = {0};
    vector_push(&arguments, arena_format(&request->arena, "%s", complaints.speaker));
    VECTOR_EACH(word, &words.list)
        vector_push(&arguments, arena_format(&request->arena, "%s", *word));
    vector_push(&arguments, NULL);

    const struct argp_child children[] = {{.argp = request_parser()}, {0}};
    const struct argp parser = {.parser = parse, .children = children};
    bool is_right = false;
    if (words.open_quote || words.has_open_key)
        complain("the quote %c is never closed", words.has_open_key ? '"' : words.open_quote);
    else if (line[words.redirection] && !words.list.count)
        complain("there is no command before the %c", line[words.redirection]);
    else if (words.list.count > MAX_LINE_WORDS)
        complain("a line may have %d words at most", MAX_LINE_WORDS);
    else
        is_right = !argp_parse(&parser, arguments.count - 1, arguments.items,
                               ARGP_IN_ORDER | ARGP_NO_EXIT | ARGP_NO_HELP, NULL, request);
    if (is_right && words.list.count && !request->words.count) {
        complain("there are options here but no command");
        is_right = false;
    }
    if (is_right && request->words.count > 2 && is_spelling_of(request->words.items[0], "check"))
        join_budgets(request);
    if (is_right && line[words.redirection])
        is_right = parse_redirection(line + words.redirection, &request->arena, redirection);
    vector_free(&arguments);
    string_list_free(&words.list);
    return is_right;
}
