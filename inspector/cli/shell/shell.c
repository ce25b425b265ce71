#include "inspector/cli/shell/shell.h"

#include <errno.h>

static enum status run_line(struct session *session, const struct request *defaults, char *line)
{
    VECTOR(char *) words = {0};
    vector_push(&words, (char *)"pinspect");
    for (char *word; (word = strtok_r(line, " \t\r\n", &line)) && word[0] != '#';)
        vector_push(&words, word);
    struct request request = *defaults;
    enum status status = STATUS_ANSWERED;
    if (argp_parse(&REQUEST_PARSER, words.count, words.items, ARGP_NO_EXIT | ARGP_NO_HELP, NULL,
                   &request))
        status = STATUS_USAGE;
    else if (request.words.count)
        status = execute(session, &request, stdout, stream_wants_colour(stdout));
    vector_free(&request.words);
    vector_free(&words);
    return status;
}

enum status shell_run(struct session *session, const struct request *defaults, const char *script)
{
    FILE *input = script ? fopen(script, "re") : stdin;
    if (!input) {
        complain("cannot open %s: %s", script, strerror(errno));
        return STATUS_USAGE;
    }
    session->keeps_copy = true;
    enum status worst = STATUS_ANSWERED;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, input) >= 0;)
        worst = max_u64(worst, run_line(session, defaults, line));
    free(line);
    if (script)
        fclose(input);
    return worst;
}
