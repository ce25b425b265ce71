// Commands from a file or a pipe.
#include "inspector/cli/output/emit.h"
#include "inspector/cli/output/standard_output.h"
#include "inspector/cli/shell/line.h"
#include "inspector/cli/shell/shell.h"
#include "support/text.h"

#include <errno.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

struct script {
    FILE *input;
    text_buffer line;
    uint64_t line_number;
    bool ended_in_return, has_commands;
};

// A line ends in LF, CR or both. Nothing past it is read, since the other end of a pipe may be
// waiting for the answer. False at the end of the script, or with `error` set if it is not one.
static bool read_line(struct script *script, struct error *error)
{
    script->line.count = 0;
    int byte = getc(script->input);
    if (byte == '\n' && script->ended_in_return)
        byte = getc(script->input);
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(script->input)) {
        if (byte == '\0') {
            error_usage(error, "the script has a zero byte, so it is UTF-16 or not text");
            return error_remedy(error, "save it as UTF-8");
        }
        if (script->line.count == MAX_LINE_LENGTH)
            return error_usage(error, "the line is longer than %d bytes", MAX_LINE_LENGTH);
        text_append(&script->line, &(char){byte}, 1);
    }
    if (ferror(script->input))
        return error_usage(error, "cannot read the script: %s", strerror(errno));
    script->ended_in_return = byte == '\r';
    return byte != EOF || script->line.count;
}

// As for one command, a violation counts for more than a partial answer.
static enum status worse_of(enum status a, enum status b)
{
    bool is_either_partial = a == STATUS_PARTIAL || b == STATUS_PARTIAL;
    return is_either_partial && a && b ? min_u64(a, b) : max_u64(a, b);
}

static enum status run_line(struct session *session, struct request request, struct script *script)
{
    const char *line = text_string(&script->line);
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    enum status status = STATUS_ANSWERED;
    struct redirection redirection;
    if (!line_parse(line, &request, &redirection))
        status = STATUS_USAGE;
    else if (is_redirected(&redirection))
        status = execute_redirected(session, &request, &redirection);
    else if (request.words.count)
        status = execute(session, &request, stdout, true);
    script->has_commands |= request.words.count > 0;

    // So that the nth document always answers the nth command.
    if (request_option(&request, "json") && !session->is_finished &&
        (status == STATUS_USAGE || status == STATUS_UNREADABLE)) {
        struct emitter json = {.stream = stdout};
        emit_boolean(&json, "complete", false);
        emit_unsigned(&json, "line", script->line_number);
        emit_unsigned(&json, "status", status);
        emit_finish(&json);
        standard_output_flush();
    }
    request_free(&request);
    return status;
}

enum status script_run(struct session *session, const struct request *defaults, FILE *input,
                       const char *name)
{
    struct script script = {.input = input};
    struct error error = {0};
    const char *program = complaints.speaker;
    text_buffer speaker = {0};
    enum status worst = STATUS_ANSWERED;
    while (!session->is_finished) {
        speaker.count = 0;
        text_format(&speaker, "%s: %s%sline %" PRIu64, program, name ? name : "", name ? ", " : "",
                    ++script.line_number);
        complaints.speaker = speaker.items;
        if (!read_line(&script, &error))
            break;
        worst = worse_of(worst, run_line(session, *defaults, &script));
    }
    if (error.cause[0])
        worst = worse_of(worst, fail_with(&error));
    complaints.speaker = program;
    if (!script.has_commands && worst == STATUS_ANSWERED)
        complain("no command was given; `pinspect help` lists them");
    vector_free(&speaker);
    vector_free(&script.line);
    return worst;
}
